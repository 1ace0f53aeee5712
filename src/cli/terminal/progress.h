#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/process/terminal.h"

namespace inlinegrind {

/// Times the phases of a run. Once the run has taken a second, it draws a bar on standard error.
class Progress {
 public:
  /// `total_bytes` is 0 if the size of the input is not known.
  Progress(bool draws, uint64_t total_bytes);

  std::atomic<uint64_t>* bytes_read() { return &bytes_read_; }

  /// Starts a phase, and so ends the one before.
  void begin(std::string phase);
  /// Erases the bar for good.
  void hide() { line_.reset(); }
  /// A line for each phase so far, and their total.
  std::string timings() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string bar();

  uint64_t total_bytes_;
  std::atomic<uint64_t> bytes_read_ = 0;
  std::vector<std::pair<std::string, Clock::time_point>> phases_;
  std::mutex mutex_;
  std::optional<StatusLine> line_;
};

}  // namespace inlinegrind
