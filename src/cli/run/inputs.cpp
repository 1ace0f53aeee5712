#include "cli/run/inputs.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/io/output.h"
#include "base/io/read_files.h"
#include "formats/read_input.h"
#include "passes/merge.h"

namespace inlinegrind {
namespace {

/// Where an input is read only to learn something about it. No binary is opened, and no warning is
/// shown.
struct Scratch {
  explicit Scratch(WorkerPool& pool) : binaries(false, {}, pool, diagnostics) {}

  Profile profile;
  Diagnostics diagnostics;
  BinaryStore binaries;
};

void copy_into(TemporaryFile& copy, const std::string& path, const std::string& name) {
  const FileDescriptor file = copy.take_descriptor();
  std::array<char, 1 << 16> buffer{};
  try {
    Input input(path);
    while (const size_t size = input.read(buffer.data(), buffer.size()))
      write_fully(file.get(), {buffer.data(), size}, copy.path());
    if (const std::string damage = input.damage(); !damage.empty())
      throw Error("the compressed data is cut short or damaged ({})", damage);
  } catch (Error& error) {
    error.add_place(name);
    throw;
  }
}

}  // namespace

Inputs::Inputs(const Settings& settings, Profile& profile, BinaryStore& binaries, WorkerPool& pool,
               Diagnostics& diagnostics)
    : settings_(settings),
      profile_(profile),
      binaries_(binaries),
      pool_(pool),
      diagnostics_(diagnostics),
      events_(profile) {
  for (const OutputRequest& output : settings.outputs) profile.keep_time(output.writer.needs.time);
}

void Inputs::try_baseline(const Settings& settings) {
  for (const std::string& path : settings.bases) {
    // A pipe can be read only once.
    if (!FileKey::of(path)) continue;
    WorkerPool pool(settings.jobs);
    Scratch scratch(pool);
    Inputs(settings, scratch.profile, scratch.binaries, pool, scratch.diagnostics)
        .read_merged({&path, 1}, Side::kBaseline);
  }
}

void Inputs::read_named_files() {
  const std::vector<std::string>& paths = settings_.inputs;
  if (settings_.bases.size() > 1) return read_runs(paths, Side::kCurrent);
  read_merged(paths, Side::kCurrent);
  end_run(paths.size() > 1 ? "one of the inputs" : paths[0], Side::kCurrent);
  runs_.merged_inputs = paths.size();
}

void Inputs::read_recording(Recorder& recorder) {
  profile_.metadata.command = settings_.recording->command_line();
  if (recorder.is_live()) {
    const auto read = [&] { recorder.stream([&](const LiveInput& live) { read_live(live); }); };
    if (!events_.read(Side::kCurrent, read)) throw NoSamples("the recording holds none");
    end_input(kRecordingName, Side::kCurrent);
  } else {
    read_merged(recorder.files(), Side::kCurrent, true);
  }
  end_run(kRecordingName, Side::kCurrent);
  runs_.current.back().outcome.failure = recorder.failure();
}

void Inputs::read_baseline() { read_runs(settings_.bases, Side::kBaseline); }

Runs Inputs::finish() {
  events_.finish(diagnostics_);
  runs_.partly_user_only = events_.partly_user_only();

  // The outputs keep the outcome, so that they can serve as the base of a later comparison.
  RunOutcome outcome;
  for (const Run& run : runs_.current) outcome.include(run.outcome);
  if (outcome.lost_samples == 0) outcome.all_samples = 0;
  outcome.add_to(profile_.metadata);
  return std::move(runs_);
}

void Inputs::read_runs(std::span<const std::string> paths, Side side) {
  for (const std::string& path : paths) {
    read_merged({&path, 1}, side);
    if (paths.size() > 1) mark_run(profile_, side, runs_.of(side).size());
    end_run(path, side);
  }
}

void Inputs::read_merged(std::span<const std::string> paths, Side side, bool recorded) {
  const auto name_of = [&](const std::string& path) -> std::string {
    if (recorded) return kRecordingName;
    return path == "-" ? "standard input" : path;
  };
  // One of many may well be empty: an idle rank's, or the last file of perf's --switch-output.
  size_t empty_inputs = 0;
  bool has_costs = false;
  RunOutcome outcome;
  std::optional<MergedHeader> header;
  if (paths.size() > 1 && !recorded) header.emplace(profile_.metadata);
  for (const std::string& path : paths) {
    try {
      if (events_.read(side, [&] { read_file(path, name_of(path), side); })) has_costs = true;
    } catch (const NoSamples& error) {
      if (++empty_inputs == paths.size()) throw;
      if (!recorded) diagnostics_.warn("{}", error.what());
    }
    end_input(name_of(path), side);
    // Equal comments are kept once, and two inputs may have lost equally many samples.
    outcome.include(RunOutcome::take_from(profile_.metadata));
    if (header) header->end_input();
  }
  if (header) header->finish();
  outcome.add_to(profile_.metadata);
  if (has_costs) return;
  throw Error("{}: no samples{}", paths.size() == 1 ? name_of(paths[0]) : "the inputs",
              settings_.selection.empty() && !settings_.span ? "" : " match the selection");
}

void Inputs::read_file(std::string path, const std::string& name, Side side) {
  // A span such as "+2s,+5s" needs the times of the first and last samples, so the input is read
  // twice, and a pipe is copied for that.
  std::optional<TemporaryFile> copy;
  TimeRange recorded;
  if (settings_.span && settings_.span->is_relative()) {
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_other(path, ignored)) {
      copy_into(copy.emplace(TemporaryFile::default_directory()), path, name);
      path = copy->path();
    }
    Scratch scratch(pool_);
    ProfileBuilder survey(scratch.profile);
    survey.only_survey_times();
    read_input(path, name, {survey, scratch.binaries, pool_, scratch.diagnostics, settings_.given},
               nullptr);
    recorded = survey.surveyed_times();
  }

  Selection selection = settings_.selection;
  if (settings_.span) {
    const TimeRange wanted = settings_.span->within(recorded);
    selection.from = wanted.first;
    selection.to = wanted.last;
  }
  ProfileBuilder builder(profile_, side, selection);
  read_input(path, name, context_for(builder), progress_);
}

void Inputs::read_live(const LiveInput& live) {
  ProfileBuilder builder(profile_);
  ReadContext context = context_for(builder);
  context.replay.launcher = live.launcher;
  binaries_.follow_recording(live.wait_for_end);
  const absl::Cleanup end_recording = [&] { binaries_.end_recording(); };
  read_input(live.input, context);
}

void Inputs::end_input(const std::string& name, Side side) {
  const auto tells_inputs_apart = [](const OutputRequest& output) {
    return output.writer.needs.inputs;
  };
  if (side == Side::kCurrent && std::ranges::any_of(settings_.outputs, tells_inputs_apart))
    profile_.end_input(name);
}

/// An input leaves its outcome in the comments, from where it is taken before the next is read.
void Inputs::end_run(std::string name, Side side) {
  (side == Side::kCurrent ? runs_.current : runs_.baseline)
      .push_back({std::move(name), RunOutcome::take_from(profile_.metadata)});
}

ReadContext Inputs::context_for(ProfileBuilder& builder) const {
  ReplayOptions replay = settings_.replay;
  replay.repairs = replay.repairs && binaries_.enabled();
  return {builder, binaries_, pool_, diagnostics_, settings_.given, replay};
}

uint64_t total_size(std::span<const std::string> paths) {
  uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error) return 0;
  }
  return total;
}

}  // namespace inlinegrind
