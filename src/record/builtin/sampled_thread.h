#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/builtin/time_account.h"
#include "record/proc/interrupted_calls.h"

namespace inlinegrind {

/// A mean in which recent values count most.
class RecentMean {
 public:
  void add(uint64_t value) { mean_ = mean_ - mean_ / 16 + value / 16; }
  uint64_t get() const { return mean_; }

 private:
  uint64_t mean_ = 0;
};

/// What all sampled threads share.
struct Sampling {
  RecordWriter& records;
  /// Whether waits are recorded too.
  bool wall = false;
  /// The mean time between two looks at a thread.
  uint64_t interval = 0;
  uint64_t samples = 0;
  RecentMean stack_bytes;
};

/// One traced thread. It writes the records of its own time.
class SampledThread {
 public:
  /// `was_running` says that it began before the recording did.
  SampledThread(Sampling& sampling, ThreadMoment at, const TaskStat& stat,
                std::shared_ptr<ProcessImage> image, bool was_running);

  pid_t pid() const { return pid_; }
  const std::shared_ptr<ProcessImage>& image() const { return image_; }
  /// Whether a stop that the sampler caused is still to come. Tracing should not end before it.
  bool expects_stop() const { return purpose_ != Purpose::kNone || remainder_.has_value(); }

  /// For each tick: finds out what the thread does, and asks it to stop if that is worth a sample.
  void look();

  enum class Stop : uint8_t {
    /// For an interrupt, or for an event such as a fork.
    kTrap,
    kEvent,
    /// On its way into or out of a call that it makes for the sampler.
    kCall,
    /// It is about to get `signal`.
    kSignal,
    /// Its process is stopped, as by Ctrl-Z.
    kGroup,
  };
  /// Takes any sample that is due, and lets the thread go on. Returns whether it took one.
  bool handle(Stop stop, int signal);

  /// Writes the time that no record has yet, of a thread that has ended or is no longer sampled.
  void settle();
  /// Writes the wait so far of a thread that stays blocked, so that a crash cannot lose it.
  void flush_wait();
  /// Lets a call that the thread is finishing for the sampler return at the next stop.
  void abandon_call();

 private:
  enum class Purpose : uint8_t { kNone, kRunning, kBlocked };

  ThreadMoment now() const { return {pid_, tid_, nanos_on()}; }
  void interrupt(Purpose purpose);
  void look_at_wait(ThreadMoment at);
  void leave_wait(ThreadMoment at, uint64_t turns_since);
  void write_blocked_stack(ThreadMoment at, const Snapshot& snapshot, uint64_t signature);
  void write_wait(NoteKind kind, ThreadMoment at, uint64_t nanos);
  void write_unsampled(ThreadMoment at, uint64_t nanos);
  void sample_running(ThreadMoment at, const StoppedRegisters& registers);
  void undo_interruption(Stop stop, int signal, const StoppedRegisters& registers);
  bool has_handler_for(int signal);
  bool has_blocked_by_itself();

  Sampling& sampling_;
  pid_t pid_;
  pid_t tid_;
  std::string name_;
  std::shared_ptr<ProcessImage> image_;
  ProcFile times_file_{tid_, "schedstat"};
  ProcFile stat_file_{tid_, "stat"};
  ProcFile status_file_{tid_, "status"};
  ProcFile call_file_{tid_, "syscall"};
  TimeAccount account_;

  /// Why the sampler has asked for a stop.
  Purpose purpose_ = Purpose::kNone;
  std::optional<CallRemainder> remainder_;
  bool abandons_call_ = false;
  /// It has not run since it was last seen blocked.
  bool is_blocked_ = false;
  bool is_group_stopped_ = false;
  /// A wait that it is found in may have lasted for any length of time.
  bool may_have_waited_long_;
  uint64_t turns_at_stop_ = ~uint64_t{0};
  uint64_t switches_at_stop_ = 0;
  uint64_t blocked_signature_ = 0;
};

}  // namespace inlinegrind
