#include "binary/resolver.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "binary/instructions.h"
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

/// Settles the name of the function that holds the code, from its DWARF entry and its symbols.
class HostNamer {
 public:
  HostNamer(Binary& binary, FunctionArena& arena)
      : symbols_(binary.symbols()), linker_folds_(binary.linker_folds()), arena_(arena) {}

  void apply(Resolution& one) {
    const std::span<const Symbol> aliases = last_aliases_ = symbols_.at(one.address, last_aliases_);
    const SourceFunction* described = one.frames.empty() ? nullptr : one.frames.front().function;
    if (!one.boundary.known() && !aliases.empty()) one.boundary = aliases.front().range.begin;
    const auto [entry, inserted] = hosts_.try_emplace({aliases.data(), described});
    if (inserted)
      entry->second =
          name(aliases, described, one.frames.empty() ? nullptr : one.frames.front().file);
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

 private:
  struct Host {
    const SourceFunction* function = nullptr;
    bool folded = false;
  };

  Host name(std::span<const Symbol> aliases, const SourceFunction* described,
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
  void qualify_lambda(SourceFrame& frame, const SourceFrame& caller) {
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

  const SymbolTable& symbols_;
  std::span<const Symbol> last_aliases_;
  bool linker_folds_;
  FunctionArena& arena_;
  absl::flat_hash_map<std::pair<const Symbol*, const SourceFunction*>, Host> hosts_;
  absl::flat_hash_map<std::pair<const SourceFunction*, const std::string*>, const SourceFunction*>
      lambdas_;
};

}  // namespace

ResolveRequest::ResolveRequest(Binary* source, std::vector<ElfAddress> addresses) : binary(source) {
  std::stable_sort(addresses.begin(), addresses.end());  // quicker on the sorted runs they come in
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  resolutions.reserve(addresses.size());
  for (const ElfAddress address : addresses) resolutions.emplace_back().address = address;
}

const Resolution& ResolveRequest::at(ElfAddress address) const {
  if (resolutions[last_found_].address == address) return resolutions[last_found_];
  if (last_found_ + 1 < resolutions.size() && resolutions[last_found_ + 1].address == address)
    return resolutions[++last_found_];
  const auto found =
      std::partition_point(resolutions.begin(), resolutions.end(),
                           [&](const Resolution& one) { return one.address < address; });
  last_found_ = static_cast<size_t>(found - resolutions.begin());
  return *found;
}

void Resolver::resolve(std::span<ResolveRequest> requests) {
  pool_.catch_up();
  if (source_ != InlineSource::kProbes) resolve_dwarf(requests);
  const size_t first_arena = arenas_.size();
  arenas_.resize(first_arena + requests.size());
  pool_.for_each(requests.size(), [&](size_t index, size_t) {
    FunctionArena& arena = arenas_[first_arena + index];
    if (source_ != InlineSource::kDwarf) apply_probes(requests[index], arena);
    HostNamer namer(*requests[index].binary, arena);
    for (Resolution& one : requests[index].resolutions) namer.apply(one);
  });
}

void Resolver::resolve_dwarf(std::span<ResolveRequest> requests) {
  struct Task {
    DwarfInfo* dwarf;
    DwarfInfo::UnitOffset unit;
    std::vector<Resolution*> resolutions;
  };
  std::vector<std::vector<Task>> tasks_by_request(requests.size());
  pool_.for_each(requests.size(), [&](size_t index, size_t) {
    DwarfInfo* dwarf = requests[index].binary->dwarf();
    if (dwarf == nullptr) return;
    std::map<DwarfInfo::UnitOffset, std::vector<Resolution*>> by_unit;
    for (Resolution& one : requests[index].resolutions) {
      if (const auto unit = dwarf->unit_at(one.address)) by_unit[*unit].push_back(&one);
    }
    for (auto& [unit, inside] : by_unit)
      tasks_by_request[index].push_back({dwarf, unit, std::move(inside)});
  });
  std::vector<Task> tasks;
  for (std::vector<Task>& some : tasks_by_request)
    std::move(some.begin(), some.end(), std::back_inserter(tasks));
  std::stable_sort(tasks.begin(), tasks.end(), [](const Task& left, const Task& right) {
    return left.resolutions.size() > right.resolutions.size();
  });
  pool_.for_each(tasks.size(), [&](size_t index, size_t worker) {
    tasks[index].dwarf->resolve(tasks[index].unit, tasks[index].resolutions, worker);
  });
}

void Resolver::apply_probes(ResolveRequest& request, FunctionArena& arena) const {
  Binary& binary = *request.binary;
  const auto undescribed = [](const Resolution& one) { return one.frames.empty(); };
  if (std::none_of(request.resolutions.begin(), request.resolutions.end(), undescribed)) return;
  const PseudoProbes& probes = binary.probes();
  if (probes.empty()) return;

  absl::flat_hash_map<std::string_view, const SourceFunction*> functions;
  InstructionSweep sweep(binary.file());
  for (Resolution& one : request.resolutions) {
    const std::span<const Symbol> aliases = binary.symbols().at(one.address);
    if (!undescribed(one) || aliases.empty() || probes.in(aliases.front().range).empty()) continue;
    const ElfRange host = aliases.front().range;
    const auto instruction = sweep.containing(one.address, host.begin);
    const PseudoProbes::Context context =
        probes.context_at(instruction ? instruction->address : one.address, host);
    one.approximate = !context.exact;
    one.frames.emplace_back();
    for (const ProbeSiteId site : context.path) {
      const std::string_view name = probes[site].function;
      // Without -g, clang writes an inlined function as a tree of its own.
      const bool is_host = !probes[site].caller &&
                           std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
                             return demangle(alias.name) == demangle(name);
                           });
      if (is_host) continue;
      const SourceFunction*& function = functions[name];
      if (function == nullptr) {
        function = &arena.emplace_back(
            SourceFunction{demangle(name), std::string(without_clone_suffix(name))});
      }
      one.frames.push_back({function});
    }
  }
}

}  // namespace inlinegrind
