#include "record/perf/perf_relay.h"

#include <cstring>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

bool PerfRelay::pump(int pipe) {
  if (held_ == buffer_.size()) buffer_.resize(2 * held_);
  const ssize_t count = ::read(pipe, &buffer_[held_], buffer_.size() - held_);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  std::string_view rest(buffer_.data(), held_ + count);
  while (const size_t used = pass_on(rest)) rest.remove_prefix(used);
  std::memmove(buffer_.data(), rest.data(), held_ = rest.size());
  supervisor_.count(taken_, lost_);
  return true;
}

size_t PerfRelay::pass_on(std::string_view bytes) {
  if (!has_header_) {
    if (bytes.size() < kPipeHeaderBytes) return 0;
    supervisor_.stream() += bytes.substr(0, kPipeHeaderBytes);
    has_header_ = true;
    return kPipeHeaderBytes;
  }
  if (bytes.size() < kRecordHeaderBytes) return 0;
  ByteCursor header(bytes);
  Record record{.type = header.u32(), .misc = header.u16()};
  const uint16_t size = header.u16();
  if (size < kRecordHeaderBytes) throw Error("perf wrote a record of size {}", size);
  if (bytes.size() < size) return 0;
  record.body = header.take(size - kRecordHeaderBytes);
  if (header.size() < record.payload_size()) return 0;
  bytes = bytes.substr(0, size + record.payload_size());
  pass_on_record(record, bytes);
  return bytes.size();
}

void PerfRelay::pass_on_record(const Record& record, std::string_view whole) {
  if (record.type == kRecordSample) return pass_on_sample(record, whole);
  supervisor_.stream() += whole;
  if (record.type == kRecordAttributes) events_.add_declared(record.body);
  if (record.type == kRecordComm) {
    supervisor_.stream() += std::exchange(mappings_, {});
    note_program(record);
  }
  if (ByteCursor body = record.body; record.type == kRecordLost) {
    body.skip(8);  // id
    lost_ += body.u64();
  }
}

/// The record comes some milliseconds late, so a process may have ended or have executed another
/// program. Only one that ran very briefly goes without its arguments for that.
void PerfRelay::note_program(const Record& record) {
  ByteCursor body = record.body;
  const ThreadMoment at{body.i32(), body.i32(), events_.time_of(record.type, record.body)};
  if (at.pid != at.tid || (at.time != 0 && !record.has_flag(kExecBit))) return;
  const std::optional<TaskStat> stat = TaskStat::parse(ProcFile(at.pid, "stat").read());
  if (stat && stat->name == body.c_string() && stat->name != kLauncherName)
    supervisor_.note_arguments(at);
}

/// A stack copy is stored as its size, its bytes, and how many of those the kernel has filled.
void PerfRelay::pass_on_sample(const Record& record, std::string_view whole) {
  ++taken_;
  std::string& stream = supervisor_.stream();
  const std::optional<size_t> event = events_.of_sample(record.body);
  const std::string_view stack = event ? SampleFields(events_[*event], record.body).stack : "";
  if (stack.empty()) {
    stream += whole;
    return;
  }
  const auto begin = static_cast<size_t>(stack.data() - whole.data());
  const uint64_t stored = ByteCursor(whole.substr(begin - 8)).u64();
  const uint64_t kept = std::min<uint64_t>((stack.size() + 7) / 8 * 8, stored);
  stream.append(whole.substr(0, kRecordHeaderBytes - 2))
      .append(bytes_of(static_cast<uint16_t>(whole.size() - stored + kept)))
      .append(whole.substr(kRecordHeaderBytes, begin - 8 - kRecordHeaderBytes))
      .append(bytes_of(kept))
      .append(whole.substr(begin, kept))
      .append(whole.substr(begin + stored));
}

}  // namespace inlinegrind
