// The memory of one process between two execs, seen from outside: its mappings and its stacks.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "record/proc/tracee.h"

namespace inlinegrind {

/// Each method takes a thread that lives, since /proc shows nothing through one that has ended.
class ProcessImage {
 public:
  ProcessImage(pid_t tid, RecordWriter& records);

  /// Writes a record for each mapping of code that is new since the last call.
  void announce_mappings(ThreadMoment at);

  /// Does the same if there is a sign of change. Call it before stopping a thread for copy().
  void check_mappings(ThreadMoment at);

  /// Copies the stack of a stopped thread, and announces the code that it is in if that is new. The
  /// stack is valid until the next copy from any process.
  Snapshot copy(ThreadMoment at, const StoppedRegisters& registers);

  struct Peek {
    Snapshot snapshot;
    /// Equal for equal chains of calls.
    uint64_t signature = 0;
    /// remember() has seen that chain, so the snapshot has all that unwinding needs.
    bool is_known = false;
  };
  /// The same for a blocked thread, without stopping it. If it woke meanwhile, the copy may be
  /// torn.
  Peek peek(ThreadMoment at, const BlockedCall& blocked);
  /// Takes the copy of a thread that was stopped where it blocks, and returns its signature.
  uint64_t remember(const StoppedRegisters& registers, const Snapshot& snapshot);

  /// Returns fewer bytes where the memory ends.
  std::string_view read(uint64_t address, uint64_t size);
  /// The same in words of the process's own size.
  std::vector<uint64_t> read_words(uint64_t address, uint64_t count);
  bool is_64_bit() const { return word_size_ == sizeof(uint64_t); }

 private:
  struct Region {
    uint64_t end = 0;
    uint64_t start = 0;
    uint64_t offset = 0;
    FileIdentity file;
    std::string path;
    bool is_code = false;
  };

  static std::optional<Region> parse_region(std::string_view line);
  const Region* region_at(uint64_t address) const;
  bool knows_code_at(pid_t tid, uint64_t address) const;
  std::string_view stack_from(ThreadMoment at, uint64_t program_counter, uint64_t stack_pointer,
                              uint64_t thread_pointer);
  uint64_t signature_of(uint64_t program_counter, uint64_t stack_pointer,
                        std::string_view stack) const;

  RecordWriter& records_;
  FileDescriptor memory_;
  size_t word_size_;
  uint64_t stack_start_ = 0;
  /// The path of the executable, which is never unloaded.
  std::string program_;
  /// In the order of addresses.
  std::vector<Region> regions_;
  uint64_t regions_read_at_ = 0;
  ProcFile sizes_;
  /// How many pages were not plain data at the last copy.
  uint64_t other_pages_ = 0;
  absl::flat_hash_map<pid_t, uint64_t> thread_pointers_;
  absl::flat_hash_map<uint64_t, uint64_t> frame_pointers_;
};

}  // namespace inlinegrind
