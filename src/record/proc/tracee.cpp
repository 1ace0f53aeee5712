#include "record/proc/tracee.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace inlinegrind {
namespace {

using Slot = StoppedRegisters::Slot;

// Only x86's headers have these two requests.
constexpr int kGetRegisters = 12;
constexpr int kSetRegisters = 13;

constexpr std::array kArgumentSlots = {Slot::kDi,  Slot::kSi, Slot::kDx,
                                       Slot::kR10, Slot::kR8, Slot::kR9};
constexpr std::array kArgumentSlotsIn32Bits = {Slot::kBx, Slot::kCx, Slot::kDx,
                                               Slot::kSi, Slot::kDi, Slot::kBp};
/// The registers of Snapshot::kAllRegisters, in perf's order.
constexpr std::array kSampledSlots = {Slot::kAx,  Slot::kBx,  Slot::kCx,  Slot::kDx,  Slot::kSi,
                                      Slot::kDi,  Slot::kBp,  Slot::kSp,  Slot::kIp,  Slot::kFlags,
                                      Slot::kCs,  Slot::kSs,  Slot::kR8,  Slot::kR9,  Slot::kR10,
                                      Slot::kR11, Slot::kR12, Slot::kR13, Slot::kR14, Slot::kR15};

}  // namespace

bool trace(int request, pid_t tid, uint64_t data) {
  return ::syscall(SYS_ptrace, long{request}, long{tid}, 0L, data) == 0;
}

std::optional<StoppedRegisters> StoppedRegisters::of(pid_t tid) {
  StoppedRegisters registers;
  if (!trace(kGetRegisters, tid, reinterpret_cast<uintptr_t>(registers.values_.data())))
    return std::nullopt;
  return registers;
}

void StoppedRegisters::store_in(pid_t tid) const {
  trace(kSetRegisters, tid, reinterpret_cast<uintptr_t>(values_.data()));
}

bool StoppedRegisters::is_64_bit() const {
  constexpr uint64_t k32BitCodeSegment = 0x23;
  return values_[kCs] != k32BitCodeSegment;
}

SystemCall StoppedRegisters::call() const {
  SystemCall call{static_cast<int64_t>(values_[kCallNumber])};
  for (size_t index = 0; index < kArgumentSlots.size(); ++index) {
    call.arguments[index] = is_64_bit()
                                ? values_[kArgumentSlots[index]]
                                : static_cast<uint32_t>(values_[kArgumentSlotsIn32Bits[index]]);
  }
  return call;
}

void StoppedRegisters::make_call(const SystemCall& call) {
  constexpr uint64_t kInstructionBytes = 2;
  values_[kIp] -= kInstructionBytes;
  values_[kAx] = call.number;
  values_[kCallNumber] = ~uint64_t{0};  // or the kernel might restart the old call too
  const auto& slots = is_64_bit() ? kArgumentSlots : kArgumentSlotsIn32Bits;
  for (size_t index = 0; index < slots.size(); ++index)
    values_[slots[index]] = call.arguments[index];
}

Snapshot StoppedRegisters::snapshot() const {
  Snapshot snapshot{Snapshot::kAllRegisters, {}, values_[kIp], is_64_bit()};
  snapshot.registers.reserve(kSampledSlots.size());
  for (const Slot slot : kSampledSlots) snapshot.registers.push_back(values_[slot]);
  return snapshot;
}

Snapshot snapshot_of(const BlockedCall& blocked, std::optional<uint64_t> frame_pointer) {
  constexpr uint64_t kFramePointerBit = 1U << 6;
  constexpr uint64_t kStackPointerAndCounterBits = 3U << 7;
  Snapshot snapshot{kStackPointerAndCounterBits,
                    {blocked.stack_pointer, blocked.program_counter},
                    blocked.program_counter};
  if (frame_pointer) {
    snapshot.mask |= kFramePointerBit;
    snapshot.registers.insert(snapshot.registers.begin(), *frame_pointer);
  }
  return snapshot;
}

}  // namespace inlinegrind
