#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/perf_data_builder.h"
#include "support/workspace.h"
#include "support/xml_profile.h"

namespace test {

// Execution counts by instruction and the calls that were open, innermost first. All are ELF
// addresses of one program; frames in its libraries are left out.
using ContextCounts = std::map<std::vector<std::uint64_t>, std::uint64_t>;
using AddressCounts = std::map<std::uint64_t, std::uint64_t>;
using BranchCounts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

// What branch-stepper saw.
struct SteppedRun {
  struct Sample {
    std::vector<std::uint64_t> frames;  // leaf first
    std::vector<PerfBranch> branches;   // newest first
  };

  std::vector<PerfMapping> mappings;  // the program's is first
  std::vector<Sample> samples;
  ContextCounts contexts;
  std::map<std::string, BranchCounts> branches;  // "call", "return", "jump", "conditional"

  // The samples as `perf record -b` would write them, with `-g` if `event` has call chains.
  [[nodiscard]] std::string perf_data(PerfEvent event = {}, std::uint64_t period = 1000) const;
};

// Single-steps ./PROGRAM, which leaves PROGRAM.hybrid and PROGRAM.lbr.
SteppedRun step_through(Workspace& workspace, const std::string& program);

// Builds tests/programs/control_flow.c as ./flow and steps through it.
SteppedRun step_control_flow(Workspace& workspace, const std::string& flags = "-pie -fPIE");

// The `Ir` event of a conversion, in the same terms as the stepper's counts.
ContextCounts instruction_counts(const XmlProfile& profile, const std::string& program);

AddressCounts by_address(const ContextCounts& contexts);

// The counts that two tables share, as a fraction of the larger of each pair: 1 if they are equal.
template <typename Key>
double agreement(std::map<Key, std::uint64_t> first, std::map<Key, std::uint64_t> second) {
  for (const auto& [key, count] : second) {
    first.try_emplace(key);
  }
  double shared = 0;
  double all = 0;
  for (const auto& [key, count] : first) {
    shared += static_cast<double>(std::min(count, second[key]));
    all += static_cast<double>(std::max(count, second[key]));
  }
  return all == 0 ? 0 : shared / all;
}

}  // namespace test
