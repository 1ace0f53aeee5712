#pragma once

// For tests that record tests/programs/recorded.c while it runs.

#include <string>
#include <string_view>

#include "support/folded.h"

namespace test {

// The two recorders that sample, as --recorder names them.
inline const Strings kSamplers = {"perf", "builtin"};

// A workspace with the program as ./app, and ./tmp for temporary files. Other users may work in it.
struct LiveProgram : Workspace {
  explicit LiveProgram(const std::string& flags = "");

  // Runs bash commands that may use these functions:
  //   await CONDITION...    waits until the command succeeds, and ends the script if it never does
  //   serve ARGUMENTS...    starts ./app as $server, and kills it and its children at the end
  //   asleep                whether all threads of $server sleep
  //   as_nobody COMMAND...  drops all privileges, if there are any
  Result script(const std::string& commands);

  // Records `./app MODE` into out.pb.gz, and fails the test unless that succeeds.
  Result record(const std::string& options, const std::string& mode);

  // The stacks of out.pb.gz, in nanoseconds.
  Folded stacks(const std::string& options = "");

  // Checks that the stacks of out.pb.gz that contain `chain` took `millis`. A span of time may be
  // off by some samples at either end, and the program's own clock is no more exact than a tenth.
  void check_time(std::string_view chain, double millis);
};

}  // namespace test
