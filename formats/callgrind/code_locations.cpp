#include "formats/callgrind/code_locations.h"

#include "formats/callgrind/callgrind.h"
#include "formats/common/module_notes.h"
#include "passes/filters/own_code.h"
#include "passes/stand_ins.h"

namespace inlinegrind {

void CodeLocations::read_comment(std::string_view line) {
  if (const std::optional<Module> module = parse_module_note(line))
    noted_[profile_.strings.intern(module->path)] = *module;
}

void CodeLocations::expect_object(StringId object) {
  if (header_.producer() == Producer::kOther) context_.binaries.get(profile_, module_of(object));
}

ModuleId CodeLocations::module_of(StringId object) {
  ModuleId& module = modules_[object];
  if (!module) {
    module = profile_.add_module({.path = std::string(profile_.strings[known_or_empty(object)]),
                                  .build_id = noted_[object].build_id,
                                  .built_by = noted_[object].built_by});
  }
  return module;
}

bool CodeLocations::is_named(StringId object, StringId file, StringId name) const {
  return name.index() < named_.size() && named_[name].object == object &&
         named_[name].file == file && named_[name].producer == header_.producer();
}

FunctionId CodeLocations::function_of(StringId object, StringId file, StringId name) {
  if (is_named(object, file, name)) return named_[name].function;
  Named& named =
      named_.grown_to(name) = {.object = object, .file = file, .producer = header_.producer()};
  // Static functions of C share names, and only their files tell them apart.
  if (const auto home = homes_.find(name);
      home != homes_.end() && !profile_.strings[file].ends_with(".c")) {
    file = home->second;
  }
  std::string_view unmarked = profile_.strings[name];
  const bool is_marked =
      header_.producer() >= Producer::kResolved &&
      (consume_prefix(unmarked, kInlinedMark) || consume_prefix(unmarked, kPartlyInlinedMark));
  const FunctionId function =
      profile_.add_function({.module = module_of(object),
                             .name = is_marked ? profile_.strings.intern(unmarked) : name,
                             .file = known_or_empty(file),
                             .from_call_graph = true});
  by_object_.try_emplace({object, name}, function);
  if (header_.producer() == Producer::kPprof) by_file_.try_emplace({file, name}, function);
  return named.function = function;
}

FunctionId CodeLocations::define(StringId object, StringId file, StringId name) {
  const FunctionId function = function_of(object, file, name);
  if (!header_.is_consistent() && !std::exchange(named_[name].is_defined, true))
    defined_[{object, name}].try_emplace(file, function);
  return function;
}

FunctionId CodeLocations::defined(StringId object, StringId file, StringId name) const {
  if (is_named(object, file, name) && named_[name].is_defined) return named_[name].function;
  const auto namesakes = defined_.find({object, name});
  if (namesakes == defined_.end()) return {};
  const auto known = namesakes->second.find(file);
  return known != namesakes->second.end() ? known->second : FunctionId();
}

FunctionId CodeLocations::only_defined(StringId object, StringId name) const {
  const auto namesakes = defined_.find({object, name});
  const bool is_alone = namesakes != defined_.end() && namesakes->second.size() == 1;
  return is_alone ? namesakes->second.begin()->second : FunctionId();
}

void CodeLocations::note_line(StringId name, StringId file) {
  // Inlined code comes from libraries and headers, so prefer any other file as the declaring one.
  const auto rank = [&](StringId id) {
    const std::string_view path = profile_.strings[id];
    return std::tuple(is_installed_library(path), contains(base_name(path), ".h"), path);
  };
  StringId& home = homes_.try_emplace(name, file).first->second;
  if (rank(file) < rank(home)) home = file;
}

FunctionId CodeLocations::in_object(StringId object, StringId name) const {
  const auto known = by_object_.find({object, name});
  return known != by_object_.end() ? known->second : FunctionId();
}

FunctionId CodeLocations::in_file(StringId file, StringId name) const {
  const auto known = by_file_.find({file, name});
  return known != by_file_.end() ? known->second : FunctionId();
}

void CodeLocations::enter(FunctionId function) {
  current_ = function;
  local_locations_.clear();
}

LocationId CodeLocations::location_of(FunctionId function, StringId file, Position position) {
  if (function != current_) return add_location(function, file, position, may_hide_inlines());
  LocationId& known = local_locations_[{position.address, position.line << 32 | file.index()}];
  if (!known) known = add_location(function, file, position, may_hide_inlines());
  return known;
}

LocationId CodeLocations::entry_of(FunctionId function, StringId file, Position position) {
  return may_hide_inlines() ? add_location(function, file, position, false)
                            : location_of(function, file, position);
}

LocationId CodeLocations::add_location(FunctionId function, StringId file, Position position,
                                       bool may_gain_inlines) {
  Location location{.module = profile_.functions[function].module,
                    .frame = profile_.frames.intern(
                        {function, known_or_empty(file), static_cast<uint32_t>(position.line)}),
                    .naming = may_gain_inlines ? Naming::kGraphNode : Naming::kFinal};
  if (position.address != 0) location.address = ElfAddress(position.address);
  if (header_.producer() >= Producer::kResolved) adjust_own(function, location);
  return merges_ ? profile_.locations.intern(location) : profile_.locations.append(location);
}

/// In a file of ours, not every address is one of an ELF file, nor every node a function.
void CodeLocations::adjust_own(FunctionId function, Location& location) const {
  const std::string_view name = profile_.name_of(function);
  const bool is_unresolved = name.starts_with('[') && name.ends_with(']');
  if (is_unresolved || header_.producer() == Producer::kWithoutBinaries)
    location.offset = FileOffset(std::exchange(location.address, {}).value());
  if (location.naming == Naming::kGraphNode &&
      (!location.address.known() || parse_stand_in(name) ||
       profile_.modules()[location.module].kind != ModuleKind::kUser)) {
    location.naming = Naming::kFinal;
  }
}

}  // namespace inlinegrind
