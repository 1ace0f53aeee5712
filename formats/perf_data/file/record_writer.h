// Writes perf.data in the form that perf sends through a pipe, for inlinegrind's own recorders.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/perf_data/file/notes.h"
#include "model/module.h"

namespace inlinegrind {

/// The thread that a record is about, and the record's time on the monotonic clock.
struct ThreadMoment {
  int32_t pid = 0;
  int32_t tid = 0;
  uint64_t time = 0;
};

/// A thread's registers and stack at one moment.
struct Snapshot {
  /// All that perf samples on x86-64.
  static constexpr uint64_t kAllRegisters = 0xff0fff;

  /// Which of perf's registers `registers` holds, in the order of their numbers.
  uint64_t mask = 0;
  std::vector<uint64_t> registers;
  uint64_t program_counter = 0;
  bool is_64_bit = true;
  std::string_view stack;
};

/// What the header of a stream says of the machine and the recorder.
struct StreamHeader {
  std::string host;
  std::string kernel_release;
  std::string architecture;
  std::string processor;
  uint32_t cores = 0;
  std::string recorder;
  /// One moment, in nanoseconds since the epoch and on the monotonic clock.
  uint64_t date = 0;
  uint64_t time = 0;
};

/// Appends records to a buffer. Unless header() comes first, they go between those of perf itself.
class RecordWriter {
 public:
  explicit RecordWriter(std::string& buffer) : buffer_(buffer) {}

  void header(const StreamHeader& header);
  void comm(ThreadMoment at, std::string_view name, bool by_exec);
  /// `parent` is the thread that started this one; its time is not used.
  void fork(ThreadMoment at, ThreadMoment parent);
  void exit(ThreadMoment at);
  /// Takes the path, placement, and build id or else identity of `module`.
  void mapping(ThreadMoment at, const Module& module);
  void sample(ThreadMoment at, uint64_t nanos, const Snapshot& snapshot);
  /// `kind` is kBlockedStack or kQueuedStack.
  void stack(NoteKind kind, ThreadMoment at, const Snapshot& snapshot);
  void note(const Note& note);
  /// Lets perf's own tools pass on the records so far.
  void end_round();

 private:
  void record(uint32_t type, uint16_t misc, std::string_view body);
  void stamped_record(uint32_t type, uint16_t misc, std::string body, ThreadMoment at);
  std::string sample_body(ThreadMoment at, uint64_t nanos, const Snapshot& snapshot);

  std::string& buffer_;
  bool has_own_header_ = false;
};

}  // namespace inlinegrind
