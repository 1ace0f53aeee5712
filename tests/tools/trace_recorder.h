#pragma once

#include <cstdint>
#include <deque>
#include <fstream>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tools/stepping.h"

namespace stepper {

/// Models a branch-record ring beside a shadow stack, and counts exactly what the ring samples.
/// Consecutive samples share one branch, so that their ranges tile the run.
class TraceRecorder {
 public:
  TraceRecorder(const std::string& prefix, const Tracee& tracee);

  /// Notes that `instruction` ran and that execution went on at `next`.
  void executed(const Instruction& instruction, uint64_t next);

  /// Writes the last, shorter sample and the exact counts.
  void finish();

 private:
  struct Branch {
    uint64_t from;
    uint64_t to;
  };

  [[nodiscard]] bool in_program(uint64_t address) const;
  void count_instruction(uint64_t address);
  void write_sample();

  std::string prefix_;
  std::ofstream hybrid_;
  std::ofstream lbr_only_;
  CodeMapping program_;
  uint64_t bias_;
  std::vector<Instruction> open_calls_;
  /// Newest first.
  std::deque<Branch> ring_;
  std::map<std::vector<uint64_t>, uint64_t> context_counts_;
  std::map<std::tuple<Transfer, uint64_t, uint64_t>, uint64_t> branch_counts_;
};

}  // namespace stepper
