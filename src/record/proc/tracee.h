// A thread under ptrace on x86-64, which may be one of i386: the requests, and the registers of one
// that is stopped.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

#include "formats/perf_data/file/record_writer.h"
#include "record/proc/proc_files.h"

namespace inlinegrind {

#ifdef __x86_64__
constexpr bool kKnowsRegisters = true;
#else
constexpr bool kKnowsRegisters = false;
#endif

/// Returns false, and sets errno, if the request fails. A thread may be killed at any moment.
bool trace(int request, pid_t tid, uint64_t data = 0);

class StoppedRegisters {
 public:
  /// The places in the kernel's user_regs_struct.
  enum Slot : uint8_t {
    kR15,
    kR14,
    kR13,
    kR12,
    kBp,
    kBx,
    kR11,
    kR10,
    kR9,
    kR8,
    kAx,
    kCx,
    kDx,
    kSi,
    kDi,
    kCallNumber,
    kIp,
    kCs,
    kFlags,
    kSp,
    kSs,
    kFsBase,
    kGsBase,
    kSlots = 27,
  };

  static std::optional<StoppedRegisters> of(pid_t tid);
  void store_in(pid_t tid) const;

  uint64_t& operator[](Slot slot) { return values_[slot]; }
  uint64_t operator[](Slot slot) const { return values_[slot]; }

  bool is_64_bit() const;
  uint64_t thread_pointer() const { return values_[is_64_bit() ? kFsBase : kGsBase]; }
  /// Whether the thread stopped on its way out of a system call.
  bool is_in_call() const { return static_cast<int64_t>(values_[kCallNumber]) >= 0; }
  SystemCall call() const;
  int64_t result() const { return static_cast<int64_t>(values_[kAx]); }
  /// For a thread that is leaving a call: makes it enter `call` next, by the same instruction.
  void make_call(const SystemCall& call);

  /// Without its stack.
  Snapshot snapshot() const;

 private:
  std::array<uint64_t, kSlots> values_{};
};

/// The registers that are known of a blocked thread without stopping it.
Snapshot snapshot_of(const BlockedCall& blocked, std::optional<uint64_t> frame_pointer);

}  // namespace inlinegrind
