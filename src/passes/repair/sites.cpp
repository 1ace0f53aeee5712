#include "passes/repair/sites.h"

#include <optional>

#include "binary/calls/stack_roots.h"
#include "passes/symbolize/symbol_matcher.h"

namespace inlinegrind {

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
    const FunctionId printed = profile_.host_function(location);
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
    if (is_go_root(*module.binary, binding.meant()))
      sites_[binding.location].is_root = has_roots_ = true;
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

}  // namespace inlinegrind
