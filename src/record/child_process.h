#pragma once

#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "base/process/signals.h"

namespace inlinegrind {

struct Ending {
  /// As waitpid() gives it.
  int status = 0;
  /// This process was told to end meanwhile, and passed that on.
  bool was_interrupted = false;
};

/// A forked child. While this object lives, the signals that would end this process ask the child
/// to end. There is one at a time.
class ChildProcess {
 public:
  /// The child runs `body`, with all signals blocked, and exits. It is asked to end by
  /// `end_signal`.
  ChildProcess(const std::function<void()>& body, int end_signal);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  Ending wait();
  /// Ends the child, unless it was waited for.
  void end();

 private:
  class SignalsPassedOn {
   public:
    explicit SignalsPassedOn(int as_signal);
    SignalsPassedOn(const SignalsPassedOn&) = delete;
    SignalsPassedOn& operator=(const SignalsPassedOn&) = delete;
    ~SignalsPassedOn();

   private:
    std::array<struct sigaction, kEndingSignals.size()> earlier_{};
  };

  SignalsPassedOn signals_;
  pid_t child_ = 0;
};

/// The descriptors that a child gets as its own.
struct ChildStreams {
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

/// Runs a program without a shell, and waits for it.
Ending run_program(const std::vector<std::string>& words, ChildStreams streams = {});

}  // namespace inlinegrind
