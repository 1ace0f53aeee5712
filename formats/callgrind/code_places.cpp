#include "formats/callgrind/code_places.h"

#include "passes/graph/stand_ins.h"
#include "passes/tables/module_notes.h"

namespace inlinegrind {

void CodePlaces::read_comment(std::string_view line) {
  if (const std::optional<Module> module = parse_module_note(line))
    noted_[profile_.strings.intern(module->path)] = *module;
}

void CodePlaces::expect_object(StringId object) {
  if (header_.producer() == Producer::kOther) context_.binaries.get(profile_, module_of(object));
}

ModuleId CodePlaces::module_of(StringId object) {
  ModuleId& module = modules_[object];
  if (!module) {
    module = profile_.add_module({.path = std::string(profile_.strings[known_or_empty(object)]),
                                  .build_id = noted_[object].build_id,
                                  .built_by = noted_[object].built_by});
  }
  return module;
}

FunctionId CodePlaces::function_of(StringId object, StringId file, StringId name) {
  const FunctionId function = profile_.add_function({.module = module_of(object),
                                                     .name = name,
                                                     .file = known_or_empty(file),
                                                     .from_call_graph = true});
  by_object_.try_emplace({object, name}, function);
  if (header_.producer() == Producer::kPprof) by_file_.try_emplace({file, name}, function);
  return function;
}

FunctionId CodePlaces::in_object(StringId object, StringId name) const {
  const auto known = by_object_.find({object, name});
  return known != by_object_.end() ? known->second : FunctionId();
}

FunctionId CodePlaces::in_file(StringId file, StringId name) const {
  const auto known = by_file_.find({file, name});
  return known != by_file_.end() ? known->second : FunctionId();
}

void CodePlaces::enter(FunctionId function) {
  current_ = function;
  local_locations_.clear();
}

LocationId CodePlaces::location_of(FunctionId function, StringId file, Position position) {
  if (function != current_) return add_location(function, file, position, may_hide_inlines());
  LocationId& known = local_locations_[{position.address, position.line << 32 | file.index()}];
  if (!known) known = add_location(function, file, position, may_hide_inlines());
  return known;
}

LocationId CodePlaces::entry_of(FunctionId function, StringId file, Position position) {
  return may_hide_inlines() ? add_location(function, file, position, false)
                            : location_of(function, file, position);
}

LocationId CodePlaces::add_location(FunctionId function, StringId file, Position position,
                                    bool is_host) {
  Location location{.module = profile_.functions[function].module,
                    .frame = profile_.frames.intern(
                        {function, known_or_empty(file), static_cast<uint32_t>(position.line)}),
                    .naming = is_host ? Naming::kHost : Naming::kFinal};
  if (position.address != 0) location.address = ElfAddress(position.address);
  if (header_.producer() >= Producer::kResolved) adjust_own(function, location);
  // The first part of the first input has nothing to be merged with.
  return is_first_part_ ? profile_.locations.append(location) : profile_.locations.intern(location);
}

/// In a file of ours, not every address is one of an ELF file, nor every node a function.
void CodePlaces::adjust_own(FunctionId function, Location& location) const {
  const std::string_view name = profile_.name_of(function);
  const bool is_unresolved = name.starts_with('[') && name.ends_with(']');
  if (is_unresolved || header_.producer() == Producer::kWithoutBinaries)
    location.offset = FileOffset(std::exchange(location.address, {}).value());
  if (location.naming == Naming::kHost &&
      (!location.address.known() || parse_stand_in(name) ||
       profile_.modules()[location.module].kind != ModuleKind::kUser)) {
    location.naming = Naming::kFinal;
  }
}

}  // namespace inlinegrind
