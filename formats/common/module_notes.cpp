#include "formats/common/module_notes.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text/text.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kOpening = "#module ";

void read_field(std::string_view key, std::string_view value, Module& module) {
  const auto number = [&] { return parse_number(take_until(value, ',')).value_or(0); };
  if (key == "build_id") module.build_id = value;
  if (key == "deleted") module.deleted = true;
  if (key == "from_base") module.counts_from_base = true;
  if (key == "host") module.host = value;
  if (key == "inode") module.identity = {number(), number(), number()};
  if (key == "recorded_by") module.recorded_by = static_cast<int64_t>(number());
  if (key == "built_by") module.built_by = static_cast<int64_t>(number());
  if (key == "anchor") module.stand_in_anchor = value;
  if (key == "started_after") {
    module.recorded_from = static_cast<int64_t>(number());
    module.is_process_new = true;
  }
  if (key == "segment") {
    module.placement = {RuntimeAddress(number()), number(), FileOffset(number())};
    module.maps_segment = true;
  }
}

/// Where nothing could tell a module's file from another, its note calls it deleted, so that the
/// code stays unresolved.
std::vector<std::string> notes_on_unresolved_modules(const Profile& profile) {
  struct File {
    bool has_unresolved_code = false;
    bool has_named_code = false;
    /// pprof's own files are taken on trust, as pprof takes them.
    bool is_from_pprof = false;
    std::vector<const Module*> recordings;
  };
  // assign_frames() moves locations to new modules, so the recorded ones are found by their paths.
  std::map<std::string_view, File> files;
  IdVector<ModuleId, File*> file_of;
  for (const Module& module : profile.modules()) {
    const bool needs_identifying =
        module.build_id.empty() && !module.path.starts_with('[') &&
        (module.kind == ModuleKind::kUser || module.kind == ModuleKind::kInjectedJit);
    File* file = file_of[file_of.push(needs_identifying ? &files[module.path] : nullptr)];
    if (file == nullptr) continue;
    file->is_from_pprof = file->is_from_pprof || module.keeps_placement;
    if (module.deleted || module.identity.inode != 0 || module.recorded_by != 0 ||
        module.maps_segment)
      file->recordings.push_back(&module);
  }
  for (const LocationId id : profile.locations.ids()) {
    if (File* file = file_of[profile.locations[id].module]) {
      (profile.kind_at(id) == FunctionKind::kUnresolved ? file->has_unresolved_code
                                                        : file->has_named_code) = true;
    }
  }
  std::vector<std::string> notes;
  for (const auto& [path, file] : files) {
    if (!file.has_unresolved_code || (file.is_from_pprof && file.recordings.empty())) continue;
    // Printed names help to identify a binary, but they are not checked again once they are stored.
    const bool can_be_checked = file.recordings.size() == 1 && !file.has_named_code;
    notes.push_back(module_note(
        can_be_checked ? *file.recordings[0] : Module{.path = std::string(path), .deleted = true}));
  }
  return notes;
}

}  // namespace

std::string module_note(const Module& module) {
  std::string note(kOpening);
  if (!module.build_id.empty()) note += fmt::format("build_id={} ", module.build_id);
  if (module.built_by != 0) note += fmt::format("built_by={} ", module.built_by);
  if (!module.stand_in_anchor.empty() && !contains(module.stand_in_anchor, " "))
    note += fmt::format("anchor={} ", module.stand_in_anchor);
  if (module.counts_from_base) note += "from_base ";
  if (!module.build_id.empty()) return fmt::format("{}path={}", note, module.path);
  if (module.is_process_new) note += fmt::format("started_after={} ", module.recorded_from);
  const FileIdentity& file = module.identity;
  const Placement& segment = module.placement;
  if (module.deleted) note += "deleted ";
  if (!module.host.empty() && !contains(module.host, " "))
    note += fmt::format("host={} ", module.host);
  if (file.inode != 0)
    note += fmt::format("inode={},{},{} ", file.device, file.inode, file.generation);
  if (module.recorded_by != 0) note += fmt::format("recorded_by={} ", module.recorded_by);
  if (module.maps_segment) {
    note += fmt::format("segment={},{},{} ", segment.start.value(), segment.size,
                        segment.offset.value());
  }
  return fmt::format("{}path={}", note, module.path);
}

std::optional<Module> parse_module_note(std::string_view text) {
  if (!consume_prefix(text, kOpening)) return std::nullopt;
  Module module;
  while (!consume_prefix(text, "path=")) {
    if (text.empty()) return std::nullopt;
    std::string_view value = take_until(text, ' ');
    const std::string_view key = take_until(value, '=');
    read_field(key, value, module);
  }
  module.path = text;
  return module;
}

void note_build_times(Profile& profile, const BinaryStore& binaries) {
  for (const ModuleId id : profile.modules().ids()) {
    const Binary* binary = binaries.opened(id);
    const int64_t built = binary != nullptr ? modification_time(binary->file()) : 0;
    if (built != 0) profile.set_built_by(id, earlier_of(built, profile.metadata.written));
  }
}

std::vector<std::string> notes_on_modules(const Profile& profile,
                                          std::span<const LocationId> locations) {
  std::set<std::string> notes;
  std::set<ModuleId> with_lines;
  std::set<ModuleId> unresolved;
  for (const LocationId id : locations) {
    const Location& location = profile.locations[id];
    if (profile.frames[location.frame].line != 0) with_lines.insert(location.module);
    if (profile.kind_at(id) == FunctionKind::kUnresolved) unresolved.insert(location.module);
  }
  for (const ModuleId id : profile.modules().ids()) {
    const Module& module = profile.modules()[id];
    Module told{.path = module.path, .build_id = module.build_id};
    if (with_lines.contains(id)) told.built_by = module.built_by;
    if (unresolved.contains(id)) {
      told.stand_in_anchor = module.stand_in_anchor;
      told.counts_from_base = module.counts_from_base && !module.build_id.empty();
      told.recorded_from = module.recorded_from;
      told.is_process_new = module.kind == ModuleKind::kJit && module.is_process_new;
    }
    if (told.built_by != 0 || !told.stand_in_anchor.empty() || told.is_process_new ||
        told.counts_from_base) {
      notes.insert(module_note(told));
    }
  }
  std::vector<std::string> all = notes_on_unresolved_modules(profile);
  all.insert(all.end(), notes.begin(), notes.end());
  return all;
}

}  // namespace inlinegrind
