#include "passes/repair/program_code.h"

#include <algorithm>

namespace inlinegrind {
namespace {

Routines follow_within(ModuleCode& module, const Destination& destination) {
  Routine* routine = module.routine_at(destination.address);
  if (routine == nullptr) return {};
  if (destination.kind == Destination::Kind::kCode) return {routine};
  const std::vector<Routine*>& implementations = module.implementations(*routine);
  return {implementations.begin(), implementations.end()};
}

}  // namespace

ModuleCode* ProgramCode::add(Binary& binary) {
  const auto [known, is_new] = by_binary_.try_emplace(&binary, nullptr);
  if (is_new && ModuleCode::can_read(binary.file())) known->second = &modules_.emplace_back(binary);
  return known->second;
}

// A profile does not say which modules shared a process, nor in what order the loader searched
// them, so any definition may be the one. But if the module where control arrived has one, another
// that came first has only passed the call on.
Routines ProgramCode::follow(ModuleCode& from, const Destination& destination, ModuleCode& goal) {
  if (destination.kind == Destination::Kind::kAnywhere) return {};
  if (destination.kind != Destination::Kind::kImport) return follow_within(from, destination);
  const std::vector<Definition>& definitions = definitions_of(destination.name);
  const bool goal_defines = std::ranges::count(definitions, &goal, &Definition::module) != 0;
  Routines all;
  for (const Definition& definition : definitions) {
    if (goal_defines && definition.module != &goal) continue;
    const Routines some = follow_within(*definition.module, definition.destination);
    if (some.empty()) return {};
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

const std::vector<ProgramCode::Definition>& ProgramCode::definitions_of(std::string_view name) {
  const auto [known, is_new] = definitions_.try_emplace(name);
  if (!is_new) return known->second;
  for (ModuleCode& module : modules_) {
    for (const Destination& version : module.linkage().exported(name))
      known->second.push_back({&module, version});
  }
  return known->second;
}

}  // namespace inlinegrind
