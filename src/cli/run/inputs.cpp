#include "cli/run/inputs.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/io/output.h"
#include "base/io/read_files.h"
#include "formats/read_input.h"
#include "passes/heap/heap_events.h"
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

/// Makes one run of those from `first` on.
void add_up_runs(std::vector<Run>& runs, size_t first, std::string name) {
  Run sum{std::move(name)};
  for (const Run& run : std::span(runs).subspan(first)) sum.outcome.include(run.outcome);
  runs.resize(first);
  runs.push_back(std::move(sum));
}

std::string name_of_run(size_t index, std::string_view whole) {
  return fmt::format("run {} of {}", index + 1, whole);
}

constexpr const char* kSumOfInputs = "one of the inputs";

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
  if (settings_.inputs_are_runs || settings_.bases.size() > 1)
    return read_runs(paths, Side::kCurrent);
  is_sum_undecided_ = paths.size() > 1 && !settings_.bases.empty();
  read_merged(paths, Side::kCurrent);
  if (runs_.current.size() == 1) runs_.merged_inputs = paths.size();
}

void Inputs::read_recording(RecordedRun& recorded) {
  std::vector<Run>& runs = runs_.current;
  const size_t index = recordings_++;
  if (index == 1) runs.front().name = name_of_run(0, kRecordingName);
  const std::string name = index == 0 ? kRecordingName : name_of_run(index, kRecordingName);
  // If the read fails, what it has added is still rescued, and must not pass for a whole run.
  absl::Cleanup note_failure = [&] {
    runs.resize(index);
    if (index > 0) runs.push_back({name, {.failure = "was not recorded to its end"}});
  };

  profile_.metadata.command = settings_.recording->command_line();
  if (recorded.is_live()) {
    if (index > 0) end_run(index - 1);
    const auto read = [&] { recorded.stream([&](const LiveInput& live) { read_live(live); }); };
    if (!events_.read(Side::kCurrent, read)) throw NoSamples("the recording holds none");
    end_input(kRecordingName, Side::kCurrent);
    take_runs(name, Side::kCurrent);
  } else {
    read_merged(recorded.files(), Side::kCurrent, true);
  }
  std::move(note_failure).Cancel();
  runs.back().name = name;
  runs.back().outcome.failure = recorded.failure();
  // A program that was stopped had no chance to free its blocks.
  const RecordRequest& request = *settings_.recording;
  if (request.heap && (request.duration || !recorded.failure().empty()))
    profile_.metadata.add_comment(kInUseAtSnapshot);
}

void Inputs::read_baseline() {
  if (runs_.current.size() > 1) end_run(runs_.current.size() - 1);
  read_runs(settings_.bases, Side::kBaseline);
}

Runs Inputs::finish() {
  const std::vector<Run>& last_read = runs_.baseline.empty() ? runs_.current : runs_.baseline;
  if (last_read.size() > 1) end_run(last_read.size() - 1);
  if (is_sum_undecided_) {
    forget_runs(profile_);
    add_up_runs(runs_.current, 0, kSumOfInputs);
    runs_.merged_inputs = settings_.inputs.size();
  }
  events_.finish(diagnostics_);
  runs_.partly_user_only = events_.partly_user_only();
  weigh_heap_samples(profile_);
  if (runs_.current.size() == 1) note_summed_heaps(profile_, events_.heap_inputs(), diagnostics_);

  // The outputs keep the outcome, so that they can serve as the base of a later comparison.
  RunOutcome outcome;
  for (const Run& run : runs_.current) {
    outcome.include(run.outcome);
    if (runs_.current.size() > 1) profile_.metadata.runs.push_back(run.outcome);
  }
  if (outcome.lost_samples == 0) outcome.all_samples = 0;
  outcome.add_to(profile_.metadata);
  provenance_.add_to(profile_.metadata);
  return std::move(runs_);
}

void Inputs::read_runs(std::span<const std::string> paths, Side side) {
  for (const std::string& path : paths) read_merged({&path, 1}, side);
}

void Inputs::read_merged(std::span<const std::string> paths, Side side, bool recorded) {
  const auto name_of = [&](const std::string& path) -> std::string {
    if (recorded) return kRecordingName;
    return path == "-" ? "standard input" : path;
  };
  std::vector<Run>& runs = runs_.of(side);
  const size_t first = runs.size();
  if (first > 0) end_run(first - 1);
  bool are_apart = is_sum_undecided_ && side == Side::kCurrent;
  // One of many may well be empty: an idle rank's, or the last file of perf's --switch-output.
  size_t empty_inputs = 0;
  RunOutcome of_empty_inputs;
  bool has_costs = false;
  std::optional<MergedHeader> header;
  if (paths.size() > 1 && !recorded) header.emplace(profile_.metadata);
  for (const std::string& path : paths) {
    const std::string name = name_of(path);
    const size_t index = runs.size();
    bool has_cost = false;
    try {
      has_cost = events_.read(side, [&] { read_file(path, name, side); });
    } catch (const NoSamples& error) {
      if (++empty_inputs == paths.size()) throw;
      if (!recorded) diagnostics_.warn("{}", error.what());
    }
    has_costs = has_costs || has_cost;
    end_input(name, side);
    if (take_runs(name, side) > 1) {
      if (!are_apart && index > first + 1) {
        throw Error(
            "{}: it holds several runs, but the inputs before it were added up; give --runs", name);
      }
      if (index > first) end_run(index - 1);
      are_apart = true;
      is_sum_undecided_ = false;
    } else if (!has_cost) {
      of_empty_inputs.include(runs.back().outcome);
      runs.pop_back();
    } else if (are_apart) {
      end_run(index);
    }
    if (header) header->end_input();
  }
  if (header) header->finish();
  if (!has_costs) {
    throw Error("{}: no samples{}", paths.size() == 1 ? name_of(paths[0]) : "the inputs",
                settings_.selection.empty() && !settings_.span ? "" : " match the selection");
  }
  runs.back().outcome.include(of_empty_inputs);
  if (!are_apart && paths.size() > 1) add_up_runs(runs, first, kSumOfInputs);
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
  profile_.input_times = {};
  if (settings_.span) {
    const TimeRange wanted = settings_.span->within(recorded);
    selection.from = wanted.first;
    selection.to = wanted.last;
    profile_.input_times.wanted = wanted;
  }
  ProfileBuilder builder(profile_, side, selection, runs_.of(side).size());
  read_input(path, name, context_for(builder), progress_);
}

void Inputs::read_live(const LiveInput& live) {
  profile_.input_times = {};
  ProfileBuilder builder(profile_);
  binaries_.follow_recording(live.wait_for_end);
  const absl::Cleanup end_recording = [&] { binaries_.end_recording(); };
  read_input(live.input, context_for(builder));
}

void Inputs::end_input(const std::string& name, Side side) {
  const auto tells_inputs_apart = [](const OutputRequest& output) {
    return output.writer.needs.inputs;
  };
  if (side == Side::kBaseline || recordings_ > 1) return;
  if (std::ranges::any_of(settings_.outputs, tells_inputs_apart)) profile_.end_input(name);
}

/// An input leaves what it says of its runs in the metadata, from where it is taken before the next
/// is read.
size_t Inputs::take_runs(const std::string& name, Side side) {
  Metadata& metadata = profile_.metadata;
  const Provenance provenance = Provenance::take_from(metadata);
  if (side == Side::kCurrent) provenance_.include(provenance);
  std::erase_if(metadata.comments,
                [](const std::string& comment) { return comment.starts_with(kMeanOfRuns); });

  std::vector<RunOutcome> outcomes = std::exchange(metadata.runs, {});
  if (outcomes.empty()) outcomes.push_back(RunOutcome::take_from(metadata));
  for (size_t index = 0; index < outcomes.size(); ++index) {
    runs_.of(side).push_back(
        {outcomes.size() > 1 ? name_of_run(index, name) : name, outcomes[index]});
  }
  return outcomes.size();
}

void Inputs::end_run(size_t run) {
  mark_run(profile_, run, std::exchange(ended_labels_, profile_.labels.size()));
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
