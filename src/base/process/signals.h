// How the program ends when a signal ends it.
#pragma once

#include <array>
#include <csignal>
#include <functional>

namespace inlinegrind {

/// The signals by which a user or a terminal asks a program to end.
inline constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/// From here on a fatal signal leaves no temporary file, and a fault in a mapped file that was
/// rewritten is an error that names the file.
void handle_fatal_signals();

/// Writes to standard error. Safe in a signal handler.
void write_raw(const char* text);

/// While this object lives, a signal that ends the program first runs `act`. There is at most one
/// at a time.
class TerminationHook {
 public:
  explicit TerminationHook(std::function<void()> act);
  TerminationHook(const TerminationHook&) = delete;
  TerminationHook& operator=(const TerminationHook&) = delete;
  ~TerminationHook();

 private:
  std::function<void()> act_;
};

}  // namespace inlinegrind
