#include "cli/inputs.h"

#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/recorder.h"
#include "formats/read_input.h"

namespace inlinegrind {

Inputs::Inputs(const Settings& settings, Diagnostics& diagnostics)
    : settings_(settings), paths_(settings.inputs) {
  if (settings.command.empty()) return;
  paths_ = {recording_.emplace(TemporaryFile::default_directory()).path()};
  const bool writes_to_stdout =
      std::any_of(settings.outputs.begin(), settings.outputs.end(),
                  [](const OutputRequest& output) { return is_standard_output(output.path); });
  std::vector<std::string> arguments = settings.perf_arguments;
  if (settings.quiet) arguments.emplace_back("--quiet");
  const int status = record_command(settings.command, arguments, paths_.front(), writes_to_stdout);
  if (WIFEXITED(status) && status != 0)
    diagnostics.note("{} ended with status {}", settings.command.front(), WEXITSTATUS(status));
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

void Inputs::read(ReadContext context, std::atomic<uint64_t>* progress) const {
  context.profile.metadata.command = fmt::format("{}", fmt::join(settings_.command, " "));
  for (const OutputRequest& output : settings_.outputs)
    context.profile.keep_time(output.writer.needs.time);
  try {
    read_side(paths_, context, progress);
    context.side = Side::kBaseline;
    if (!settings_.base.empty()) read_side({settings_.base}, context, progress);
  } catch (const NoSamples&) {
    if (!recording_) throw;
    throw Error(
        "no samples: {} ended before perf took one; let it run longer, or try --perf-arg=-F10000",
        settings_.command.front());
  }
}

void Inputs::read_side(const std::vector<std::string>& paths, const ReadContext& context,
                       std::atomic<uint64_t>* progress) const {
  const bool tells_apart = context.side == Side::kCurrent &&
                           std::ranges::any_of(settings_.outputs, [](const OutputRequest& output) {
                             return output.writer.needs.inputs;
                           });
  for (const std::string& path : paths) {
    read_input(path, name_of(path), context, progress);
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
  if (recording_ && path == recording_->path()) return "the recording";
  return path == "-" ? "standard input" : path;
}

void check_named_files(const SearchPaths& search) {
  std::vector<std::string> paths = search.debug_directories;
  paths.insert(paths.end(), {search.symfs, search.kallsyms, search.vmlinux});
  for (const std::string& path : paths) {
    if (!path.empty() && ::access(path.c_str(), R_OK) != 0)
      throw Error("{}: cannot open: {}", path, errno_text());
  }
  if (!search.vmlinux.empty() && !ElfFile::open(search.vmlinux))
    throw Error("{}: --vmlinux takes an uncompressed ELF kernel image", search.vmlinux);
}

}  // namespace inlinegrind
