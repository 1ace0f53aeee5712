#pragma once

#include <cstdint>
#include <functional>

#include "tools/tracee.h"

namespace stepper {

enum class Transfer : uint8_t { kNone, kCall, kReturn, kJump, kConditional };

struct Instruction {
  uint64_t address = 0;
  uint64_t length = 0;
  Transfer transfer = Transfer::kNone;
};

/// Runs the tracee to its end, and reports each instruction with the address of the next.
void step_to_end(Tracee& tracee, const std::function<void(const Instruction&, uint64_t)>& executed);

}  // namespace stepper
