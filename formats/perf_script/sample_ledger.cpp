#include "formats/perf_script/sample_ledger.h"

#include "formats/perf_script/side_band.h"

namespace inlinegrind {

SampleLedger::SampleLedger(const ReadContext& context)
    : context_(context),
      profile_(context.profile),
      tasks_(profile_, context.binaries, context.diagnostics),
      locator_(profile_),
      printed_(context, tasks_, locator_),
      stacks_(profile_),
      branch_counter_(profile_, context.binaries, locator_) {}

void SampleLedger::apply_side_band(const HeaderLine& line) {
  if (const auto pid = apply_side_band_line(line, tasks_)) last_mapped_pid_ = pid;
}

bool SampleLedger::begin(const HeaderLine& header) {
  period_ = to_cost(header.period.value_or(1));
  const std::string_view event = header.event.empty() ? "samples" : header.event;
  if (event != event_name_) {
    event_name_ = event;
    event_.reset();
  }
  const bool same_thread =
      labels_id_ && labels_.tid == header.tid && labels_.pid == header.pid &&
      (labels_.thread ? header.comm == profile_.strings[labels_.thread] : !header.comm);
  if (!same_thread) {
    labels_ = {header.comm ? profile_.strings.intern(*header.comm) : StringId(), header.pid,
               header.tid};
    labels_id_ = profile_.labels.intern(labels_);
  }
  return context_.selection.empty() ||
         context_.selection.accepts({header.comm, header.pid, header.tid, header.cpu, header.time});
}

const AddressSpace& SampleLedger::address_space() {
  std::optional<int32_t> pid = labels_.pid;
  if (!pid && last_mapped_pid_ && labels_.tid) pid = tasks_.process_of(*labels_.tid);
  return tasks_.space_of(pid.value_or(last_mapped_pid_.value_or(-1)), 0);
}

void SampleLedger::add(std::span<const PrintedFrame> frames,
                       std::span<const PrintedBranch> branches, Cost repeats) {
  const AddressSpace& space = address_space();
  branches_.clear();
  for (const PrintedBranch& branch : branches) {
    branches_.push_back({printed_.locate_address(space, branch.from, false),
                         printed_.locate_address(space, branch.to, false)});
  }
  const LocationId newest_target = branches_.empty() ? LocationId() : branches_.front().to;
  printed_.convert(frames, space, newest_target, locations_);
  if (locations_.empty() && newest_target) locations_.push_back(newest_target);

  if (!event_) event_ = profile_.add_sampled_event(event_name_);
  const SampleId sample = profile_.add_sample({stacks_.intern(locations_), labels_id_});
  profile_.add_cost(sample, event_->period, multiply_checked(period_, repeats));
  profile_.add_cost(sample, event_->count, repeats);
  if (branches_.empty()) return;

  for (LocationId& location : locations_) location = printed_.without_names(location, space);
  const Cost weight = BranchCounter::weight_for(event_name_, period_, branches_.size());
  branch_counter_.add(branches_, locations_, labels_id_, multiply_checked(repeats, weight));
}

void SampleLedger::finish(const std::string& input) {
  if (printed_.saw_truncation()) {
    context_.diagnostics.note(
        "{}: some stacks outgrew the bytes that perf copied; record with a larger --call-graph "
        "dwarf,SIZE",
        input);
  }
  branch_counter_.finish(context_.diagnostics, input);
}

}  // namespace inlinegrind
