// Shares are true only if all the time is there. So the processor time that the kernel charged is
// compared with what the samples stand for, and the difference is added under a mark of its own:
// [kernel] if perf was not allowed to sample there, and else [unsampled].
#include "formats/perf_data/records/note_replay.h"

#include <cmath>

#include "base/text/wording.h"

namespace inlinegrind {
namespace {

/// The number of samples that `cost` is worth, so that shares are true by either weight.
Charge worth_of(SampledEvent event, Cost cost, Cost period) {
  return {event, cost, cost / std::max<Cost>(period, 1)};
}

}  // namespace

void NoteReplay::apply(const Note& note, SampledEvent timer) {
  switch (note.kind) {
    case NoteKind::kStart:
      if (measures_waits()) stream_.expect_waits();
      return reach(note.time);
    case NoteKind::kProgress:
      return reach(note.time);
    case NoteKind::kDeepStack:
      if (deep_stack_.size() > kMostStackBytes) throw Error("its stack is larger than the limit");
      deep_stack_ += note.bytes;
      return;
    case NoteKind::kBlockedStack:
    case NoteKind::kQueuedStack:
      return unwind(note);
    case NoteKind::kBlocked:
    case NoteKind::kQueued:
    case NoteKind::kAsleep:
      return add_wait(note);
    case NoteKind::kUnsampled: {
      const Cost nanos = to_cost(note.first);
      add_checked(unsampled_, nanos);
      const Cost period = to_cost(stack_event_.fixed_period);
      return add_mark(kUnsampledName, tasks_.thread(note.pid, note.tid).labels,
                      {note.time, note.time}, worth_of(timer, nanos, period));
    }
    case NoteKind::kCharged:
      charged_ = {.first = note.first, .second = note.second};
      return;
    case NoteKind::kArguments:
      return tasks_.name_arguments(note.pid, note.bytes);
    case NoteKind::kFailure:
      return RunOutcome{.failure = std::string(note.bytes)}.add_to(profile_.metadata);
  }
}

void NoteReplay::reach(uint64_t time) {
  span_ = {std::min(span_.first, time), std::max(span_.last, time)};
  context_.profile.input_times.add(time);
  stream_.reach(time);
  // A builder that only surveys the input's times selects by nothing.
  if (context_.builder.selection().empty()) context_.builder.selects({.time = time});
}

void NoteReplay::complete_stack(SampleFields& sample) {
  if (deep_stack_.empty()) return;
  sample.stack = whole_stack_.assign(sample.stack).append(deep_stack_);
  deep_stack_.clear();
}

void NoteReplay::count_sample(const SampleFields& sample) {
  if (span_.empty()) return;
  if (samples_++ == 0) std::tie(only_pid_, only_tid_) = std::pair(sample.pid, sample.tid);
  if (only_pid_ != sample.pid) only_pid_.reset();
  if (only_tid_ != sample.tid) only_tid_.reset();
  add_checked(sampled_, to_cost(sample.period));
}

void NoteReplay::take_stack(int32_t tid, const SampleStacks::Stack& stack) {
  if (measures_waits()) threads_[tid].latest = stack.frames;
}

void NoteReplay::unwind(const Note& note) {
  stack_event_.user_registers = note.first;
  SampleFields sample(stack_event_, ByteCursor(note.bytes, recording_.swapped));
  complete_stack(sample);
  if (!context_.replay.wall) return;
  SampleStacks::Stack stack;
  stacks_.build(stack_event_, sample, kModeUser, stack);
  ThreadStacks& thread = threads_[note.tid];
  if (note.kind == NoteKind::kBlockedStack) thread.blocked = stack.frames;
  thread.latest = std::move(stack.frames);
}

void NoteReplay::add_wait(const Note& note) {
  has_waits_ = true;
  if (!context_.replay.wall) return;
  const ThreadStacks& thread = threads_[note.tid];
  const bool could_run = note.kind == NoteKind::kQueued;
  const TimedSample wait{.labels = tasks_.thread(note.pid, note.tid).labels,
                         .time = note.time,
                         .frames = could_run ? thread.latest : thread.blocked,
                         .duration = note.first};
  if (note.kind == NoteKind::kAsleep) return stream_.begin_wait(wait);
  stream_.add_wait(wait, could_run);
}

/// The cost is spread evenly over the span.
void NoteReplay::add_mark(std::string_view name, LabelsId labels, TimeRange span, Charge charge) {
  ProfileBuilder& builder = context_.builder;
  // The wall clock applies the selection itself.
  if (!builder.selects_all() && !context_.replay.wall) {
    const TimeRange kept{std::max(span.first, builder.selection().from.value_or(0)),
                         std::min(span.last, builder.selection().to.value_or(span.last))};
    const Labels& whose = profile_.labels[labels];
    double share = 0;
    if (!kept.empty() && builder.selects({profile_.strings[whose.thread], whose.pid.value_or(-1),
                                          whose.tid.value_or(-1), -1, kept.first})) {
      share = static_cast<double>(kept.last - kept.first + 1) /
              (static_cast<double>(span.last - span.first) + 1);
    }
    Charge left_out = charge;
    for (const auto part : {&Charge::period, &Charge::count}) {
      charge.*part =
          std::min<Cost>(charge.*part, std::llround(share * static_cast<double>(charge.*part)));
      left_out.*part -= charge.*part;
    }
    filter_out({&left_out, 1}, profile_);
    span = kept;
  }
  if (charge.period <= 0) return;
  const LocationId mark = profile_.named_location(name);
  stream_.add({labels, span.first, {&mark, 1}, {&charge, 1}, span.last - span.first});
}

LabelsId NoteReplay::labels_of_all_threads() {
  if (only_pid_ && only_tid_) return tasks_.thread(*only_pid_, *only_tid_).labels;
  Labels labels =
      only_pid_ ? profile_.labels[tasks_.thread(*only_pid_, *only_pid_).labels] : Labels();
  labels.thread = profile_.strings.intern("[any thread]");
  labels.tid.reset();
  return profile_.labels.intern(labels);
}

void NoteReplay::add_charged_time(SampledEvent timer, uint64_t lost_samples) {
  constexpr uint64_t kMostNanos = uint64_t{1} << 60;
  const auto user = static_cast<Cost>(std::min(charged_->first, kMostNanos));
  const auto system = static_cast<Cost>(std::min(charged_->second, kMostNanos));
  const bool is_user_only = recording_.events[0].user_only;
  // Each thread ends with a part of a period that no sample stands for, and that is no loss.
  const auto is_notable = [&](Cost nanos) {
    constexpr Cost kLeastNanos = 5'000'000;
    return nanos > std::max(kLeastNanos, (user + system) / 50);
  };
  const Cost period = sampled_ / static_cast<Cost>(samples_);
  Cost rest = 0;
  if (profile_.events()[timer.period].unit == "nanoseconds") {
    // Lost samples are reported as such, and a comparison makes up for them by itself.
    const double explained = static_cast<double>(sampled_) + static_cast<double>(unsampled_) +
                             static_cast<double>(lost_samples) * static_cast<double>(period);
    rest = std::llround(std::max(static_cast<double>(user + system) - explained, 0.0));
    // The kernel knows the sum exactly, but splits it by its timer ticks.
    if (is_user_only && is_notable(rest)) in_kernel_ = rest > 2 * system ? system : rest;
    rest -= in_kernel_;
  } else if (is_user_only && is_notable(system) && user > 0) {
    // Cycles pass at the same rate in the kernel.
    const double cycles =
        static_cast<double>(sampled_) * static_cast<double>(system) / static_cast<double>(user);
    in_kernel_ = std::llround(std::min(cycles, static_cast<double>(kMostNanos)));
  }
  if (in_kernel_ > 0)
    add_mark(kKernelTimeName, labels_of_all_threads(), span_, worth_of(timer, in_kernel_, period));
  if (!is_notable(rest)) return;
  unsampled_ += rest;
  add_mark(kUnsampledName, labels_of_all_threads(), span_, worth_of(timer, rest, period));
}

void NoteReplay::finish(SampledEvent timer, uint64_t lost_samples) {
  // The elapsed time of each thread is whole without this.
  if (context_.replay.wall) return;
  if (charged_ && samples_ > 0) add_charged_time(timer, lost_samples);
  Cost all = sampled_;
  add_checked(all, unsampled_);
  add_checked(all, in_kernel_);
  constexpr Cost kNotedShare = 10;
  if (in_kernel_ > all / kNotedShare) {
    context_.diagnostics.note(
        "{} of the time was in the kernel, where perf may not sample, and is under {}; --recorder "
        "builtin charges it to the calling code",
        percent(in_kernel_, all), kKernelTimeName);
  }
  if (unsampled_ > all / kNotedShare && samples_ > 0) {
    context_.diagnostics.note(
        "{} of the time is in no sample, as that of very short or privileged processes, and is "
        "under {}",
        percent(unsampled_, all), kUnsampledName);
  }
}

}  // namespace inlinegrind
