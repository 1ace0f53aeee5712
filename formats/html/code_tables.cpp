#include "formats/html/code_tables.h"

namespace inlinegrind {

CodeTables::CodeTables(const WriteContext& context, const PlaceTree& tree,
                       IdVector<FunctionId, Family> families)
    : context_(context), profile_(context.profile), tree_(tree), families_(std::move(families)) {
  for (const Place& place : tree.places) {
    functions_.intern(place.function);
    for (const StringId file : {place.file, profile_.functions[place.function].file}) {
      if (file != kEmptyString) files_.intern(file);
    }
    if (place.file == kEmptyString || place.line == 0) continue;
    lines_.intern({place.file, place.line});
    if (families_[place.function] == Family::kOwn) own_files_.insert(place.file);
  }
}

Json CodeTables::json() const {
  return json_object({
      {"files", json_list(files_, [&](StringId file) { return profile_.strings[file]; })},
      {"functions", functions_json()},
      {"lines", json_object({
                    {"file", json_list(lines_, [&](Line line) { return number_of(line.file); })},
                    {"number", json_list(lines_, &Line::number)},
                })},
      {"places", places_json()},
  });
}

Json CodeTables::functions_json() const {
  const auto column = [&](auto project) { return json_list(functions_, project); };
  const auto full_name = [&](FunctionId id) {
    const std::string full = context_.spellings.of(id, NameStyle::kFull);
    return full == profile_.name_of(id) ? "" : full;
  };
  const auto module_path = [&](FunctionId id) -> std::string_view {
    return profile_.modules()[profile_.functions[id].module].path;
  };
  return json_object({
      {"name", column([&](FunctionId id) { return profile_.name_of(id); })},
      {"fullName", column(full_name)},
      {"module", column(module_path)},
      {"file", column([&](FunctionId id) { return number_of(profile_.functions[id].file); })},
      {"line", column([&](FunctionId id) { return profile_.functions[id].line; })},
      {"isMark", column([&](FunctionId id) { return is_mark_kind(profile_.functions[id].kind); })},
      {"family", column([&](FunctionId id) { return name_of(families_[id]); })},
  });
}

Json CodeTables::places_json() const {
  const auto column = [&](auto project) { return json_list(tree_.places, project); };
  return json_object({
      {"function", column([&](const Place& place) { return functions_.find(place.function); })},
      {"line", column([&](const Place& place) { return lines_.find({place.file, place.line}); })},
      {"inlined", column(&Place::inlined)},
      {"restored", column(&Place::restored)},
  });
}

}  // namespace inlinegrind
