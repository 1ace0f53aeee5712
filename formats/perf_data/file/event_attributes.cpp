#include "formats/perf_data/file/event_attributes.h"

#include <array>
#include <bit>

#include "base/limits.h"
#include "formats/perf_data/file/record_stream.h"

namespace inlinegrind {
namespace {

// The bit-fields of perf_event_attr.
constexpr int kInheritBit = 1;
constexpr int kExcludeUserBit = 4;
constexpr int kExcludeKernelBit = 5;
constexpr int kFrequencyBit = 10;
constexpr int kStampAllBit = 18;
constexpr int kUseClockBit = 25;
constexpr int kContextSwitchBit = 26;
constexpr int kWriteBackwardBit = 27;

constexpr int32_t kMonotonicClock = 1;

size_t words_of(uint64_t fields) { return static_cast<size_t>(std::popcount(fields)); }

std::string generic_name(uint32_t type, uint64_t config) {
  static constexpr std::array kHardware = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
  static constexpr std::array kSoftware = {
      "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
      "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
      "emulation-faults", "dummy",        "bpf-output"};
  if (type == kHardwareType && config < kHardware.size()) return kHardware.at(config);
  if (type == kSoftwareType && config < kSoftware.size()) return kSoftware.at(config);
  if (type == kTracepointType) return fmt::format("tracepoint-{}", config);
  if (type == kRawType) return fmt::format("r{:x}", config);
  return fmt::format("event-{}-{:#x}", type, config);
}

}  // namespace

uint64_t read_bit_fields(ByteCursor& cursor) {
  const uint64_t word = cursor.u64();
  if (cursor.swapped() == (std::endian::native == std::endian::big)) return word;
  uint64_t reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (word >> bit & 1) << (63 - bit);
  return reversed;
}

EventAttributes::EventAttributes(ByteCursor stored) {
  constexpr size_t kFirstSize = 64;
  constexpr size_t kSizeRead = 112;
  if (stored.size() < kFirstSize)
    throw Error("an event's attributes have only {} bytes", stored.size());
  std::string padded(stored.rest().substr(0, kSizeRead));
  padded.resize(kSizeRead);
  ByteCursor in(padded, stored.swapped());
  type = in.u32();
  in.skip(4);  // size
  config = in.u64();
  const uint64_t period_or_frequency = in.u64();
  fields = in.u64();
  read_format = in.u64();
  const uint64_t flags = read_bit_fields(in);
  const auto flag = [&](int bit) { return (flags >> bit & 1) != 0; };
  inherits = flag(kInheritBit);
  kernel_only = flag(kExcludeUserBit);
  user_only = flag(kExcludeKernelBit);
  if (!flag(kFrequencyBit) && period_or_frequency != 0) fixed_period = period_or_frequency;
  if (flag(kFrequencyBit)) frequency = period_or_frequency;
  records_switches = flag(kContextSwitchBit);
  stamps_all_records = flag(kStampAllBit);
  writes_backward = flag(kWriteBackwardBit);
  in.skip(24);  // wake-up and breakpoint
  branch_filter = in.u64();
  user_registers = in.u64();
  user_stack_size = in.u32();
  monotonic_clock = in.i32() == kMonotonicClock && flag(kUseClockBit);
  in.skip(12);  // interrupt registers, AUX watermark
  most_frames = in.u16();
}

std::string EventAttributes::display_name() const {
  if (!name.empty()) return name;
  return generic_name(type, config) + (user_only ? ":u" : "") + (kernel_only ? ":k" : "");
}

void EventTable::add(EventAttributes attributes, ByteCursor ids) {
  if (events_.size() >= kMaxEvents / 2) throw Error("more than {} events", kMaxEvents / 2);
  while (ids.size() >= 8) by_id_[ids.u64()] = events_.size();
  events_.push_back(std::move(attributes));
}

void EventTable::add_declared(ByteCursor body) {
  ByteCursor sized = body;
  sized.skip(4);
  const uint32_t size = sized.u32();
  EventAttributes attributes(body.take(size != 0 ? size : 64));
  add(std::move(attributes), body);
}

std::optional<size_t> EventTable::by_id(uint64_t id) const {
  if (const auto known = by_id_.find(id); known != by_id_.end()) return known->second;
  // Records that perf made up have id 0.
  return !events_.empty() && (id == 0 || events_.size() == 1) ? std::optional<size_t>(0)
                                                              : std::nullopt;
}

// The id stands at the same place for all events, so the first event's layout finds it.
std::optional<size_t> EventTable::of_sample(ByteCursor body) const {
  if (events_.size() <= 1) return by_id(0);
  const EventAttributes& first = events_.front();
  if (!first.has(kFieldIdentifier)) {
    if (!first.has(kFieldId)) return 0;
    body.skip(8 * words_of(first.fields & (kFieldIp | kFieldTid | kFieldTime | kFieldAddress)));
  }
  return by_id(body.u64());
}

ByteCursor EventTable::trailer_of(ByteCursor body, const EventAttributes*& event) const {
  const auto last_words = [&](size_t count) {
    ByteCursor tail = body;
    tail.skip(body.size() - 8 * count);
    return tail;
  };
  event = events_.empty() || !events_.front().stamps_all_records ? nullptr : &events_.front();
  if (event == nullptr) return {};
  if (events_.size() > 1 && (event->has(kFieldIdentifier) || event->has(kFieldId))) {
    const size_t from_end = event->has(kFieldIdentifier)
                                ? 1
                                : 1 + words_of(event->fields & (kFieldStreamId | kFieldCpu));
    event = &events_[by_id(last_words(from_end).u64()).value_or(0)];
  }
  return last_words(words_of(event->fields & (kFieldTid | kFieldTime | kFieldId | kFieldStreamId |
                                              kFieldCpu | kFieldIdentifier)));
}

uint64_t EventTable::time_of(uint32_t type, ByteCursor body) const {
  const EventAttributes* event = nullptr;
  uint64_t before_time = kFieldTid;
  if (type != kRecordSample) {
    body = trailer_of(body, event);
  } else if (const auto index = of_sample(body)) {
    event = &events_[*index];
    before_time |= kFieldIdentifier | kFieldIp;
  }
  if (event == nullptr || !event->has(kFieldTime)) return 0;
  body.skip(8 * words_of(event->fields & before_time));
  const uint64_t time = body.u64();
  return time == ~uint64_t{0} ? 0 : time;
}

int32_t EventTable::thread_of(ByteCursor body) const {
  const EventAttributes* event = nullptr;
  ByteCursor trailer = trailer_of(body, event);
  if (event == nullptr || !event->has(kFieldTid)) return -1;
  trailer.skip(4);
  return trailer.i32();
}

SampleFields::SampleFields(const EventAttributes& event, ByteCursor body)
    : period(event.fixed_period) {
  constexpr uint64_t kBranchesHaveIndex = 1U << 17;
  constexpr uint64_t kBranchesHaveCounters = 1U << 19;
  const auto skip_if = [&](SampleField field) { body.skip(event.has(field) ? 8 : 0); };

  skip_if(kFieldIdentifier);
  if (event.has(kFieldIp)) ip = body.u64();
  if (event.has(kFieldTid)) {
    pid = body.i32();
    tid = body.i32();
  }
  if (event.has(kFieldTime)) time = body.u64();
  skip_if(kFieldAddress);
  skip_if(kFieldId);
  skip_if(kFieldStreamId);
  if (event.has(kFieldCpu)) cpu = body.take(8).i32();
  if (event.has(kFieldPeriod)) period = body.u64();
  if (event.has(kFieldRead)) {
    if ((event.read_format & kReadId) != 0) counters = body;
    for_each_counter(body, event.read_format, [](uint64_t, uint64_t) {});
  }
  if (event.has(kFieldCallchain)) chain = body.take(body.u64(), 8);
  if (event.has(kFieldRaw)) raw = body.take(body.u32());
  if (event.has(kFieldBranches)) {
    const uint64_t count = body.u64();
    if ((event.branch_filter & kBranchesHaveIndex) != 0) body.skip(8);
    branches = body.take(count, kBranchEntryBytes);
    if ((event.branch_filter & kBranchesHaveCounters) != 0) body.take(count, 8);
  }
  if (event.has(kFieldUserRegisters)) {
    const uint64_t abi = body.u64();
    if (abi > 2) throw Error("its registers have the unknown layout {:#x}", abi);
    register_size = abi == 2 ? 8 : 4;
    if (abi != 0)
      registers = body.take(static_cast<uint64_t>(std::popcount(event.user_registers)), 8);
  }
  if (event.has(kFieldUserStack)) {
    stack = body.bytes(body.u64());
    if (!stack.empty()) stack = stack.substr(0, body.u64());
  }
}

void SampleFields::unwrap_off_cpu() {
  constexpr size_t kFixedBytes = 24;
  if (raw.size() < kFixedBytes) return;
  ByteCursor in = raw;
  pid = in.i32();
  tid = in.i32();
  period = in.u64();
  chain = in.take(in.u64(), 8);
  ip.reset();
}

}  // namespace inlinegrind
