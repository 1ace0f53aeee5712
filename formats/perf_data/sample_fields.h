#pragma once

#include <optional>

#include "formats/perf_data/event_attributes.h"

namespace inlinegrind {

/// The fields of a sample record that a profile needs. The cursors point into the record.
struct SampleFields {
  /// Throws Error if the record is shorter than its event's layout.
  SampleFields(const EventAttributes& event, ByteCursor body);

  std::optional<uint64_t> ip;
  std::optional<uint64_t> time;
  std::optional<int32_t> cpu;
  int32_t pid = -1;
  int32_t tid = -1;
  uint64_t period = 0;
  /// Running totals of the event or its whole group; see for_each_counter().
  ByteCursor counters;
  ByteCursor chain;
  ByteCursor raw;
  /// From, to and flags for each, newest first.
  ByteCursor branches;
  ByteCursor registers;
  bool registers_are_64_bit = false;
  std::string_view stack;

  /// Where newer perf puts an off-CPU sample's fields inside `raw`, takes them from there.
  void unwrap_off_cpu();
};

constexpr size_t kBranchEntryBytes = 24;

enum ReadFormat : uint64_t {
  kReadEnabled = 1,
  kReadRunning = 2,
  kReadId = 4,
  kReadGroup = 8,
  kReadLost = 16
};

/// Calls `visit(id, total)` for each counter that has an id, and moves past them all.
template <class Visit>
void for_each_counter(ByteCursor& in, uint64_t format, Visit visit) {
  const bool is_group = (format & kReadGroup) != 0;
  const uint64_t first = in.u64();
  if ((format & kReadEnabled) != 0) in.skip(8);
  if ((format & kReadRunning) != 0) in.skip(8);
  for (uint64_t left = is_group ? first : 1; left > 0; --left) {
    const uint64_t total = is_group ? in.u64() : first;
    if ((format & kReadId) != 0) visit(in.u64(), total);
    if ((format & kReadLost) != 0) in.skip(8);
  }
}

}  // namespace inlinegrind
