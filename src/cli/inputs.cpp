#include "cli/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/read_files.h"
#include "cli/recorder.h"
#include "formats/read_input.h"

namespace inlinegrind {

Inputs::Inputs(const Settings& settings, Diagnostics& diagnostics)
    : settings_(settings), paths_(settings.inputs) {
  if (!settings.recording) return;
  try_base();
  const bool writes_to_stdout =
      std::any_of(settings.outputs.begin(), settings.outputs.end(),
                  [](const OutputRequest& output) { return is_standard_output(output.path); });
  record(*settings.recording, recording_.emplace(settings.recording->keep), writes_to_stdout,
         diagnostics);
  paths_ = recording_->files();
}

void Inputs::try_base() const {
  // A pipe can be read only once.
  if (!FileKey::of(settings_.base)) return;
  Profile profile;
  Diagnostics unheard;
  WorkerPool pool(settings_.jobs);
  BinaryStore none(false, {}, pool, unheard);
  read_side({settings_.base}, {profile, none, pool, unheard, settings_.selection, Side::kBaseline},
            nullptr);
}

void Inputs::release() {
  if (recording_) recording_->discard();
}

uint64_t Inputs::size() const {
  uint64_t total = 0;
  for (const std::string& path : paths_) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error) return 0;
  }
  return total;
}

void Inputs::read(ReadContext context, std::atomic<uint64_t>* progress) {
  if (recording_) context.profile.metadata.command = settings_.recording->command_line();
  for (const OutputRequest& output : settings_.outputs)
    context.profile.keep_time(output.writer.needs.time);
  try {
    read_side(paths_, context, progress);
  } catch (const NoSamples&) {
    if (!recording_) throw;
    release();
    throw Error(
        "no samples: {} {} before perf took one; let it run longer, or try --perf-arg=-F10000",
        settings_.recording->program(), settings_.recording->pid ? "hardly ran" : "ended");
  }
  context.side = Side::kBaseline;
  if (!settings_.base.empty()) read_side({settings_.base}, context, progress);
}

void Inputs::read_side(const std::vector<std::string>& paths, const ReadContext& context,
                       std::atomic<uint64_t>* progress) const {
  const bool tells_apart = context.side == Side::kCurrent &&
                           std::ranges::any_of(settings_.outputs, [](const OutputRequest& output) {
                             return output.writer.needs.inputs;
                           });
  // One of many may well be empty: an idle rank's, or the last file of perf's --switch-output.
  size_t empty_inputs = 0;
  for (const std::string& path : paths) {
    try {
      read_input(path, name_of(path), context, progress);
    } catch (const NoSamples& error) {
      if (++empty_inputs == paths.size()) throw;
      if (!recording_) context.diagnostics.warn("{}", error.what());
    }
    if (tells_apart) context.profile.end_input(name_of(path));
  }
  const Profile& profile = context.profile;
  for (const EventId event : profile.events().ids()) {
    if (profile.events()[event].side == context.side && profile.has_costs(event)) return;
  }
  throw Error("{}: no samples{}", paths.size() == 1 ? name_of(paths[0]) : "the inputs",
              settings_.selection.empty() ? "" : " match the selection");
}

std::string Inputs::name_of(const std::string& path) const {
  if (recording_ && std::ranges::count(paths_, path) != 0) return "the recording";
  return path == "-" ? "standard input" : path;
}

void check_named_files(const Settings& settings) {
  const SearchPaths& search = settings.search;
  std::vector<std::string> paths = search.debug_directories;
  paths.insert(paths.end(), {search.symfs, search.kallsyms, search.vmlinux});
  if (settings.base != "-") paths.push_back(settings.base);
  for (const std::string& path : paths) {
    if (!path.empty() && ::access(path.c_str(), R_OK) != 0)
      throw Error("{}: cannot open: {}", path, errno_text());
  }

  if (!search.vmlinux.empty() && !ElfFile::open(search.vmlinux))
    throw Error("{}: --vmlinux takes an uncompressed ELF kernel image", search.vmlinux);
}

}  // namespace inlinegrind
