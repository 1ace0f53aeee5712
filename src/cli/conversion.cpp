// The order of the passes. docs/architecture.md says why each stands where it does.
#include "cli/conversion.h"

#include <malloc.h>

#include <cstdio>

#include "base/escaping.h"
#include "base/read_files.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/named_files.h"
#include "cli/outputs.h"
#include "cli/overwriting.h"
#include "cli/totals.h"
#include "formats/pprof/pprof.h"
#include "passes/compare/align.h"
#include "passes/compare/paired_events.h"
#include "passes/estimate_stacks.h"
#include "passes/events.h"
#include "passes/findings.h"
#include "passes/merge_threads.h"
#include "passes/repair/repair.h"
#include "passes/repair/summary.h"
#include "passes/symbolize/cachegrind_program.h"
#include "passes/symbolize/kernel_addresses.h"
#include "passes/symbolize/settle.h"
#include "passes/symbolize/split_parts.h"
#include "passes/tables/drop_frames.h"
#include "passes/tables/module_notes.h"
#include "views/profiled_command.h"

namespace inlinegrind {

Verdict::Kind Conversion::run() {
  // What can fail at once does so before a long recording or read.
  check_for_overwriting(settings_);
  check_named_files(settings_);
  Outputs outputs(settings_.outputs, settings_.pages);
  Inputs inputs(settings_, diagnostics_);

  Progress progress(settings_.draws_progress() && !inputs.is_live(), inputs.size());
  read(inputs, progress);
  recount(drop_unsampled_events);
  if (!settings_.event.empty()) recount(keep_only_event, settings_.event);
  apply(show_event_with_cost, diagnostics_);
  const std::vector<std::string> totals = describe_totals(profile_, runs_);

  progress.begin("resolve");
  symbolize();
  review();
  progress.begin("transform");
  transform();
  if (settings_.strict && !diagnostics_.is_within(settings_.tolerance))
    throw Error("--strict: there were losses, so nothing is written");

  // Estimating stacks uses up a call graph's arcs, so the formats that can show those go first.
  write(outputs, progress);
  if (!outputs.all_written()) {
    apply(estimate_stacks, diagnostics_);
    write(outputs, progress);
  }
  const Verdict verdict = judge();
  RewriteWatch::check();
  outputs.commit();
  if (settings_.opened) opened_path_ = outputs.path_of(*settings_.opened);
  inputs.release();
  progress.hide();
  outputs.show_held();
  if (noise_ && (!settings_.quiet || !verdict.lines.empty())) say(printable(noise_->summary()));
  print_summary(totals, progress);
  outputs.print_default_names();
  for (const std::string& line : verdict.lines) say(line);
  return verdict.kind;
}

void Conversion::read(Inputs& inputs, Progress& progress) {
  const auto name_addresses = [this] {
    recount(drop_unsampled_events);
    symbolize();
    if (!settings_.shows_arguments) profile_.metadata = without_arguments(profile_);
  };
  const auto save = [this](const std::string& path) {
    Spellings spellings(profile_);
    Output output(path);
    write_pprof(context_in(NameStyle::kFull, spellings), output);
    output.close();
    output.commit();
  };
  runs_ = inputs.read({profile_, binaries_, pool_, diagnostics_, settings_.selection,
                       Side::kCurrent, settings_.repairs, settings_.wall, settings_.joins_workers},
                      progress.bytes_read(), name_addresses, save);
  // Debug sections, which make the peak, cannot use the heap that the readers have freed.
  ::malloc_trim(0);
}

void Conversion::symbolize() {
  apply(find_cachegrind_program, binaries_, pool_, settings_.names.inline_source, diagnostics_);
  Bindings bindings = bind_locations(profile_, binaries_, pool_, diagnostics_);
  const LocationId first_restored(profile_.locations.size());
  if (settings_.repairs) apply(repair_stacks, bindings, binaries_, pool_, diagnostics_);
  ResolvedAddresses resolved =
      resolve_addresses(profile_, std::move(bindings), settings_.names.inline_source, pool_);
  invariants_.expect_named();
  const KernelAddresses kernel_addresses(profile_);
  apply(settle_locations, std::move(resolved), binaries_, diagnostics_);
  apply(join_split_parts, binaries_);
  if (settings_.tells_findings()) note_repairs(profile_, first_restored, diagnostics_);
  apply([&](Profile& profile) { kernel_addresses.hide(profile, binaries_); });
  apply(note_build_times, binaries_);
}

void Conversion::review() {
  if (!settings_.shows_arguments) profile_.metadata = without_arguments(profile_);
  apply(drop_uninteresting_frames, diagnostics_);
  if (!settings_.names.inlines) apply(drop_inlined_frames);
  if (settings_.tells_findings() || settings_.strict)
    report_findings(profile_, binaries_, diagnostics_);
}

void Conversion::transform() {
  if (settings_.bases.empty()) {
    filter();
  } else {
    compare();
  }
  apply(map_sources, settings_.names);
}

void Conversion::compare() {
  recount(pair_events, settings_.fail_above.has_value(), diagnostics_);
  // A call graph's roots and recursive calls can be matched with stacks only once it has them too.
  if (profile_.shape() == Shape::kMixed || !runs_.partly_user_only.empty())
    apply(estimate_stacks, diagnostics_);
  if (!runs_.partly_user_only.empty()) recount(drop_kernel_cost, runs_.partly_user_only);
  apply(align_baseline, diagnostics_);
  const RunScale scale(profile_, runs_, settings_.normalize);
  filter();
  if (scale.has_several_runs()) apply(estimate_stacks, diagnostics_);
  // A weight that cannot be answered is an error only for what shows it.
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
      profile_.shape(), [&](NameStyle style) { return context_in(style, spellings); }, progress);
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
