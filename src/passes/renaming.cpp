#include "passes/renaming.h"

#include <filesystem>

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {

void drop_inlined_frames(Profile& profile) {
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    location.frame = profile.outermost(location.frame);
    profile.locations.replace(id, location);
  }
  std::erase_if(profile.metadata.comments, [](const std::string& comment) {
    return comment.starts_with(kInliningTopic) && contains(comment, "estimates");
  });
}

void shorten_names(Profile& profile) {
  for (const FunctionId id : profile.functions.ids()) {
    Function function = profile.functions[id];
    profile.set_linkage_name(id, profile.linkage_name_of(id));
    function.name = profile.strings.intern(short_name(readable_name(profile.name_of(id))));
    profile.functions.replace(id, function);
  }
}

std::string mapped_source(std::string_view path, const std::vector<SourceMapping>& mappings) {
  for (const SourceMapping& mapping : mappings) {
    std::string_view from = mapping.from;
    consume_suffix(from, "/");
    std::string_view rest = path;
    // Relative paths are stored without their "./".
    const bool fits = from == "." ? !path.empty() && !path.starts_with('/')
                                  : (consume_prefix(rest, from) ||
                                     (consume_prefix(from, "./") && consume_prefix(rest, from))) &&
                                        (rest.empty() || consume_prefix(rest, "/"));
    if (fits && !path.empty())
      return rest.empty() ? mapping.to : (std::filesystem::path(mapping.to) / rest).string();
  }
  return std::string(path);
}

void map_sources(Profile& profile, const std::vector<SourceMapping>& mappings) {
  absl::flat_hash_map<StringId, StringId> mapped;
  const auto map_file = [&](auto& table) {
    for (const auto id : table.ids()) {
      auto entity = table[id];
      StringId& file = mapped[entity.file];
      if (!file)
        file = profile.strings.intern(mapped_source(profile.strings[entity.file], mappings));
      entity.file = file;
      table.replace(id, entity);
    }
  };
  map_file(profile.functions);
  map_file(profile.frames);
}

}  // namespace inlinegrind
