// Usage: branch-stepper PREFIX PROGRAM [ARGUMENT...]
//
// Single-steps a single-threaded x86-64 program and writes what branch-record hardware would have
// sampled, together with the truth:
//
//   PREFIX.hybrid    call stacks and branches, as `perf script -F ip,brstack --show-mmap-events`
//   PREFIX.lbr       the same samples without call stacks
//   PREFIX.counts    "COUNT INSTRUCTION CALL...", the open calls innermost first
//   PREFIX.branches  "COUNT call|return|jump|conditional FROM TO", for taken branches
//
// The last two hold hexadecimal ELF addresses of PROGRAM and leave out its libraries.
// There is no skid, interrupt or misprediction.

#include <exception>
#include <iostream>

#include "tools/stepping.h"
#include "tools/trace_recorder.h"

namespace stepper {
namespace {

void trace(const std::string& prefix, char** command) {
  Tracee tracee(command);
  TraceRecorder recorder(prefix, tracee);
  step_to_end(tracee, [&](const Instruction& instruction, uint64_t next) {
    recorder.executed(instruction, next);
  });
  recorder.finish();
}

}  // namespace
}  // namespace stepper

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: branch-stepper PREFIX PROGRAM [ARGUMENT...]\n";
    return 2;
  }
  try {
    stepper::trace(argv[1], argv + 2);
  } catch (const std::exception& error) {
    std::cerr << "branch-stepper: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
