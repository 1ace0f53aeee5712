#include "formats/perf_data/user_registers.h"

#include <array>
#include <bit>

namespace inlinegrind {

Registers to_registers(Machine machine, uint64_t mask, ByteCursor values) {
  // DWARF's numbers for perf's ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments and r8 to
  // r15.
  constexpr uint8_t kNone = 0xff;
  static constexpr std::array<uint8_t, 24> kX86 = {
      0,     3,     2,     1,     4, 5, 6,  7,  16, kNone, kNone, kNone,
      kNone, kNone, kNone, kNone, 8, 9, 10, 11, 12, 13,    14,    15};
  Registers registers;
  for (; mask != 0; mask &= mask - 1) {
    auto number = static_cast<uint8_t>(std::countr_zero(mask));
    if (machine == Machine::kX86_64) number = number < kX86.size() ? kX86.at(number) : kNone;
    const uint64_t value = values.u64();
    if (number < kRegisterCount) registers.set(number, value);
  }
  return registers;
}

Machine machine_with_registers(uint64_t mask) {
  constexpr uint32_t kX86Mask = 0xff0fff;
  constexpr uint64_t kAarch64Mask = 0x1ffffffff;
  if (static_cast<uint32_t>(mask) == kX86Mask) return Machine::kX86_64;
  return (mask & (kAarch64Mask << 1 | 1)) == kAarch64Mask ? Machine::kAarch64 : Machine::kOther;
}

}  // namespace inlinegrind
