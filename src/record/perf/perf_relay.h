#pragma once

#include <string>

#include "record/supervisor.h"

namespace inlinegrind {

/// Passes perf's pipe on to the supervisor's stream, whole records at a time, so that notes can go
/// between them. On the way it counts the samples, notes each new program's arguments, and drops
/// the part of each stack copy that the kernel did not fill, which is most of it.
class PerfRelay {
 public:
  /// `mappings` are records that go among perf's description of the processes, before any sample.
  PerfRelay(Supervisor& supervisor, std::string mappings)
      : supervisor_(supervisor), mappings_(std::move(mappings)) {}

  /// Reads what has arrived, without waiting. Returns false at the end of the pipe.
  bool pump(int pipe);

 private:
  /// Returns how many of `bytes` it has used.
  size_t pass_on(std::string_view bytes);
  void pass_on_record(const Record& record, std::string_view whole);
  void pass_on_sample(const Record& record, std::string_view whole);
  void note_program(const Record& record);

  Supervisor& supervisor_;
  std::string mappings_;
  std::string buffer_ = std::string(1 << 20, '\0');
  size_t held_ = 0;
  bool has_header_ = false;
  EventTable events_;
  uint64_t taken_ = 0;
  uint64_t lost_ = 0;
};

}  // namespace inlinegrind
