// The outermost function of an address has two sources of names. DWARF's is preferred, because the
// function's inlined copies have only that one, and they must add up with it. The symbol wins where
// DWARF has no name, or a bare one and the symbol says more. Where the symbols at an address are
// those of different functions, their code was folded into one, DWARF's choice among them is
// arbitrary, and the name lists them. The outcome depends only on the symbols and the entry, and so
// is worked out once for each such pair.

#include "binary/host_namer.h"

#include <algorithm>

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

/// "alpha | beta": the code is that of any one of them.
std::string folded_name(std::vector<std::string> names) {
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

}  // namespace

void HostNamer::apply(Resolution& one) {
  const std::span<const Symbol> aliases = last_aliases_ = symbols_.at(one.address, last_aliases_);
  const SourceFunction* described = one.frames.empty() ? nullptr : one.frames.front().function;
  if (!one.boundary.known() && !aliases.empty()) one.boundary = aliases.front().range.begin;
  const auto [entry, inserted] = hosts_.try_emplace({aliases.data(), described});
  if (inserted) {
    entry->second =
        name(aliases, described, one.frames.empty() ? nullptr : one.frames.front().file);
  }
  if (entry->second.function == nullptr) {
    one.frames.clear();
    return;
  }
  if (one.frames.empty()) one.frames.emplace_back();
  one.frames.front().function = entry->second.function;
  one.folded = entry->second.folded;
  // An inlined function without a name ends what can be said.
  one.frames.erase(
      std::find_if(one.frames.begin(), one.frames.end(),
                   [](const SourceFrame& frame) { return frame.function->name.empty(); }),
      one.frames.end());
  for (size_t level = 1; level < one.frames.size(); ++level)
    qualify_lambda(one.frames[level], one.frames[level - 1]);
}

HostNamer::Host HostNamer::name(std::span<const Symbol> aliases, const SourceFunction* described,
                                const std::string* file) {
  const bool has_name = described != nullptr && !described->name.empty();
  if (aliases.empty()) return {has_name ? described : nullptr};
  const std::string_view symbol = without_clone_suffix(aliases.front().name);
  SourceFunction function = described != nullptr ? *described : SourceFunction{.file = file};
  if (const auto names = folded_functions(aliases, linker_folds_); !names.empty()) {
    function.name = folded_name(names);
    function.linkage_name.clear();
    return {&arena_.emplace_back(std::move(function)), true};
  }
  if (has_name && !described->from_scopes) return {described};
  // DWARF's name is shared with the function's inlined copies, and so is kept unless the symbol
  // is the better-known alias of a C function or has the scopes that DWARF left out.
  const std::string demangled = demangle(symbol);
  const bool is_an_equal_alias =
      std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
        return without_clone_suffix(alias.name) == function.name &&
               alias.is_local == aliases.front().is_local && !alias.is_compatibility &&
               alias.name.find_first_not_of('_') == symbol.find_first_not_of('_');
      });
  const bool symbol_is_better = !is_an_equal_alias && !contains(function.name, "::") &&
                                (!is_mangled(symbol) || contains(short_name(demangled), "::"));
  if (!has_name || (symbol_is_better && aliases.front().is_sized)) function.name = demangled;
  function.linkage_name = is_an_equal_alias ? function.name : symbol;
  return {&arena_.emplace_back(std::move(function))};
}

/// -gline-tables-only and -g1 record no scopes, which would leave a lambda a bare "operator()".
void HostNamer::qualify_lambda(SourceFrame& frame, const SourceFrame& caller) {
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
