// Only a thread that could run is stopped for a sample. One that has not run since it was seen
// blocked costs a single read of /proc. Under --wall, a new wait gets its stack without a stop if
// the same chain of calls has blocked before.
#include "record/builtin/sampled_thread.h"

#include <sys/ptrace.h>

#include "base/text/text.h"

namespace inlinegrind {

SampledThread::SampledThread(Sampling& sampling, ThreadMoment at, const TaskStat& stat,
                             std::shared_ptr<ProcessImage> image, bool was_running)
    : sampling_(sampling),
      pid_(at.pid),
      tid_(at.tid),
      name_(stat.name),
      image_(std::move(image)),
      account_(at.time, SchedulerTimes::parse(times_file_.read()).value_or(SchedulerTimes()),
               stat.own.system),
      may_have_waited_long_(was_running) {}

void SampledThread::interrupt(Purpose purpose) {
  if (purpose_ == Purpose::kNone && trace(PTRACE_INTERRUPT, tid_)) {
    purpose_ = purpose;
    account_.mark_interrupted();
  }
}

void SampledThread::look() {
  const std::optional<SchedulerTimes> times = SchedulerTimes::parse(times_file_.read());
  if (!times) return;
  const ThreadMoment at = now();
  const SchedulerTimes before = account_.times();
  account_.advance(at.time, *times);
  if (*times == before && is_blocked_) return account_.mark_blocked();
  // Stopping a thread again before it has had a CPU could keep it from ever running.
  if (times->turns == turns_at_stop_ || (*times == before && purpose_ != Purpose::kNone)) return;

  const std::optional<TaskStat> stat = TaskStat::parse(stat_file_.read());
  if (!stat || stat->has_ended()) return;
  if (stat->name != name_) sampling_.records.comm(at, name_ = stat->name, false);
  account_.count_system_time(stat->own.system);
  leave_wait(at, times->turns - before.turns);
  if (stat->state == 'R') {
    image_->check_mappings(at);
    interrupt(Purpose::kRunning);
  } else if (!sampling_.wall) {
    is_blocked_ = true;
  } else if (stat->state != 't' || is_group_stopped_) {  // Else a stop is about to be handled.
    look_at_wait(at);
  }
  may_have_waited_long_ = false;
}

void SampledThread::look_at_wait(ThreadMoment at) {
  const std::string_view text = call_file_.read();
  const bool is_hidden = text.empty();
  const std::optional<BlockedCall> blocked = BlockedCall::parse(text);
  if (!blocked && !is_hidden) return;  // It has woken.
  if (blocked) {
    const ProcessImage::Peek peek = image_->peek(at, *blocked);
    // A restarted call begins its timeout again, which matters little if it has only just begun.
    if (!peek.is_known && !is_group_stopped_ &&
        (!may_have_waited_long_ || is_safe_to_stop(in_64_bit_terms(blocked->call, *image_))))
      interrupt(Purpose::kBlocked);
    // The stop may be a long time coming, as from a wait for a disk. Until then this copy serves.
    if (!peek.is_known && purpose_ == Purpose::kNone &&
        SchedulerTimes::parse(times_file_.read()) != account_.times())
      return;
    write_blocked_stack(at, peek.snapshot, peek.is_known ? peek.signature : 0);
  }
  is_blocked_ = true;
  account_.mark_blocked();
  write_wait(NoteKind::kQueued, at, account_.take_queued());
}

void SampledThread::write_blocked_stack(ThreadMoment at, const Snapshot& snapshot,
                                        uint64_t signature) {
  if (std::exchange(blocked_signature_, signature) != signature || signature == 0)
    sampling_.records.stack(NoteKind::kBlockedStack, at, snapshot);
}

void SampledThread::write_wait(NoteKind kind, ThreadMoment at, uint64_t nanos) {
  if (sampling_.wall && nanos > 0)
    sampling_.records.note({kind, at.time - nanos, pid_, tid_, nanos});
}

void SampledThread::write_unsampled(ThreadMoment at, uint64_t nanos) {
  if (nanos > 0) sampling_.records.note({NoteKind::kUnsampled, at.time, pid_, tid_, nanos});
}

void SampledThread::leave_wait(ThreadMoment at, uint64_t turns_since) {
  if (!std::exchange(is_blocked_, false)) return;
  // If it has had one turn since, it was queued only where it woke.
  const uint64_t queued = turns_since == 1 ? account_.take_queued() : 0;
  write_wait(NoteKind::kBlocked, {pid_, tid_, at.time - queued}, account_.take_blocked());
  write_wait(NoteKind::kQueued, at, queued);
}

void SampledThread::sample_running(ThreadMoment at, const StoppedRegisters& registers) {
  if (!registers.is_in_call() || account_.grants_call()) {
    // One sample cannot speak for a long time in which the sampler missed the thread.
    const uint64_t nanos = account_.take_running();
    const uint64_t most = std::max(20 * sampling_.interval, 50 * kMillisecond);
    write_unsampled(at, nanos - std::min(nanos, most));
    const Snapshot snapshot = image_->copy(at, registers);
    sampling_.records.sample(at, std::min(nanos, most), snapshot);
    sampling_.stack_bytes.add(snapshot.stack.size());
    ++sampling_.samples;
  } else if (sampling_.wall) {
    sampling_.records.stack(NoteKind::kQueuedStack, at, image_->copy(at, registers));
  }
  blocked_signature_ = 0;
}

bool SampledThread::has_handler_for(int signal) {
  return (parse_hex(field_in(status_file_.read(), "SigCgt")).value_or(0) >> (signal - 1) & 1) != 0;
}

/// Each stop is a voluntary switch too.
bool SampledThread::has_blocked_by_itself() {
  const uint64_t switches =
      parse_number<uint64_t>(field_in(status_file_.read(), "voluntary_ctxt_switches")).value_or(0);
  return switches - std::exchange(switches_at_stop_, switches) > 1;
}

/// A traced thread is woken even by the signals that it ignores, so those are undone too.
void SampledThread::undo_interruption(Stop stop, int signal, const StoppedRegisters& registers) {
  if (stop == Stop::kEvent) return;
  if (!remainder_) {
    restart_failed_call(tid_, registers);
    remainder_ = CallRemainder::begin(tid_, registers, *image_);
  } else if (stop == Stop::kCall && remainder_->step(registers)) {
    remainder_.reset();
  }
  // From a stop at the entry to a call, the thread goes into that call whatever its registers say.
  if (!remainder_ || (stop == Stop::kCall && registers.result() == -ENOSYS)) return;
  if (abandons_call_ || (stop == Stop::kSignal && has_handler_for(signal))) {
    remainder_->end();
    remainder_.reset();
  }
}

bool SampledThread::handle(Stop stop, int signal) {
  const Purpose purpose = std::exchange(purpose_, Purpose::kNone);
  const std::optional<StoppedRegisters> actual = StoppedRegisters::of(tid_);
  if (!actual) return false;  // It was killed.
  const StoppedRegisters registers = remainder_ ? remainder_->registers() : *actual;
  const SchedulerTimes before = account_.times();
  const SchedulerTimes times = SchedulerTimes::parse(times_file_.read()).value_or(before);
  const ThreadMoment at = now();
  account_.advance(at.time, times);
  account_.count_stop();
  turns_at_stop_ = times.turns;

  const bool was_blocked = is_blocked_;
  if (purpose == Purpose::kBlocked && was_blocked && times.turns == before.turns + 1) {
    const Snapshot snapshot = image_->copy(at, registers);
    write_blocked_stack(at, snapshot, image_->remember(registers, snapshot));
  }
  leave_wait(at, times.turns - before.turns);
  if (purpose == Purpose::kRunning) sample_running(at, registers);
  undo_interruption(stop, signal, *actual);
  if (sampling_.wall) {
    const bool has_blocked = has_blocked_by_itself() || was_blocked;
    account_.advance(nanos_on(), times);
    account_.end_stop(has_blocked);
    if (purpose == Purpose::kRunning) write_wait(NoteKind::kQueued, at, account_.take_queued());
  }

  is_group_stopped_ = stop == Stop::kGroup;
  if (is_group_stopped_) {
    is_blocked_ = true;
    if (sampling_.wall) write_blocked_stack(at, image_->copy(at, registers), 0);
    trace(PTRACE_LISTEN, tid_);
  } else {
    trace(remainder_ ? PTRACE_SYSCALL : PTRACE_CONT, tid_, stop == Stop::kSignal ? signal : 0);
  }
  return purpose != Purpose::kNone;
}

void SampledThread::flush_wait() {
  // A thread that has woken looks the same until it gets a CPU.
  if (!is_blocked_ || !sampling_.wall) return;
  const std::optional<TaskStat> stat = TaskStat::parse(stat_file_.read());
  if (stat && stat->state != 'R') write_wait(NoteKind::kBlocked, now(), account_.take_blocked());
}

void SampledThread::settle() {
  const SchedulerTimes times = SchedulerTimes::parse(times_file_.read()).value_or(account_.times());
  const ThreadMoment at = now();
  account_.advance(at.time, times);
  // What a thread has run or queued since the kernel last counted would pass for blocked.
  const std::optional<TaskStat> stat = TaskStat::parse(stat_file_.read());
  const bool could_run = stat && stat->state == 'R';
  if (sampling_.wall && (could_run || !is_blocked_))
    account_.end_stop(has_blocked_by_itself() || is_blocked_);
  account_.mark_blocked();
  write_wait(NoteKind::kBlocked, at, account_.take_blocked());
  write_wait(NoteKind::kQueued, at, account_.take_queued());
  write_unsampled(at, account_.take_running());
}

void SampledThread::abandon_call() {
  abandons_call_ = true;
  if (remainder_) trace(PTRACE_INTERRUPT, tid_);
}

}  // namespace inlinegrind
