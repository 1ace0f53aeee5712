// tests/programs/heap_work.cpp, and what it is known to allocate.
#pragma once

#include <cstdint>
#include <string>

#include "support/folded.h"
#include "support/workspace.h"

namespace test::heap_work {

constexpr std::uint64_t kPeakBytes = 8 << 20;
constexpr std::uint64_t kLostBlocks = 20;
constexpr std::uint64_t kLostBytes = kLostBlocks * (16 << 10);
constexpr std::uint64_t kChurnBlocks = 1000;
constexpr std::uint64_t kChurnBytes = kChurnBlocks * 64;
constexpr std::uint64_t kReservedBytes = 512 << 10;

// Makes ./work.
inline void build(Workspace& workspace, const std::string& flags = "") {
  workspace.must("g++ -O2 -g " + flags + " " + quote(test_program("heap_work.cpp")) + " -o work");
}

inline Folded stacks_of(Workspace& workspace, const std::string& event, const std::string& input) {
  return to_folded(workspace, "--event-filter " + event + " " + input);
}

}  // namespace test::heap_work
