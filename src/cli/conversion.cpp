// The order of the passes. docs/architecture.md says why each stands where it does.
#include "cli/conversion.h"

#include <unistd.h>

#include <cstdio>

#include "base/escaping.h"
#include "base/read_files.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/outputs.h"
#include "cli/overwriting.h"
#include "passes/compare.h"
#include "passes/estimate_stacks.h"
#include "passes/events.h"
#include "passes/findings.h"
#include "passes/symbolize/settle.h"
#include "passes/tables/drop_frames.h"

namespace inlinegrind {

void Conversion::run() {
  // What can fail at once does so before a long recording or read.
  check_for_overwriting(settings_);
  check_named_files(settings_);
  Outputs outputs(settings_.outputs, settings_.pages);
  Inputs inputs(settings_, diagnostics_);

  Progress progress(!settings_.quiet && ::isatty(STDERR_FILENO) != 0, inputs.size());
  inputs.read({profile_, binaries_, pool_, diagnostics_, settings_.selection, Side::kCurrent,
               settings_.repairs},
              progress.bytes_read());
  recount(drop_unsampled_events);
  if (!settings_.event.empty()) recount(keep_only_event, settings_.event);
  const std::vector<std::string> totals = describe_totals(profile_);

  progress.begin("resolve");
  symbolize();
  progress.begin("transform");
  transform();
  if (settings_.strict && !diagnostics_.is_within(settings_.tolerance))
    throw Error("--strict: there were losses, so nothing is written");

  // Estimating stacks uses up a call graph's arcs, so the formats that can show those go first.
  const WriteContext context{profile_,     binaries_,       pool_,
                             diagnostics_, settings_.names, settings_.weight};
  outputs.write_those_ready(context, progress);
  if (!outputs.all_written()) apply(estimate_stacks, diagnostics_);
  outputs.write_those_ready(context, progress);
  RewriteWatch::check();
  outputs.commit();
  if (settings_.opened) opened_path_ = outputs.path_of(*settings_.opened);
  inputs.release();
  progress.hide();
  outputs.show_held();
  print_summary(totals, progress);
  outputs.print_default_names();
}

void Conversion::symbolize() {
  Bindings bindings = bind_locations(profile_, binaries_, pool_, diagnostics_);
  ResolvedAddresses resolved =
      resolve_addresses(profile_, std::move(bindings), settings_.names.inline_source, pool_);
  invariants_.expect_named();
  apply(settle_locations, std::move(resolved), binaries_, diagnostics_);
  apply(drop_uninteresting_frames, diagnostics_);
  if (!settings_.names.inlines) apply(drop_inlined_frames);
  if (!settings_.quiet || settings_.strict) report_findings(profile_, binaries_, diagnostics_);
}

void Conversion::transform() {
  if (!settings_.base.empty()) recount(align_baseline, settings_.normalize);
  invariants_.expect_one_shape();
  if (!settings_.filter.empty() || profile_.shape() == Shape::kMixed)
    apply(estimate_stacks, diagnostics_);
  if (!settings_.filter.empty()) recount(filter_stacks, settings_.filter, diagnostics_);
  apply(apply_spellings, settings_.names);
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
