#include "passes/renaming.h"

#include <filesystem>

#include "base/text.h"

namespace inlinegrind {

void map_sources(Profile& profile, const NamePolicy& policy) {
  if (policy.source_map.empty()) return;
  absl::flat_hash_map<StringId, StringId> mapped;
  const auto map_file = [&](auto& table) {
    for (const auto id : table.ids()) {
      auto entity = table[id];
      StringId& file = mapped[entity.file];
      if (!file) file = profile.strings.intern(policy.path(profile.strings[entity.file]));
      entity.file = file;
      table.replace(id, entity);
    }
  };
  map_file(profile.functions);
  map_file(profile.frames);
}

std::string NamePolicy::path(std::string_view recorded) const {
  if (recorded.empty()) return {};
  for (const SourceMapping& mapping : source_map) {
    std::string_view from = mapping.from;
    consume_suffix(from, "/");
    std::string_view rest = recorded;
    // Relative paths are stored without their "./".
    const bool fits = from == "." ? !recorded.starts_with('/')
                                  : (consume_prefix(rest, from) ||
                                     (consume_prefix(from, "./") && consume_prefix(rest, from))) &&
                                        (rest.empty() || consume_prefix(rest, "/"));
    if (fits)
      return rest.empty() ? mapping.to : (std::filesystem::path(mapping.to) / rest).string();
  }
  return std::string(recorded);
}

void drop_inlined_frames(Profile& profile) {
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    location.frame = profile.outermost(location.frame);
    profile.locations.replace(id, location);
  }
  profile.metadata.remove(Remark::kInliningEstimated);
}

}  // namespace inlinegrind
