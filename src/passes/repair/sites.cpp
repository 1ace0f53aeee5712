// Profilers give a caller's address in three ways: as the return address, as that less one, or as
// the call's own address, as branch records and our own output do. The code mostly tells which,
// since a call either starts or ends there. Where one call ends and the next starts, RecordedCalls
// follows the majority of the module's other callers.

#include "passes/repair/sites.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "binary/calls/stack_roots.h"

namespace inlinegrind {
namespace {

Routines follow_within(ModuleCode& module, const Destination& destination) {
  Routine* routine = module.routine_at(destination.address);
  if (routine == nullptr) return {};
  if (destination.kind == Destination::Kind::kCode) return {routine};
  const std::vector<Routine*>& implementations = module.implementations(*routine);
  return {implementations.begin(), implementations.end()};
}

/// One way of giving addresses is taken to be the input's if it is this many times as common.
constexpr size_t kClearMajority = 4;

RecordedCall call_to(ModuleCode& code, const Destination& destination, ElfAddress return_address) {
  RecordedCall call{.exists = true, .destination = destination};
  if (destination.kind == Destination::Kind::kAnywhere) {
    call.runs_main = returns_from_main(code, return_address);
  } else if (destination.kind == Destination::Kind::kCode) {
    if (const Routine* target = code.routine_at(destination.address)) call.target = target->range;
  }
  return call;
}

std::optional<RecordedCall> call_before(const Site& site) {
  for (const ElfAddress end : {site.address, site.address + 1}) {
    if (const auto destination = site.code->call_ending_at(end))
      return call_to(*site.code, *destination, end);
  }
  std::optional<RecordedCall> indirect;
  for (const ElfAddress end : {site.address, site.address + 1}) {
    if (!(indirect && indirect->runs_main) && follows_call(site.code->file(), end))
      indirect = call_to(*site.code, {}, end);
  }
  return indirect;
}

/// The call at the site. A jump fits too, since an earlier conversion puts restored frames there.
std::optional<RecordedCall> call_at(const Site& site) {
  const std::optional<Instruction> branch = decode_instruction(site.code->file(), site.address);
  if (!branch || branch->flow == Flow::kNext || branch->flow == Flow::kReturn) return std::nullopt;
  if (branch->flow != Flow::kCall)
    return site.meaning == Site::Meaning::kEither ? std::optional(RecordedCall()) : std::nullopt;
  return call_to(*site.code, site.code->destination_of(*branch), branch->end());
}

/// An earlier conversion puts a restored frame at its function's start if its exit is unknown.
bool stands_for_function(const Site& site) {
  const Routine* routine = site.is_named ? site.code->routine_at(site.address) : nullptr;
  return routine != nullptr && routine->range.begin == site.address;
}

struct Readings {
  LocationId caller;
  std::optional<RecordedCall> before;
  std::optional<RecordedCall> at;
};

/// How many callers fit only a call before their address, and how many only a call at it.
struct Convention {
  size_t before = 0;
  size_t at = 0;
};

std::vector<Readings> readings_of_callers(const Profile& profile, Sites& sites) {
  std::vector<Readings> all;
  IdVector<LocationId, bool> seen(profile.locations.size());
  for (const StackNode& node : profile.stacks) {
    if (!node.caller) continue;
    const LocationId caller = profile.stacks[node.caller].location;
    if (seen[caller]) continue;
    seen[caller] = true;
    const Site& site = sites[caller];
    if (site.code == nullptr || stands_for_function(site)) continue;
    all.push_back({caller,
                   site.meaning == Site::Meaning::kInstruction ? std::nullopt : call_before(site),
                   call_at(site)});
  }
  return all;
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

Sites::Sites(Profile& profile, Bindings& bindings, BinaryStore& binaries, ProgramCode& program)
    : profile_(profile), bindings_(bindings), program_(program), sites_(profile.locations.size()) {
  for (const auto& [id, module] : bindings) add_bound(module);
  add_named(binaries);
}

ModuleCode* Sites::code_of(ModuleId module, Binary* binary) {
  if (binary == nullptr || is_kernel(profile_.modules()[module].kind)) return nullptr;
  ModuleCode* code = program_.add(*binary);
  modules_.try_emplace(code, module);
  return code;
}

void Sites::add_bound(const ModuleBindings& module) {
  ModuleCode* code = code_of(module.module, module.binary);
  if (code == nullptr) return add_roots(module);
  const SymbolTable& symbols = module.binary->symbols();
  SymbolMatcher matcher(symbols);
  // A line that was printed without its module is placed in each binary that it could lie in.
  const auto is_this_binarys = [&](const Location& location, const Binding& binding) {
    if (location.module != kUnknownModule) return true;
    if (location.symbol_offset != Location::kNoSymbolOffset &&
        sites_[binding.location].code == nullptr) {
      return true;
    }
    const FunctionId printed = profile_.outer_function(location);
    return matcher.matches(symbols.at(binding.meant()), comparable_name(profile_.name_of(printed)));
  };
  for (const Binding& binding : module.placed) {
    if (!is_this_binarys(profile_.locations[binding.location], binding)) continue;
    sites_[binding.location] = {
        code, binding.address,
        binding.is_return ? Site::Meaning::kReturn : Site::Meaning::kInstruction};
  }
}

void Sites::add_roots(const ModuleBindings& module) {
  if (is_kernel(profile_.modules()[module.module].kind)) return;
  for (const Binding& binding : module.placed) {
    if (is_root_by_name(*module.binary, binding.meant()) ||
        (binding.is_return && returns_to_thread_entry(*module.binary, binding.address))) {
      sites_[binding.location].is_root = has_roots_ = true;
    }
  }
}

void Sites::add_named(BinaryStore& binaries) {
  IdVector<ModuleId, std::optional<ModuleCode*>> codes(profile_.modules().size());
  for (const LocationId id : profile_.locations.ids()) {
    const Location& location = profile_.locations[id];
    if (location.naming != Naming::kFinal || !location.offset.known()) continue;
    std::optional<ModuleCode*>& code = codes[location.module];
    if (!code) code = code_of(location.module, binaries.get_if_at_hand(profile_, location.module));
    if (*code == nullptr) continue;
    if (const ElfAddress address = (*code)->binary().address_of(location.offset); address.known())
      sites_[id] = {*code, address, Site::Meaning::kEither, true};
  }
}

LocationId Sites::restored(const Routine& routine, ElfAddress address) {
  LocationId& id = restored_[{&routine, address}];
  if (id) return id;
  const ModuleId module = modules_.at(routine.module);
  id = profile_.locations.append({.module = module, .is_restored = true});
  ModuleBindings& bound = bindings_[module];
  bound.module = module;
  bound.binary = &routine.module->binary();
  bound.raw.push_back(id);
  bound.placed.push_back({.location = id,
                          .address = address.known() ? address : routine.range.begin,
                          .function_only = !address.known()});
  return id;
}

void Sites::rebind_as_entry(LocationId id, ElfAddress entry) {
  Site& site = sites_[id];
  for (Binding& binding : bindings_[modules_.at(site.code)].placed) {
    if (binding.location == id) binding = {id, entry};
  }
  site = {site.code, entry};
}

RecordedCalls::RecordedCalls(const Profile& profile, Sites& sites)
    : index_(profile.locations.size()) {
  std::vector<Readings> all = readings_of_callers(profile, sites);
  std::map<std::pair<const ModuleCode*, Site::Meaning>, Convention> conventions;
  for (const auto& [caller, before, at] : all) {
    Convention& convention = conventions[{sites[caller].code, sites[caller].meaning}];
    if (before.has_value() != at.has_value()) ++(before ? convention.before : convention.at);
  }
  for (auto& [caller, before, at] : all) {
    Site& site = sites[caller];
    if (before && at) {
      const Convention& convention = conventions[{site.code, site.meaning}];
      const size_t for_before =
          convention.before + (site.meaning == Site::Meaning::kReturn ? 1 : 0);
      if (for_before <= kClearMajority * convention.at) before.reset();
      if (convention.at <= kClearMajority * for_before) at.reset();
    }
    if (!before && !at) continue;
    site.meaning = before ? Site::Meaning::kReturn : Site::Meaning::kInstruction;
    index_[caller] = static_cast<uint32_t>(calls_.size());
    calls_.push_back(before ? *before : *at);
  }
}

}  // namespace inlinegrind
