// Keeps a stop from showing in the system call that it interrupts.
#pragma once

#include <deque>
#include <optional>

#include "record/proc/call_numbers.h"

namespace inlinegrind {

/// Whether a thread that has been blocked in `call` for any length of time can be stopped, and
/// goes on as if it had not been. The call is given in x86-64's terms.
bool is_safe_to_stop(const SystemCall& call);

/// If the stop made the thread's call fail with EINTR, has the kernel make the call again. It still
/// fails if a signal handler runs first, as it would have anyway.
void restart_failed_call(pid_t tid, StoppedRegisters registers);

/// The rest of a transfer, such as a large write to a pipe, that a stop has cut short. The thread
/// is made to transfer the rest by further calls, and then sees the one result that it would have
/// got. Meanwhile it must run under PTRACE_SYSCALL.
class CallRemainder {
 public:
  /// Sets up the first of those calls, if the stopped thread needs any.
  static std::optional<CallRemainder> begin(pid_t tid, const StoppedRegisters& registers,
                                            ProcessImage& memory);

  /// For each stop at the entry to a call or the exit from it. Returns true when all is done.
  bool step(const StoppedRegisters& registers);
  /// Lets the program's call return what has been transferred so far.
  void end() const;
  /// The registers as the program knows them.
  const StoppedRegisters& registers() const { return original_; }

 private:
  struct Piece {
    uint64_t address = 0;
    uint64_t size = 0;
  };

  CallRemainder(pid_t tid, const StoppedRegisters& registers, const SystemCall& call)
      : tid_(tid), original_(registers), call_(call) {}

  bool find_pieces(ProcessImage& memory);
  void take_vector(ProcessImage& memory, uint64_t address, uint64_t count);
  bool is_cut_only_by_signals() const;
  void count(uint64_t transferred);
  void call_for_next_piece();

  pid_t tid_;
  StoppedRegisters original_;
  /// The call that transfers a piece, by its number on x86-64, and which argument is the size.
  SystemCall call_;
  size_t size_argument_ = 2;
  bool has_buffer_ = true;
  std::deque<Piece> pieces_;
  uint64_t transferred_ = 0;
  bool is_inside_call_ = false;
};

}  // namespace inlinegrind
