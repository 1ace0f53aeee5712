#include "cli/conversion.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/escaping.h"
#include "base/wording.h"
#include "cli/recorder.h"
#include "passes/compare.h"
#include "passes/estimate_stacks.h"
#include "passes/events.h"
#include "passes/findings.h"
#include "passes/symbolize/symbolize.h"

namespace inlinegrind {
namespace {

void say(std::string_view message) {
  std::fputs(fmt::format("inlinegrind: {}\n", message).c_str(), stderr);
}

uint64_t size_of_files(const std::vector<std::string>& paths) {
  uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error) return 0;
  }
  return total;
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

}  // namespace

Conversion::Conversion(const Settings& settings, Diagnostics& diagnostics)
    : settings_(settings),
      diagnostics_(diagnostics),
      pool_(settings.jobs),
      binaries_(settings.use_binaries, settings.search, pool_, diagnostics) {}

void Conversion::run() {
  // What can fail at once does so before a long recording or read.
  check_named_files(settings_.search);
  for (const OutputRequest& request : settings_.outputs) outputs_.emplace_back(request.path);
  if (!settings_.command.empty()) record();

  try {
    read(recording_ ? std::vector{recording_->path()} : settings_.inputs);
  } catch (const NoSamples&) {
    if (!recording_) throw;
    throw Error(
        "no samples: {} ended before perf took one; let it run longer, or try --perf-arg=-F10000",
        settings_.command.front());
  }
  progress_->begin("resolve");
  resolve();
  progress_->begin("transform");
  transform();
  if (settings_.strict && !diagnostics_.warnings().empty())
    throw Error("--strict: there were losses, so nothing is written");
  write(false);
  write(true);
  for (Output& output : outputs_) output.commit();
  print_summary();
  recording_.reset();
}

void Conversion::record() {
  recording_.emplace(TemporaryFile::default_directory());
  const bool writes_to_stdout =
      std::any_of(settings_.outputs.begin(), settings_.outputs.end(),
                  [](const OutputRequest& output) { return is_standard_output(output.path); });
  std::vector<std::string> arguments = settings_.perf_arguments;
  if (settings_.quiet) arguments.emplace_back("--quiet");
  const int status =
      record_command(settings_.command, arguments, recording_->path(), writes_to_stdout);
  if (WIFEXITED(status) && status != 0)
    diagnostics_.note("{} ended with status {}", settings_.command.front(), WEXITSTATUS(status));
  profile_.metadata.command = fmt::format("{}", fmt::join(settings_.command, " "));
}

void Conversion::read(const std::vector<std::string>& inputs) {
  progress_.emplace(!settings_.quiet && ::isatty(STDERR_FILENO) != 0, size_of_files(inputs));
  const ReadContext context{profile_, binaries_, diagnostics_, settings_.selection};
  const auto read_side = [&](const std::vector<std::string>& paths, bool baseline) {
    profile_.reading_baseline = baseline;
    for (const std::string& path : paths)
      read_input(path, name_of(path), context, progress_->bytes_read());
    for (const EventId event : profile_.events().ids()) {
      if (profile_.events()[event].baseline == baseline && profile_.has_costs(event)) return;
    }
    throw Error("{}: no samples{}", paths.size() == 1 ? name_of(paths[0]) : "the inputs",
                settings_.selection.empty() ? "" : " match the selection");
  };
  read_side(inputs, false);
  if (!settings_.base.empty()) read_side({settings_.base}, true);
  drop_unsampled_events(profile_);
  if (!settings_.event.empty()) keep_only_event(profile_, settings_.event);
}

std::string Conversion::name_of(const std::string& input) const {
  if (recording_ && input == recording_->path()) return "the recording";
  return input == "-" ? "standard input" : input;
}

void Conversion::resolve() {
  symbolize(profile_, binaries_, settings_.write.inline_source, diagnostics_);
  if (!settings_.write.inlines) drop_inlined_frames(profile_);
  totals_ = describe_totals(profile_);
  if (!settings_.quiet || settings_.strict) report_findings(profile_, binaries_, diagnostics_);
}

void Conversion::transform() {
  if (!settings_.base.empty()) align_baseline(profile_, settings_.normalize);
  if (!settings_.filter.empty() || settings_.write.graph.separate_callers > 0 ||
      has_stacked_samples(profile_)) {
    estimate_stacks(profile_, diagnostics_);
  }
  if (!settings_.filter.empty()) filter_stacks(profile_, settings_.filter, diagnostics_);
  if (profile_.samples().empty()) throw Error("no samples are left after --focus and --ignore");
  if (!settings_.write.source_map.empty()) map_sources(profile_, settings_.write.source_map);
  if (settings_.short_names) shorten_names(profile_);
}

/// Estimating stacks uses up the arcs, so the formats that can show those go first.
void Conversion::write(bool those_that_need_stacks) {
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const Format& format = *settings_.outputs[index].format;
    if (format.needs_stacks != those_that_need_stacks) continue;
    progress_->begin(fmt::format("write {}", format.name));
    if (format.needs_stacks) estimate_stacks(profile_, diagnostics_);
    if (is_standard_output(settings_.outputs[index].path)) progress_->hide();
    format.write({profile_, settings_.write, binaries_, diagnostics_}, outputs_[index]);
    outputs_[index].close();
  }
}

void Conversion::print_summary() {
  progress_->hide();
  if (!settings_.quiet) {
    for (const std::string& total : totals_) say(printable(total));
    print_diagnostics(diagnostics_);
  }
  if (settings_.timings) std::fputs(progress_->timings().c_str(), stderr);
  for (const OutputRequest& output : settings_.outputs) {
    if (output.is_default && output.path != "-")
      write_fully(STDOUT_FILENO, output.path + "\n", "standard output");
  }
}

void print_diagnostics(const Diagnostics& diagnostics) {
  constexpr size_t kMostShown = 20;
  for (const auto& [kind, messages] :
       {std::pair("warning", diagnostics.warnings()), std::pair("note", diagnostics.notes())}) {
    for (size_t index = 0; index < std::min(messages.size(), kMostShown); ++index)
      say(fmt::format("{}: {}", kind, messages[index]));
    if (messages.size() > kMostShown) {
      say(fmt::format("and {}",
                      count_of(messages.size() - kMostShown, fmt::format("more {}", kind))));
    }
  }
}

}  // namespace inlinegrind
