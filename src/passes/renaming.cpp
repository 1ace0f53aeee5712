#include "passes/renaming.h"

#include <filesystem>

#include "base/text/text.h"
#include "names/readable/readable_names.h"
#include "passes/stand_ins.h"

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
  profile.metadata.remove(KnownComment::kInliningEstimated);
}

Spellings::Spellings(const Profile& profile) : profile_(profile) {
  full_.reserve(profile.functions.size());
  for (const Function& function : profile.functions) full_.push(function.name);
}

std::string Spellings::of(FunctionId function, NameStyle style) const {
  const std::string_view full = profile_.strings[full_[function]];
  if (style == NameStyle::kFull) return std::string(full);
  if (style == NameStyle::kShort) return short_name(demangled(full));
  if (readable_.empty()) readable_ = readable_names_of_all();
  return readable_[function];
}

IdVector<FunctionId, std::string> Spellings::readable_names_of_all() const {
  IdVector<FunctionId, std::optional<StandIn>> stand_ins;
  std::vector<DeclaredName> declared;
  for (const FunctionId id : full_.ids()) {
    const Function& function = profile_.functions[id];
    const std::string_view name = profile_.strings[full_[id]];
    const auto stand_in = function.from_call_graph ? parse_stand_in(name) : std::nullopt;
    declared.push_back({stand_in ? stand_in->original : name, function.line});
    stand_ins.push(stand_in);
  }
  IdVector<FunctionId, std::string> names;
  for (std::string& name : readable_names(declared)) {
    if (const auto& stand_in = stand_ins[FunctionId(names.size())])
      name = name_of({stand_in->kind, name, short_name(stand_in->other)}, NameStyle::kReadable);
    names.push(std::move(name));
  }
  return names;
}

void Spellings::apply(Profile& profile, NameStyle style) {
  if (std::exchange(applied_, style) == style) return;
  for (const FunctionId id : full_.ids()) {
    Function function = profile.functions[id];
    // A function without a linkage name reports its name instead, so store that before it changes.
    profile.set_linkage_name(id, profile.linkage_name_of(id));
    function.name = profile.strings.intern(of(id, style));
    profile.functions.replace(id, function);
  }
}

}  // namespace inlinegrind
