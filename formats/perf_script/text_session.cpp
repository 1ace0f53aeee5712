#include "formats/perf_script/text_session.h"

#include "base/wording.h"
#include "formats/open_stream.h"
#include "formats/perf_script/side_band.h"
#include "formats/perf_script/switch_lines.h"

namespace inlinegrind {

TextSession::TextSession(const ReadContext& context, const std::string& input)
    : context_(context),
      profile_(context.profile),
      tasks_(profile_, context.binaries, context.diagnostics),
      locator_(profile_),
      printed_(context, tasks_, locator_),
      stream_(open_stream(context, input, false)),
      branch_counter_(profile_, context.binaries, locator_) {}

void TextSession::apply_side_band(const HeaderLine& line) {
  losses_.add_side_band(line.rest);
  if (context_.wall || context_.joins_workers) {
    if (const auto change = thread_change_in(line, labels_of(line))) stream_->follow(*change);
  }
  const std::optional<MappedCode> mapped = apply_side_band_line(line, tasks_);
  if (!mapped) return;
  const Placement& placement = mapped->placement;
  has_several_processes_ =
      has_several_processes_ || last_mapped_pid_.value_or(mapped->pid) != mapped->pid;
  last_mapped_pid_ = mapped->pid;
  last_mappers_.assign(placement.start, placement.start + placement.size, mapped->pid);
}

LabelsId TextSession::labels_of(const HeaderLine& header) {
  return profile_.labels.intern(
      {header.comm ? profile_.strings.intern(*header.comm) : StringId(), header.pid, header.tid});
}

bool TextSession::begin(const HeaderLine& header) {
  const bool same_thread =
      heading_.labels && labels_.tid == header.tid && labels_.pid == header.pid &&
      (labels_.thread ? header.comm == profile_.strings[labels_.thread] : !header.comm);
  if (!same_thread) {
    heading_.labels = labels_of(header);
    labels_ = profile_.labels[heading_.labels];
  }
  if ((deferred_cookie_ = header.deferred_cookie)) return true;
  heading_.time = header.time;
  heading_.period = header.period ? std::optional(to_cost(*header.period)) : std::nullopt;
  const std::string_view event = header.event.empty() ? "samples" : header.event;
  if (event != heading_.event_name) {
    heading_.event_name = event;
    heading_.event.reset();
  }
  if (context_.selection.empty() || context_.wall ||
      context_.selection.accepts({header.comm, header.pid, header.tid, header.cpu, header.time})) {
    return true;
  }
  const Charge charge{event_of(heading_), heading_.period.value_or(1)};
  filter_out({&charge, 1}, profile_);
  return false;
}

/// Without periods each sample weighs 1, whatever the event's own unit is.
SampledEvent TextSession::event_of(const Heading& heading) {
  const std::string& name = heading.event_name;
  SampledEvent& event = events_[name];
  if (event.period) return event;
  if (heading.period) return event = profile_.add_sampled_event(name, context_.side);
  event.period = profile_.add_event({.name = name, .unit = "count", .side = context_.side});
  event.count = profile_.add_event(
      {.name = EventList::count_name_for(name), .unit = "count", .side = context_.side});
  return event;
}

int32_t TextSession::process_of(const Labels& labels, std::span<const PrintedFrame> frames,
                                std::span<const PrintedBranch> branches) {
  if (labels.pid || !last_mapped_pid_) return labels.pid.value_or(-1);
  if (const auto pid = labels.tid ? tasks_.process_of(*labels.tid) : std::nullopt) return *pid;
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
  if (deferred_cookie_) return complete_deferred(*deferred_cookie_, frames);
  add_checked(samples_, repeats);
  if (frames.empty() || !printed_.is_cookie(frames.back().frame))
    return send(heading_, frames, branches, repeats);
  heading_.event = event_of(heading_);  // Events keep the order in which they first appear.
  deferred_[{labels_.tid, printed_.address_of(frames.back().frame)}].push_back(
      {heading_, {frames.begin(), frames.end()}, {branches.begin(), branches.end()}});
}

/// One such stack completes every sample that the thread took since it entered the kernel.
void TextSession::complete_deferred(uint64_t cookie, std::span<const PrintedFrame> user_frames) {
  const auto waiting = deferred_.extract({labels_.tid, cookie});
  if (!waiting) return;
  for (Deferred& sample : waiting.mapped()) {
    sample.frames.pop_back();
    sample.frames.insert(sample.frames.end(), user_frames.begin(), user_frames.end());
    send(sample.heading, sample.frames, sample.branches, 1);
  }
}

void TextSession::send(Heading& heading, std::span<const PrintedFrame> frames,
                       std::span<const PrintedBranch> branches, Cost repeats) {
  const AddressSpace& space =
      tasks_.space_of(process_of(profile_.labels[heading.labels], frames, branches), 0);
  branches_.clear();
  for (const PrintedBranch& branch : branches) {
    branches_.push_back({printed_.locate_address(space, branch.from, false),
                         printed_.locate_address(space, branch.to, false)});
  }
  const LocationId newest_target = branches_.empty() ? LocationId() : branches_.front().to;
  printed_.convert(frames, space, newest_target, locations_);
  if (locations_.empty() && newest_target) locations_.push_back(newest_target);

  if (!heading.event) heading.event = event_of(heading);
  const Cost period = heading.period.value_or(1);
  const Charge charge{*heading.event, multiply_checked(period, repeats), repeats};
  stream_->add({heading.labels, heading.time, locations_, {&charge, 1}});
  if (branches_.empty()) return;

  for (LocationId& location : locations_) location = printed_.without_names(location, space);
  const Cost weight = BranchCounter::weight_for(heading.event_name, period, branches_.size());
  branch_counter_.add(branches_, locations_, heading.labels, multiply_checked(repeats, weight));
}

void TextSession::finish(const std::string& input) {
  for (auto& [key, waiting] : deferred_) {
    for (Deferred& sample : waiting) send(sample.heading, sample.frames, sample.branches, 1);
  }
  stream_->finish();
  Diagnostics& diagnostics = context_.diagnostics;
  losses_.report(input, samples_, profile_.metadata, diagnostics);
  if (guessed_process_ > 0) {
    diagnostics.note(
        "{}: {} had no process id, and went to the process that had last mapped code at their "
        "addresses; perf script -F +pid prints it",
        input, count_of(guessed_process_, "sample"));
  }
  if (printed_.saw_truncation()) {
    diagnostics.explain(
        LossKind::kCutOff,
        fmt::format("{}: some stacks outgrew the bytes that perf copied; record with {}", input,
                    diagnostics.perf_option("--call-graph", "dwarf,65528")));
  }
  if (!deferred_.empty()) {
    diagnostics.explain(LossKind::kCutOff,
                        fmt::format("{}: some deferred user stacks never came", input));
  }
  branch_counter_.finish(context_.side, diagnostics, input);
}

}  // namespace inlinegrind
