// Divides a thread's life into running, waiting for a CPU and being blocked, and hands each part
// out once.
//
// The kernel's own counts give the first two, and the third is what is left of the elapsed time.
// The sampler only decides which stack a part goes to: a sample takes all the time of its kind that
// has built up since the last one. So the totals are right at any sampling rate, and however late
// the sampler itself gets a CPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "record/proc/proc_files.h"

namespace inlinegrind {

class TimeAccount {
 public:
  TimeAccount(uint64_t now, const SchedulerTimes& times, uint64_t system_time)
      : now_(now), times_(times), system_time_(system_time) {}

  const SchedulerTimes& times() const { return times_; }

  void advance(uint64_t now, const SchedulerTimes& times) {
    const uint64_t running = times.running - times_.running;
    const uint64_t queued = times.queued - times_.queued;
    running_ += running;
    queued_ += queued;
    blocked_ += static_cast<int64_t>(now - now_ - running - queued);
    now_ = now;
    times_ = times;
  }

  uint64_t take_running() { return std::exchange(running_, 0); }
  uint64_t take_queued() { return std::exchange(queued_, 0); }

  /// Says that the thread is blocked now, so that the blocked time so far goes to this wait.
  void mark_blocked() { marked_ = blocked_; }
  /// What was marked. A thread that has woken looks blocked until it gets a CPU, so this is less if
  /// the kernel has since counted some of that as queued.
  uint64_t take_blocked() {
    const int64_t nanos = std::max<int64_t>(0, std::min(std::exchange(marked_, 0), blocked_));
    blocked_ -= nanos;
    blocked_at_stop_ -= nanos;
    return nanos;
  }

  /// Says that the sampler has asked the thread to stop, which is not blocked now.
  void mark_interrupted() { blocked_at_interrupt_ = blocked_ - blocked_at_stop_; }
  /// For the end of each stop. To the kernel a stopped thread is blocked, but it could have run, so
  /// that time counts as queued. It is known exactly if the thread has not blocked by itself since
  /// its last stop.
  void end_stop(bool has_blocked) {
    const int64_t since_stop = blocked_ - blocked_at_stop_;
    const int64_t own = has_blocked ? blocked_at_interrupt_.value_or(since_stop) : 0;
    const int64_t held = std::clamp<int64_t>(since_stop - own, 0, std::max<int64_t>(blocked_, 0));
    blocked_ -= held;
    queued_ += held;
    blocked_at_stop_ = blocked_;
    blocked_at_interrupt_.reset();
  }

  /// Whether a stop at the end of a system call may take the running time.
  ///
  /// Such stops are too frequent. An interrupt takes microseconds to reach another CPU, and any
  /// call that returns meanwhile catches it. A thread that has woken and waits for a CPU stops
  /// there too. So calls get no more than the thread's system time. That is only an estimate by
  /// timer ticks, and includes page faults, so a little may be overdrawn and not much saved up.
  bool grants_call() {
    if (call_credit_ <= 0) return false;
    call_credit_ -= static_cast<int64_t>(running_);
    return true;
  }
  /// The thread's way into and out of a stop is system time too, but belongs to no call.
  void count_stop() {
    constexpr int64_t kStopNanos = 10'000;
    call_credit_ = std::max(call_credit_ - kStopNanos, std::min(call_credit_, -kMostCredit / 5));
  }
  void count_system_time(uint64_t system_time) {
    const auto earned =
        static_cast<int64_t>(system_time - std::exchange(system_time_, system_time));
    call_credit_ = std::min(call_credit_, kMostCredit) + earned;
  }

 private:
  static constexpr int64_t kMostCredit = 50 * kMillisecond;

  uint64_t now_;
  SchedulerTimes times_;
  uint64_t system_time_;
  int64_t call_credit_ = 5 * kMillisecond;

  // What has not been taken yet.
  uint64_t running_ = 0;
  uint64_t queued_ = 0;
  int64_t blocked_ = 0;

  int64_t marked_ = 0;
  int64_t blocked_at_stop_ = 0;
  /// Counted from the last stop.
  std::optional<int64_t> blocked_at_interrupt_;
};

}  // namespace inlinegrind
