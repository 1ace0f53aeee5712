#include "formats/perf_data/file/record_stream.h"

#include <zstd.h>

#include <algorithm>

#include "base/containers/prefetch.h"
#include "base/io/handles.h"

namespace inlinegrind {

/// All the compressed records of a file are one zstd stream that is never closed.
class RecordStream::Unpacker final : public ByteSource {
 public:
  void feed(const Record& record) {
    record_ = record;
    ByteCursor body = record.body;
    const std::string_view packed =
        record.type == kRecordCompressed2 ? body.bytes(body.u64()) : body.rest();
    in_ = {packed.data(), packed.size(), 0};
  }

  size_t read_some(char* buffer, size_t size) override {
    ZSTD_outBuffer out{buffer, size, 0};
    while (out.pos == 0 && (in_.pos < in_.size || may_have_more_)) {
      const size_t status = ZSTD_decompressStream(stream_.get(), &out, &in_);
      if (ZSTD_isError(status) != 0) throw Error("{}", ZSTD_getErrorName(status));
      may_have_more_ = out.pos == out.size;
    }
    return out.pos;
  }

 private:
  CHandle<ZSTD_DStream, ZSTD_freeDStream> stream_{ZSTD_createDStream()};
  Record record_;
  ZSTD_inBuffer in_{};
  bool may_have_more_ = false;
};

RecordStream::RecordStream(std::unique_ptr<ByteWindow> bytes, bool swapped, uint64_t offset)
    : bytes_(std::move(bytes)), swapped_(swapped), offset_(offset) {}

RecordStream::~RecordStream() = default;

bool RecordStream::next_stored(Record& record) {
  if (!bytes_->fill(kRecordHeaderBytes) || at_perf_message()) return false;
  ByteCursor header(held(), swapped_);
  record.type = header.u32();
  record.misc = header.u16();
  const uint16_t size = header.u16();
  if (size < kRecordHeaderBytes) throw Error("a record has the size {}", size);
  if (!bytes_->fill(size)) return false;
  record.body = ByteCursor(held().substr(kRecordHeaderBytes, size - kRecordHeaderBytes), swapped_);
  record.storage = bytes_->owner();
  record.offset = offset_;
  // A header's position is known only after reading the one before, but most samples have the same
  // size, so we can guess ahead.
  constexpr size_t kRecordsAhead = 4;
  if (kRecordsAhead * size < held().size()) prefetch_memory(&held()[kRecordsAhead * size]);
  bytes_->skip(size);
  offset_ += size;
  return true;
}

void RecordStream::skip_payload(const Record& record) {
  for (uint64_t left = record.payload_size(); left > 0;) {
    if (!bytes_->fill(1)) throw Error("the file is cut short inside trace data");
    const size_t count = std::min<uint64_t>(left, held().size());
    bytes_->skip(count);
    offset_ += count;
    left -= count;
  }
}

/// With `2>&1`, perf's final status message ends up in the pipe.
bool RecordStream::at_perf_message() const { return held().starts_with("[ perf r"); }

bool RecordStream::next(Record& record) {
  try {
    while (damage_.empty()) {
      if (unpacked_ && unpacked_->next_stored(record)) {
        record.offset = container_offset_;
        return true;
      }
      if (!next_stored(record)) {
        const bool mid_record =
            (!held().empty() && !at_perf_message()) || (unpacked_ && !unpacked_->held().empty());
        if (mid_record) throw Error("the file is cut short inside a record");
        return false;
      }
      if (record.type == kRecordAuxTrace || record.type == kRecordTracingData) skip_payload(record);
      if (record.type != kRecordCompressed && record.type != kRecordCompressed2) return true;
      if (!unpacker_) {
        unpacker_ = std::make_unique<Unpacker>();
        unpacked_ = std::make_unique<RecordStream>(window_on(*unpacker_), swapped_, 0);
      }
      container_offset_ = record.offset;
      unpacker_->feed(record);
    }
  } catch (const Error& error) {
    damage_ = fmt::format("offset {}: {}", offset_, error.what());
  }
  return false;
}

}  // namespace inlinegrind
