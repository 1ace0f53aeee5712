#include "formats/perf_data/file/record_writer.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <ctime>

#include "base/text/text.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {
namespace {

/// A record's size has 16 bits. This leaves room for all else that a sample or a note holds.
constexpr size_t kMostStackInRecord = 60 << 10;

template <class... Integers>
std::string packed_fields(Integers... values) {
  std::string bytes;
  (bytes.append(bytes_of(values)), ...);
  return bytes;
}

void pad_to_words(std::string& bytes) { bytes.resize((bytes.size() + 7) / 8 * 8); }

std::string with_closing_nul(std::string_view text) {
  std::string bytes(text);
  bytes += '\0';
  pad_to_words(bytes);
  return bytes;
}

std::string with_length(std::string_view text) {
  const std::string bytes = with_closing_nul(text);
  return packed_fields(static_cast<uint32_t>(bytes.size())) + bytes;
}

}  // namespace

std::string stored_sampler_event() {
  // Before version 6.5, perf reads a pipe only if its attributes have perf's own size.
  constexpr uint32_t kSize = 128;
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.size = kSize;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = 1'000'000;
  event.sample_type = kFieldIp | kFieldTid | kFieldTime | kFieldPeriod | kFieldCallchain |
                      kFieldUserRegisters | kFieldUserStack;
  event.exclude_guest = 1;
  event.sample_id_all = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.sample_regs_user = Snapshot::kAllRegisters;
  event.sample_stack_user = 65528;
  std::string bytes(bytes_of(event));
  bytes.resize(kSize);
  return bytes;
}

void RecordWriter::record(uint32_t type, uint16_t misc, std::string_view body) {
  const size_t padding = -body.size() % 8;
  buffer_ +=
      packed_fields(type, misc, static_cast<uint16_t>(kRecordHeaderBytes + body.size() + padding));
  buffer_.append(body).append(padding, '\0');
}

/// The kernel's records end with a trailer, whose layout depends on the event. In perf's own
/// stream, zeros fit any layout, and say that the record describes the state at the start.
void RecordWriter::stamped_record(uint32_t type, uint16_t misc, std::string body, ThreadMoment at) {
  constexpr size_t kLargestTrailer = 48;
  body +=
      has_own_header_ ? packed_fields(at.pid, at.tid, at.time) : std::string(kLargestTrailer, '\0');
  record(type, misc, body);
}

void RecordWriter::header(const StreamHeader& header) {
  has_own_header_ = true;
  buffer_ += "PERFILE2" + packed_fields(uint64_t{kPipeHeaderBytes});
  record(kRecordAttributes, 0, stored_sampler_event() + packed_fields(uint64_t{1}));
  const auto feature = [&](uint64_t number, const std::string& bytes) {
    record(kRecordFeature, 0, packed_fields(number) + bytes);
  };
  feature(kFeatureHostname, with_length(header.host));
  feature(kFeatureRelease, with_length(header.kernel_release));
  feature(kFeatureVersion, with_length(header.recorder));
  feature(kFeatureArchitecture, with_length(header.architecture));
  feature(kFeatureCoreCounts, packed_fields(header.cores, header.cores));
  feature(kFeatureProcessor, with_length(header.processor));
  feature(kFeatureClock,
          packed_fields(uint32_t{1}, uint32_t{CLOCK_MONOTONIC}, header.date, header.time));
}

void RecordWriter::comm(ThreadMoment at, std::string_view name, bool by_exec) {
  stamped_record(kRecordComm, by_exec ? 1 << kExecBit : 0,
                 packed_fields(at.pid, at.tid) + with_closing_nul(name), at);
}

void RecordWriter::fork(ThreadMoment at, ThreadMoment parent) {
  stamped_record(kRecordFork, 0, packed_fields(at.pid, parent.pid, at.tid, parent.tid, at.time),
                 at);
}

void RecordWriter::exit(ThreadMoment at) {
  stamped_record(kRecordExit, 0, packed_fields(at.pid, at.pid, at.tid, at.tid, at.time), at);
}

void RecordWriter::mapping(ThreadMoment at, const Module& module) {
  constexpr size_t kLongestBuildId = 20;
  const Placement& placement = module.placement;
  std::string body = packed_fields(at.pid, at.tid, placement.start.value(), placement.size,
                                   placement.offset.value());
  std::string id;
  for (size_t digit = 0; digit < module.build_id.size(); digit += 2)
    id += static_cast<char>(parse_hex(module.build_id.substr(digit, 2)).value_or(0));
  const bool has_id = !id.empty() && id.size() <= kLongestBuildId;
  if (has_id) {
    body += packed_fields(static_cast<uint8_t>(id.size()), uint8_t{0}, uint16_t{0}) + id;
    body.append(kLongestBuildId - id.size(), '\0');
  } else {
    const FileIdentity& file = module.identity;
    body += packed_fields(uint32_t{major(file.device)}, uint32_t{minor(file.device)}, file.inode,
                          file.generation);
  }
  body += packed_fields(uint32_t{PROT_READ | PROT_EXEC}, uint32_t{MAP_PRIVATE}) +
          with_closing_nul(module.path);
  stamped_record(kRecordMmap2, has_id ? kModeUser | 1 << kHasBuildIdBit : kModeUser,
                 std::move(body), at);
}

/// Writes the notes that hold the rest of a large stack, and returns the sample with its top.
std::string RecordWriter::sample_body(ThreadMoment at, uint64_t nanos, const Snapshot& snapshot) {
  const std::string_view stack = snapshot.stack.substr(0, snapshot.stack.size() / 8 * 8);
  for (size_t begin = kMostStackInRecord; begin < stack.size(); begin += kMostStackInRecord) {
    note({NoteKind::kDeepStack, at.time, at.pid, at.tid, 0, 0,
          stack.substr(begin, kMostStackInRecord)});
  }
  const uint64_t abi = snapshot.is_64_bit ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
  std::string body = packed_fields(snapshot.program_counter, at.pid, at.tid, at.time, nanos,
                                   uint64_t{0} /* no call chain */, abi);
  for (const uint64_t value : snapshot.registers) body += bytes_of(value);
  const std::string_view top = stack.substr(0, kMostStackInRecord);
  body += packed_fields(uint64_t{top.size()});
  if (!top.empty()) body.append(top).append(packed_fields(uint64_t{top.size()}));
  return body;
}

void RecordWriter::sample(ThreadMoment at, uint64_t nanos, const Snapshot& snapshot) {
  record(kRecordSample, kModeUser, sample_body(at, nanos, snapshot));
}

void RecordWriter::stack(NoteKind kind, ThreadMoment at, const Snapshot& snapshot) {
  note({kind, at.time, at.pid, at.tid, snapshot.mask, 0, sample_body(at, 0, snapshot)});
}

void RecordWriter::note(const Note& note) {
  constexpr size_t kLongestText = 63 << 10;
  const std::string_view bytes = note.bytes.substr(0, kLongestText);
  std::string body(Note::kMagic);
  body += packed_fields(note.kind, note.time, note.pid, note.tid, note.first, note.second,
                        static_cast<uint32_t>(bytes.size()));
  body += bytes;
  // perf 7 warns of a record of this type that is smaller than its own would be.
  constexpr size_t kLeastBody = 72;
  body.resize(std::max(body.size(), kLeastBody));
  record(kRecordEventType, 0, body);
}

void RecordWriter::end_round() { record(kRecordFinishedRound, 0, {}); }

}  // namespace inlinegrind
