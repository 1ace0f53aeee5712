// The outer function of an address has two sources of names. DWARF's is preferred, because the
// function's inlined copies have only that one, and their costs must add up with its own. The
// symbol wins where DWARF has no name, or an unqualified one and the symbol says more. Where the
// symbols at an address belong to different functions, their identical code was merged (ICF).
// DWARF's choice among them is then arbitrary, so the name lists them all. The outcome depends only
// on the symbols and the entry, and is cached for each such pair.
#include "binary/function_namer.h"

#include <fmt/format.h>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

// An OpenMP region is named for the function that it came from. GCC and newer clang put that
// function's symbol into the region's. Older clang calls every region ".omp_outlined.", and no
// clang names a task. But the function that opens a region hands its address to the runtime, so the
// code is searched for that address, and the innermost function there is the one. Inlining copies
// such an instruction. The copy nearest before the region is taken, because clang emits a region
// after its function.

/// Regions nest a few deep. Only damaged code makes one refer to itself.
constexpr size_t kMostNestedRegions = 8;

/// "alpha | beta": the code is that of any one of them.
std::string icf_name(std::vector<std::string> names) {
  constexpr size_t kShown = 3;
  for (std::string& name : names) name = std::string(without_signature(name));
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::string joined = names.front();
  for (size_t index = 1; index < std::min(names.size(), kShown); ++index)
    joined += " | " + names[index];
  return names.size() > kShown ? fmt::format("{} | {} more", joined, names.size() - kShown)
                               : joined;
}

bool has_what_dwarf_lacks(std::string_view demangled, const SourceFunction& described) {
  if (is_mangled(demangled)) return false;
  return described.quality == NameQuality::kIncomplete ||
         (described.quality == NameQuality::kBare && without_signature(demangled).ends_with('>') &&
          !described.name.ends_with('>'));
}

/// Leaves one frame, with the inner line, where a split-off part was inlined into its function.
void join_inlined_halves(SourceFrames& frames) {
  for (size_t level = frames.size(); level-- > 1;) {
    const SourceFunction& part = *frames[level].function;
    if (!part.is_split_off) continue;
    const SourceFunction* outer = frames[level - 1].function;
    // The outer frame may be named by an alias, or have its name from the symbol rather than from
    // DWARF.
    const bool has_same_place =
        part.line != 0 && outer->line == part.line && outer->file == part.file;
    if (!has_same_place && short_name(outer->name) != short_name(part.name)) continue;
    frames[level].function = outer;
    frames.erase(frames.begin() + static_cast<ptrdiff_t>(level) - 1);
  }
}

}  // namespace

std::string RegionNamer::name(RegionSymbol region, const Symbol& symbol,
                              std::string_view described) {
  const std::string_view in_dwarf = function_of_region(described).value_or("");
  std::string function = demangle(region.function);
  // The symbol's name has the parameters, but DWARF's is the one that the function itself goes by.
  if (!in_dwarf.empty() && without_signature(function) != in_dwarf) function = in_dwarf;
  if (function.empty()) function = function_that_uses(symbol);
  // The code that refers to a region's body is the region itself, so go one step further out.
  if (region.is_body) function = std::string(function_of_region(function).value_or(function));
  const std::string address = fmt::format("{:#x}", symbol.range.begin.value());
  if (function.empty()) region.number = address;
  return region_name(region, function);
}

std::string RegionNamer::function_that_uses(const Symbol& region) {
  if (!uses_) find_uses();
  const std::vector<ElfAddress>& uses = (*uses_)[region.range.begin.value()];
  if (uses.empty() || depth_ >= kMostNestedRegions) return {};
  const auto after = std::lower_bound(uses.begin(), uses.end(), region.range.begin);
  const ElfAddress use = after == uses.begin() ? *after : *(after - 1);
  ++depth_;
  std::string function = function_at_(use);
  --depth_;
  return function;
}

void RegionNamer::find_uses() {
  uses_.emplace();
  const std::optional<Idioms>& idioms = binary_.file().machine().idioms;
  if (!idioms || idioms->find_references == nullptr) return;
  for (const Symbol& symbol : binary_.symbols().all()) {
    if (symbol.name.starts_with(".omp_")) (*uses_)[symbol.range.begin.value()];
  }
  for (const CodeSegment& segment : binary_.file().code_segments())
    idioms->find_references(segment, *uses_);
}

void RegionNamer::join_inlined_parts(SourceFrames& frames) {
  for (size_t level = frames.size(); level-- > 1;) {
    const SourceFunction* part = frames[level].function;
    const SourceFunction* outer = frames[level - 1].function;
    // Only an entry without a linkage name can be a region's, which spares most names a search.
    const auto owner = part->linkage_name.empty() ? function_of_region(part->name) : std::nullopt;
    if (!owner) continue;
    if (function_of_region(outer->name)) {
      frames[level].function = outer;
      frames.erase(frames.begin() + static_cast<ptrdiff_t>(level) - 1);
    } else if (owner->empty()) {
      const SourceFunction*& named = inlined_[{part, outer}];
      if (named == nullptr) {
        SourceFunction function = *part;
        function.name = fmt::format("{}::{}", without_signature(outer->name), part->name);
        named = &arena_.emplace_back(std::move(function));
      }
      frames[level].function = named;
    }
  }
}

FunctionNamer::FunctionNamer(Binary& binary, FunctionArena& arena,
                             std::function<void(Resolution&)> describe)
    : symbols_(binary.symbols()),
      linker_has_icf_(binary.linker_has_icf()),
      arena_(arena),
      regions_(binary, arena, [this, describe = std::move(describe)](ElfAddress address) {
        Resolution one{.address = address};
        describe(one);
        apply(one);
        return one.frames.empty() ? std::string() : one.frames.back().function->name;
      }) {}

void FunctionNamer::apply(Resolution& one) {
  const std::span<const Symbol> aliases = last_aliases_ = symbols_.at(one.address, last_aliases_);
  const SourceFunction* described = one.frames.empty() ? nullptr : one.frames.front().function;
  if (!one.boundary.known() && !aliases.empty()) one.boundary = aliases.front().range.begin;
  auto entry = outers_.find({aliases.data(), described});
  if (entry == outers_.end()) {
    // Naming a region names its function first, and so adds to the table.
    const Outer outer =
        name(aliases, described, one.frames.empty() ? nullptr : one.frames.front().file);
    entry = outers_.insert_or_assign({aliases.data(), described}, outer).first;
  }
  if (entry->second.function == nullptr) {
    one.frames.clear();
    return;
  }
  if (one.frames.empty()) one.frames.emplace_back();
  one.frames.front().function = entry->second.function;
  one.is_icf = entry->second.is_icf;
  // Drop the first inlined function that has no name, and all frames inside it.
  one.frames.erase(
      std::find_if(one.frames.begin(), one.frames.end(),
                   [](const SourceFrame& frame) { return frame.function->name.empty(); }),
      one.frames.end());
  const size_t listed = one.frames.size();
  join_inlined_halves(one.frames);
  regions_.join_inlined_parts(one.frames);
  one.joined_frames = static_cast<uint32_t>(listed - one.frames.size());
  for (size_t level = 1; level < one.frames.size(); ++level)
    qualify_lambda(one.frames[level], one.frames[level - 1]);
}

FunctionNamer::Outer FunctionNamer::name(std::span<const Symbol> aliases,
                                         const SourceFunction* described, const std::string* file) {
  const bool has_name = described != nullptr && !described->name.empty();
  if (aliases.empty()) return {has_name ? described : nullptr};
  const std::string_view symbol = aliases.front().plain_name();
  SourceFunction function = described != nullptr ? *described : SourceFunction{.file = file};
  function.quality = NameQuality::kWhole;
  if (const auto names = icf_functions(aliases, linker_has_icf_); !names.empty()) {
    function.name = icf_name(names);
    function.linkage_name.clear();
    return {&arena_.emplace_back(std::move(function)), true};
  }
  if (const auto region = parse_region_symbol(aliases.front().name)) {
    function.name = regions_.name(*region, aliases.front(), function.name);
    function.linkage_name = symbol;
    return {&arena_.emplace_back(std::move(function))};
  }
  if (has_name && described->quality == NameQuality::kWhole) return {described};
  // DWARF's name is shared with the function's inlined copies, and so is kept unless the symbol
  // is the better-known alias of a C function or has the scopes that DWARF left out.
  const std::string demangled = aliases.front().demangled_name();
  const bool is_an_equal_alias =
      std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
        return alias.plain_name() == function.name && alias.is_local == aliases.front().is_local &&
               !alias.is_compatibility &&
               alias.name.find_first_not_of('_') == symbol.find_first_not_of('_');
      });
  const bool symbol_is_better = !is_an_equal_alias && !contains(function.name, "::") &&
                                (!is_mangled(symbol) || contains(short_name(demangled), "::"));
  if (!has_name || (symbol_is_better && aliases.front().is_sized) ||
      (is_mangled(symbol) && has_what_dwarf_lacks(demangled, *described))) {
    function.name = demangled;
  } else {
    function.quality = described->quality;
  }
  function.linkage_name = is_an_equal_alias ? function.name : symbol;
  return {&arena_.emplace_back(std::move(function))};
}

/// -gline-tables-only and -g1 record no scopes, which would leave a lambda a bare "operator()".
void FunctionNamer::qualify_lambda(SourceFrame& frame, const SourceFrame& caller) {
  if (!frame.function->name.starts_with("operator()")) return;
  const std::string* file = frame.function->file != nullptr ? frame.function->file : frame.file;
  const SourceFunction*& qualified = lambdas_[{frame.function, file}];
  if (qualified == nullptr) {
    SourceFunction function = *frame.function;
    const std::string_view place = file != nullptr ? base_name(*file) : caller.function->name;
    function.name = fmt::format("{{functor in {}}}::{}", place, function.name);
    qualified = &arena_.emplace_back(std::move(function));
  }
  frame.function = qualified;
}

}  // namespace inlinegrind
