// The events of a recording, and the layout of sample records that each event's attributes dictate.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_cursor.h"

namespace inlinegrind {

/// The bits of perf_event_attr.sample_type. They are spelled out because a recording may be newer
/// than this machine's kernel headers.
enum SampleField : uint64_t {
  kFieldIp = 1U << 0,
  kFieldTid = 1U << 1,
  kFieldTime = 1U << 2,
  kFieldAddress = 1U << 3,
  kFieldRead = 1U << 4,
  kFieldCallchain = 1U << 5,
  kFieldId = 1U << 6,
  kFieldCpu = 1U << 7,
  kFieldPeriod = 1U << 8,
  kFieldStreamId = 1U << 9,
  kFieldRaw = 1U << 10,
  kFieldBranches = 1U << 11,
  kFieldUserRegisters = 1U << 12,
  kFieldUserStack = 1U << 13,
  kFieldIdentifier = 1U << 16,
  kKnownFields = (1U << 25) - 1,
};

enum EventType : uint32_t {
  kHardwareType = 0,
  kSoftwareType = 1,
  kTracepointType = 2,
  kRawType = 4
};

/// One perf_event_attr: what an event counts, and how its records are laid out.
struct EventAttributes {
  /// Takes any size from perf 2.6's on; missing fields are zero.
  explicit EventAttributes(ByteCursor stored);

  bool has(SampleField field) const { return (fields & field) != 0; }
  /// The recorded name, or one made from the type and the number.
  std::string display_name() const;

  std::string name;
  uint32_t type = 0;
  uint64_t config = 0;
  /// The period of samples that carry none.
  uint64_t fixed_period = 1;
  /// The samples a second that perf aimed at, or 0 for a fixed period.
  uint64_t frequency = 0;
  uint64_t fields = 0;
  uint64_t read_format = 0;
  bool inherits = false;
  bool user_only = false;
  bool kernel_only = false;
  bool stamps_all_records = false;
  bool monotonic_clock = false;
  bool records_switches = false;
  /// Under --overwrite, each buffer is stored with its newest record first.
  bool writes_backward = false;
  uint64_t branch_filter = 0;
  uint64_t user_registers = 0;
  uint32_t user_stack_size = 0;
  uint16_t most_frames = 0;
};

/// A recording's events, and which of them a record belongs to.
class EventTable {
 public:
  void add(EventAttributes attributes, ByteCursor ids);
  /// Takes the body of the record by which a pipe declares an event.
  void add_declared(ByteCursor body);

  /// One more id of an event that is known.
  void add_id(uint64_t id, uint64_t index) {
    if (index < events_.size()) by_id_[id] = index;
  }

  size_t size() const { return events_.size(); }
  EventAttributes& operator[](size_t index) { return events_[index]; }
  const EventAttributes& operator[](size_t index) const { return events_[index]; }
  std::optional<size_t> by_id(uint64_t id) const;
  std::optional<size_t> of_sample(ByteCursor body) const;

  /// The record's time, or 0 if it has none. Throws Error if the record is too short.
  uint64_t time_of(uint32_t type, ByteCursor body) const;
  /// The thread in the trailer of a record that is no sample, or -1.
  int32_t thread_of(ByteCursor body) const;

 private:
  ByteCursor trailer_of(ByteCursor body, const EventAttributes*& event) const;

  std::vector<EventAttributes> events_;
  absl::flat_hash_map<uint64_t, size_t> by_id_;
};

/// Reads a word of C bit-fields, which big-endian machines fill from the other end.
uint64_t read_bit_fields(ByteCursor& cursor);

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
  /// The word size of the sampled program. perf stores each register in 8 bytes regardless.
  uint8_t register_size = 0;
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
