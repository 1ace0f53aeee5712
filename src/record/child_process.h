#pragma once

#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <vector>

#include "base/process/signals.h"

namespace inlinegrind {

/// The executable file that `program` is, or names in $PATH. Empty if there is none.
std::string find_program(const std::string& program);
inline bool can_run(const std::string& program) { return !find_program(program).empty(); }

struct Ending {
  /// As waitpid() gives it.
  int status = 0;
  /// This process was told to end meanwhile, and passed that on.
  bool was_interrupted = false;
};

/// The descriptors that a child gets as its own.
struct ChildStreams {
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

/// A program that runs without a shell. While this object lives, the signals that would end this
/// process ask the child to end. There is one at a time.
class ChildProcess {
 public:
  ChildProcess(std::vector<std::string> words, ChildStreams streams);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  Ending wait();
  /// Ends the child, unless it was waited for.
  void end();

 private:
  class SignalsPassedOn {
   public:
    SignalsPassedOn();
    SignalsPassedOn(const SignalsPassedOn&) = delete;
    SignalsPassedOn& operator=(const SignalsPassedOn&) = delete;
    ~SignalsPassedOn();

   private:
    std::array<struct sigaction, kEndingSignals.size()> earlier_{};
  };

  SignalsPassedOn signals_;
  pid_t child_ = 0;
};

inline Ending run_program(std::vector<std::string> words, ChildStreams streams = {}) {
  return ChildProcess(std::move(words), streams).wait();
}

}  // namespace inlinegrind
