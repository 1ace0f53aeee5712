#include "formats/perf_script/text_session.h"

#include "base/wording.h"
#include "formats/perf_script/side_band.h"

namespace inlinegrind {

TextSession::TextSession(const ReadContext& context)
    : context_(context),
      profile_(context.profile),
      tasks_(profile_, context.binaries, context.diagnostics),
      locator_(profile_),
      printed_(context, tasks_, locator_),
      stream_(open_sample_stream(profile_)),
      branch_counter_(profile_, context.binaries, locator_) {}

void TextSession::apply_side_band(const HeaderLine& line) {
  const std::optional<MappedCode> mapped = apply_side_band_line(line, tasks_);
  if (!mapped) return;
  const Placement& placement = mapped->placement;
  has_several_processes_ =
      has_several_processes_ || last_mapped_pid_.value_or(mapped->pid) != mapped->pid;
  last_mapped_pid_ = mapped->pid;
  last_mappers_.assign(placement.start, placement.start + placement.size, mapped->pid);
}

bool TextSession::begin(const HeaderLine& header) {
  time_ = header.time;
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

int32_t TextSession::process_of(std::span<const PrintedFrame> frames,
                                std::span<const PrintedBranch> branches) {
  if (labels_.pid || !last_mapped_pid_) return labels_.pid.value_or(-1);
  if (const auto pid = labels_.tid ? tasks_.process_of(*labels_.tid) : std::nullopt) return *pid;
  if (!has_several_processes_) return *last_mapped_pid_;

  ++guessed_process_;
  for (const PrintedBranch& branch : branches) {
    if (const int32_t* pid = last_mappers_.find(RuntimeAddress(branch.to))) return *pid;
  }
  for (const PrintedFrame& frame : frames) {
    if (const int32_t* pid = last_mappers_.find(RuntimeAddress(printed_.address_of(frame.frame))))
      return *pid;
  }
  return *last_mapped_pid_;
}

void TextSession::add(std::span<const PrintedFrame> frames, std::span<const PrintedBranch> branches,
                      Cost repeats) {
  const AddressSpace& space = tasks_.space_of(process_of(frames, branches), 0);
  branches_.clear();
  for (const PrintedBranch& branch : branches) {
    branches_.push_back({printed_.locate_address(space, branch.from, false),
                         printed_.locate_address(space, branch.to, false)});
  }
  const LocationId newest_target = branches_.empty() ? LocationId() : branches_.front().to;
  printed_.convert(frames, space, newest_target, locations_);
  if (locations_.empty() && newest_target) locations_.push_back(newest_target);

  if (!event_) event_ = profile_.add_sampled_event(event_name_, context_.side);
  const Charge charge{*event_, multiply_checked(period_, repeats), repeats};
  stream_->add({labels_id_, time_, locations_, {&charge, 1}});
  if (branches_.empty()) return;

  for (LocationId& location : locations_) location = printed_.without_names(location, space);
  const Cost weight = BranchCounter::weight_for(event_name_, period_, branches_.size());
  branch_counter_.add(branches_, locations_, labels_id_, multiply_checked(repeats, weight));
}

void TextSession::finish(const std::string& input) {
  stream_->finish();
  if (guessed_process_ > 0) {
    context_.diagnostics.note(
        "{}: {} had no process id, and went to the process that had last mapped code at their "
        "addresses; perf script -F +pid prints it",
        input, count_of(guessed_process_, "sample"));
  }
  if (printed_.saw_truncation()) {
    context_.diagnostics.note(
        "{}: some stacks outgrew the bytes that perf copied; record with a larger --call-graph "
        "dwarf,SIZE",
        input);
  }
  branch_counter_.finish(context_.side, context_.diagnostics, input);
}

}  // namespace inlinegrind
