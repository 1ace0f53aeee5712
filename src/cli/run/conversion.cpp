// The order of the passes. docs/architecture.md says why each stands where it does.
#include "cli/run/conversion.h"

#include <fmt/ranges.h>
#include <malloc.h>

#include <cstdio>

#include "base/io/read_files.h"
#include "base/process/terminal.h"
#include "base/text/wording.h"
#include "cli/run/file_checks.h"
#include "formats/common/module_notes.h"
#include "formats/pprof/pprof.h"
#include "model/profile.h"
#include "model/units.h"
#include "passes/compare/align.h"
#include "passes/compare/paired_events.h"
#include "passes/compare/runs.h"
#include "passes/estimate_stacks.h"
#include "passes/events/events.h"
#include "passes/filters/drop_frames.h"
#include "passes/heap/allocator_frames.h"
#include "passes/losses.h"
#include "passes/merge.h"
#include "passes/repair/described_calls.h"
#include "passes/repair/repair.h"
#include "passes/symbolize/assign_frames.h"
#include "passes/symbolize/graph_inlines.h"
#include "passes/symbolize/kernel_addresses.h"
#include "passes/symbolize/split_parts.h"
#include "views/profiled_command.h"

namespace inlinegrind {
namespace {

/// A line for each event: "cycles: 1,200 samples, 4,800,000 in all".
std::vector<std::string> describe_totals(const Profile& profile, const Runs& runs) {
  const size_t base_runs = runs.baseline.size();
  const auto current_runs = static_cast<Cost>(runs.current.size());
  std::vector<std::string> lines;
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    if (event.is_baseline() || profile.events().counted_by(id)) continue;
    const EventId count = profile.events().own_count_of(id);
    const bool is_count = event.unit.empty() || event.unit == "count";
    std::vector<std::string> figures;
    if (count) figures.push_back(count_of(static_cast<uint64_t>(profile.total(count)), "sample"));
    if (!count || !is_count || profile.total(count) != profile.total(id)) {
      figures.push_back(fmt::format("{}{} in all", with_commas(profile.total(id)),
                                    is_count ? "" : " " + event.unit));
    }
    std::string line = fmt::format("{}: {}", event.name, fmt::join(figures, ", "));
    if (current_runs > 1) {
      line += fmt::format(", or {} in the mean of {} runs",
                          with_commas(profile.total(id) / current_runs), current_runs);
    }
    if (const EventId baseline = profile.events().baseline_of(id)) {
      const std::string& unit = profile.events()[baseline].unit;
      line +=
          fmt::format(", against {}{} in {}",
                      with_commas(profile.total(baseline) / static_cast<Cost>(base_runs)),
                      units_per(unit, event.unit) != 1 && is_measured(unit) ? " " + unit : "",
                      base_runs == 1 ? "the base" : fmt::format("the mean of {} bases", base_runs));
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

Verdict::Kind Conversion::run() {
  // What can fail at once does so before a long recording or read.
  check_for_overwriting(settings_);
  check_named_files(settings_);
  Outputs outputs(settings_.outputs, settings_.pages);
  if (settings_.recording) Inputs::try_baseline(settings_);

  Progress progress(settings_.draws_progress() && !settings_.recording,
                    total_size(settings_.inputs));
  read(progress);
  recount(drop_unsampled_events);
  if (!settings_.event.empty()) recount(keep_only_event, settings_.event);
  apply(show_event_with_cost, diagnostics_);
  const std::vector<std::string> totals = describe_totals(profile_, runs_);

  progress.begin("resolve");
  symbolize(binaries_);
  review();
  progress.begin("transform");
  transform();
  if (settings_.strict && !diagnostics_.is_within(settings_.tolerance))
    throw Error("--strict: there were losses, so nothing is written");

  // Averaging replaces the runs, and estimating stacks replaces a call graph's exact arcs. So the
  // formats that can hold those are written first, and the others afterwards.
  // One that shows both arcs and stacks gets a copy of the arcs.
  write(outputs, progress);
  if (!outputs.all_written() && !profile_.metadata.runs.empty()) {
    recount(average_runs, runs_);
    diagnostics_.note("outputs show the mean of the {} runs; only pprof and XML keep them apart",
                      runs_.current.size());
    write(outputs, progress);
  }
  if (!outputs.all_written()) {
    Diagnostics unsaid;
    apply(estimate_stacks, outputs.keep_arcs(profile_) ? unsaid : diagnostics_);
    write(outputs, progress);
  }
  const Verdict verdict = judge();
  RewriteWatch::check();
  outputs.commit();
  if (settings_.opened) opened_path_ = outputs.path_of(*settings_.opened);
  discard_recording();
  progress.hide();
  outputs.show_held();
  if (noise_ && (!settings_.quiet || !verdict.lines.empty())) say(printable(noise_->summary()));
  print_summary(totals, progress);
  outputs.print_default_names();
  for (const std::string& line : verdict.lines) say(line);
  return verdict.kind;
}

void Conversion::read(Progress& progress) {
  Inputs inputs(settings_, profile_, binaries_, pool_, diagnostics_);
  inputs.count_bytes_in(progress.bytes_read());
  if (settings_.recording) {
    record(inputs);
  } else {
    inputs.read_named_files();
  }
  inputs.read_baseline();
  runs_ = inputs.finish();
  // Peak memory comes later, from debug sections. Those are mapped apart from the heap, so what the
  // readers have freed is given back to the system first.
  ::malloc_trim(0);
}

void Conversion::record(Inputs& inputs) {
  const RecordRequest& request = *settings_.recording;
  const auto is_on_stdout = [](const OutputRequest& output) {
    return is_standard_output(output.path);
  };
  // A streamed recording is not stored, so what a mistyped option left out would be lost for good.
  const bool reads_everything =
      settings_.selection.empty() && !settings_.span && settings_.use_binaries;
  const RecorderSetup setup{
      .may_stream = reads_everything,
      .keeps_stdout_clean = std::ranges::any_of(settings_.outputs, is_on_stdout),
      .shows_status = settings_.draws_progress()};
  recorder_.emplace(request, setup, diagnostics_);
  rescuer_.emplace(pool_, steps_of_rescue(inputs));
  for (size_t done = 0; done < request.runs;) {
    pool_.catch_up();  // It would take time from the next run.
    const std::unique_ptr<RecordedRun> run = recorder_->start_run();
    read_run(*run, inputs);
    if (++done < request.runs && run->is_last()) {
      diagnostics_.caution("only {} of the {} runs were made", done, request.runs);
      break;
    }
  }
  if (!request.keep.empty()) cache_binaries(profile_, !reads_everything);
}

/// A live recording exists only in this process's memory. From here until the outputs are safe, any
/// failure saves it as a pprof file.
void Conversion::read_run(RecordedRun& run, Inputs& inputs) {
  const bool is_first = profile_.samples().empty();
  try {
    rescuer_->guard(run, [&] { inputs.read_recording(run); });
  } catch (const NoSamples&) {
    if (is_first) discard_recording();
    const std::string& failure = run.failure();
    if (settings_.fail_above && !failure.empty())
      throw EarlyVerdict(verdict_on_failure({kRecordingName, {.failure = failure}}));
    const RecordRequest& request = *settings_.recording;
    if (request.heap) {
      throw Error(
          "no samples: {} was not seen to allocate; --heap follows one dynamically linked process, "
          "and needs it to call malloc or new",
          request.program());
    }
    if (request.attaches())
      throw Error("no samples: {} hardly ran; --wall shows where it waits", request.program());
    throw Error(
        "no samples: {} {} before one was taken; let it run longer, or count exactly with "
        "--recorder valgrind",
        request.program(), failure.empty() ? "ended" : failure);
  } catch (...) {
    if (run.is_live()) rescuer_->keep();
    throw;
  }
  if (run.is_live()) rescuer_->keep();
}

/// These run only in forked copies of this process, in which `inputs` still exists.
Rescuer::Steps Conversion::steps_of_rescue(Inputs& inputs) {
  const auto prepare = [this, &inputs](bool resolves) {
    if (profile_.samples().empty()) return false;
    inputs.finish();
    recount(drop_unsampled_events);
    BinaryStore none(false, {}, pool_, diagnostics_);
    symbolize(resolves ? binaries_ : none);
    return true;
  };
  const auto save = [this](const std::string& path) {
    Spellings spellings(profile_);
    Output output(path);
    write_pprof(context_in(NameStyle::kFull, spellings), output);
    output.close();
    output.commit();
  };
  const std::filesystem::path& directory = recorder_->storage().directory();
  return {prepare, save, {directory / "recording.pb.gz", directory.filename().string() + ".pb.gz"}};
}

void Conversion::discard_recording() {
  if (rescuer_) rescuer_->dismiss();
  if (recorder_) recorder_->storage().discard();
}

void Conversion::symbolize(BinaryStore& binaries) {
  apply(find_cachegrind_program, binaries, pool_, settings_.names.inline_source, diagnostics_);
  Bindings bindings = bind_locations(profile_, binaries, pool_, diagnostics_);
  const LocationId first_restored(profile_.locations.size());
  if (settings_.replay.repairs && binaries.enabled()) {
    apply(repair_stacks, bindings, binaries, pool_, diagnostics_);
    apply(repair_from_described_calls, bindings);
  }
  ResolvedAddresses resolved =
      resolve_addresses(profile_, std::move(bindings), settings_.names.inline_source, pool_);
  invariants_.expect_named();
  const KernelAddresses kernel_addresses(profile_);
  apply(assign_frames, std::move(resolved), binaries, diagnostics_);
  apply(join_split_parts, binaries);
  apply(fold_allocator_frames);
  if (settings_.reports_losses()) note_repairs(profile_, first_restored, diagnostics_);
  apply([&](Profile& profile) { kernel_addresses.hide(profile, binaries); });
  apply(note_build_times, binaries);
  if (!settings_.shows_arguments) profile_.metadata = without_arguments(profile_);
}

void Conversion::review() {
  apply(drop_uninteresting_frames, diagnostics_);
  if (!settings_.names.inlines) apply(drop_inlined_frames);
  if (settings_.reports_losses() || settings_.strict)
    report_losses(profile_, binaries_, diagnostics_);
}

void Conversion::transform() {
  if (settings_.bases.empty()) {
    filter();
    if (runs_.current.size() > 1) apply(estimate_stacks, diagnostics_);
  } else {
    compare();
  }
  apply(map_sources, settings_.names);
}

void Conversion::compare() {
  recount(pair_events, settings_.fail_above.has_value(), diagnostics_);
  // A call graph is matched with the other side's stacks, or loses its kernel samples, as stacks.
  if (profile_.shape() == Shape::kMixed || !runs_.partly_user_only.empty())
    apply(estimate_stacks, diagnostics_);
  if (!runs_.partly_user_only.empty()) recount(drop_kernel_cost, runs_.partly_user_only);
  apply(align_baseline, diagnostics_);
  const RunScale scale(profile_, runs_, settings_.normalize);
  filter();
  if (scale.has_several_runs()) apply(estimate_stacks, diagnostics_);
  // --weight samples is an error if nothing counted samples, but only for an output that uses it.
  const bool has_counts =
      static_cast<bool>(profile_.events().sample_count_of(profile_.default_event()));
  noise_.emplace(profile_, Measure(profile_, has_counts ? settings_.weight : Weight::kPeriod),
                 scale);
  recount([&](Profile& profile) { scale.apply(profile); });
}

void Conversion::filter() {
  invariants_.expect_one_shape();
  if (!settings_.filter.empty() || profile_.shape() == Shape::kMixed)
    apply(estimate_stacks, diagnostics_);
  if (!settings_.filter.empty()) recount(filter_stacks, settings_.filter, diagnostics_);
  if (settings_.merges_threads) apply(merge_threads);
}

void Conversion::write(Outputs& outputs, Progress& progress) {
  Spellings spellings(profile_);
  outputs.write_those_ready(
      profile_, [&](NameStyle style) { return context_in(style, spellings); }, progress);
  spellings.apply(profile_, NameStyle::kFull);
}

WriteContext Conversion::context_in(NameStyle style, Spellings& spellings) {
  spellings.apply(profile_, style);
  return {.profile = profile_,
          .binaries = binaries_,
          .pool = pool_,
          .diagnostics = diagnostics_,
          .names = settings_.names,
          .style = style,
          .spellings = spellings,
          .weight = settings_.weight,
          .noise = noise_ ? &*noise_ : nullptr,
          .own_directories = settings_.filter.own_directories};
}

Verdict Conversion::judge() {
  if (!settings_.fail_above || !noise_) return {};
  apply(estimate_stacks, diagnostics_);
  Spellings(profile_).apply(profile_, settings_.style_in_messages);
  return judge_growth(profile_, {profile_, settings_.weight}, *noise_, *settings_.fail_above,
                      settings_.style_in_messages);
}

Conversion::Conversion(const Settings& settings, Diagnostics& diagnostics)
    : settings_(settings),
      diagnostics_(diagnostics),
      pool_(settings.jobs),
      binaries_(settings.use_binaries, settings.search, pool_, diagnostics) {}

void Conversion::check([[maybe_unused]] InvariantCheck::Totals totals) {
#ifdef INLINEGRIND_CHECKED
  invariants_.after_pass(profile_, totals);
#endif
}

void Conversion::print_summary(const std::vector<std::string>& totals,
                               const Progress& progress) const {
  if (!settings_.quiet) {
    for (const std::string& total : totals) say(printable(total));
    print_diagnostics(diagnostics_);
  }
  if (settings_.timings) std::fputs(progress.timings().c_str(), stderr);
}

}  // namespace inlinegrind
