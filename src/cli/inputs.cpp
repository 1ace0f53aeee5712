#include "cli/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/read_files.h"
#include "cli/gate.h"
#include "cli/record/recorder.h"
#include "cli/side_reader.h"
#include "passes/compare/runs.h"

namespace inlinegrind {
namespace {

/// What leaves samples out as it reads them would lose them for good, were it mistyped.
bool reads_everything(const Settings& settings) {
  return settings.selection.empty() && !settings.span && settings.use_binaries;
}

}  // namespace

Inputs::Inputs(const Settings& settings, Diagnostics& diagnostics)
    : settings_(settings), paths_(settings.inputs) {
  if (!settings.recording) return;
  for (const std::string& base : settings.bases) try_base(base);
  record(*settings.recording, diagnostics);
}

void Inputs::record(const RecordRequest& request, Diagnostics& diagnostics) {
  const bool writes_to_stdout =
      std::any_of(settings_.outputs.begin(), settings_.outputs.end(),
                  [](const OutputRequest& output) { return is_standard_output(output.path); });
  RecordedFiles& files = recording_.emplace(request.keep);
  check_recordable(request);
  announce_recording(request, diagnostics);
  if (reads_everything(settings_) && can_stream(request)) {
    live_.emplace(request, files.directory(), writes_to_stdout, settings_.draws_progress());
    return;
  }
  const Ending ending = run_program(perf_command(request, files.path_for_perf(), request.command),
                                    {.output = writes_to_stdout ? STDERR_FILENO : STDOUT_FILENO});
  files.collect();
  if (files.files().empty()) explain_empty_recording(request, ending);
  note_ending(request, ending, diagnostics);
  failure_ = failure_in(request, ending);
  paths_ = files.files();
}

void Inputs::try_base(const std::string& path) const {
  // A pipe can be read only once.
  if (!FileKey::of(path)) return;
  Profile profile;
  Diagnostics unheard;
  WorkerPool pool(settings_.jobs);
  BinaryStore none(false, {}, pool, unheard);
  InputEvents events(profile);
  const ReadContext context{profile,         none,  pool,          unheard, settings_.selection,
                            Side::kBaseline, false, settings_.wall};
  SideReader(settings_, context, events, nullptr).read_files({&path, 1});
}

void Inputs::release() {
  if (rescuer_) rescuer_->dismiss();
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

Runs Inputs::read(ReadContext context, std::atomic<uint64_t>* progress,
                  const std::function<void()>& name_addresses,
                  const std::function<void(const std::string&)>& save) {
  if (recording_) context.profile.metadata.command = settings_.recording->command_line();
  for (const OutputRequest& output : settings_.outputs)
    context.profile.keep_time(output.writer.needs.time);
  InputEvents events(context.profile);
  const auto insure = [&] {
    if (!live_ || context.profile.samples().empty()) return;
    const std::filesystem::path& directory = recording_->directory();
    const auto prepare = [&] {
      events.finish(context.diagnostics);
      name_addresses();
    };
    rescuer_.emplace(context.pool, prepare, save,
                     std::vector<std::string>{directory / "recording.pb.gz",
                                              directory.filename().string() + ".pb.gz"});
  };
  SideReader reader(settings_, context, events, progress);
  Runs runs;
  // An input leaves its outcome in the comments, from where it is taken before the next is read.
  const auto end_run = [&](std::string name, bool is_one_of_several) {
    std::vector<Run>& side = context.side == Side::kCurrent ? runs.current : runs.baseline;
    if (is_one_of_several) mark_run(context.profile, context.side, side.size());
    side.push_back({std::move(name), RunOutcome::take_from(context.profile.metadata)});
  };
  const auto read_runs = [&](std::span<const std::string> paths) {
    for (const std::string& path : paths) {
      reader.read_files({&path, 1});
      end_run(path, paths.size() > 1);
    }
  };
  try {
    if (recording_) {
      if (live_) {
        reader.read_live([&] { live_->read(kRecordingName, context); });
      } else {
        reader.read_recorded(paths_);
      }
      end_run(kRecordingName, false);
      runs.current[0].outcome.failure = failure();
    } else if (settings_.bases.size() > 1) {
      read_runs(paths_);
    } else {
      reader.read_files(paths_);
      end_run(paths_.size() > 1 ? "one of the inputs" : paths_[0], false);
      runs.merged_inputs = paths_.size();
    }
  } catch (const NoSamples&) {
    if (!recording_) throw;
    release();
    if (settings_.fail_above && !failure().empty())
      throw EarlyVerdict(verdict_on_failure({kRecordingName, {.failure = failure()}}));
    throw Error(
        "no samples: {} {} before perf took one; let it run longer, or try --perf-arg=-F10000",
        settings_.recording->program(), settings_.recording->pid ? "hardly ran" : "ended");
  } catch (...) {
    insure();
    throw;
  }
  insure();
  live_.reset();
  context.side = Side::kBaseline;
  read_runs(settings_.bases);
  events.finish(context.diagnostics);
  runs.partly_user_only = events.partly_user_only();

  // The outputs keep the outcome, so that they can serve as the base of a later comparison.
  RunOutcome outcome;
  for (const Run& run : runs.current) outcome.include(run.outcome);
  if (outcome.lost_samples == 0) outcome.all_samples = 0;
  outcome.add_to(context.profile.metadata);
  return runs;
}

}  // namespace inlinegrind
