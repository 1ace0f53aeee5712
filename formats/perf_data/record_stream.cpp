#include "formats/perf_data/record_stream.h"

#include <zstd.h>

#include <algorithm>

#include "base/c_handle.h"
#include "base/fuzzing.h"

namespace inlinegrind {
namespace {

// A record has at most 64 kB.
constexpr size_t kRecordBlockBytes = unless_fuzzing<size_t>(256 << 10, 64 << 10);

}  // namespace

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

RecordStream::RecordStream(ByteSource& source, bool swapped, uint64_t offset)
    : source_(source),
      swapped_(swapped),
      offset_(offset),
      block_(std::make_shared<std::vector<char>>()) {}

RecordStream::~RecordStream() = default;

bool RecordStream::fill(size_t needed) {
  if (end_ - begin_ >= needed) return true;
  if (block_->size() - begin_ < needed) {
    // Blocks fall free in about the order in which they were filled.
    Block fresh;
    for (size_t tries = std::min<size_t>(blocks_.size(), 8); tries > 0 && !fresh; --tries) {
      next_block_ = (next_block_ + 1) % blocks_.size();
      if (blocks_[next_block_].use_count() == 1) fresh = blocks_[next_block_];
    }
    if (!fresh)
      fresh = blocks_.emplace_back(std::make_shared<std::vector<char>>(kRecordBlockBytes));
    end_ = held().copy(fresh->data(), fresh->size());
    begin_ = 0;
    block_ = std::move(fresh);
  }
  while (end_ - begin_ < needed) {
    const size_t count = source_.read_some(block_->data() + end_, block_->size() - end_);
    if (count == 0) return false;
    end_ += count;
  }
  return true;
}

bool RecordStream::next_stored(Record& record) {
  if (!fill(kRecordHeaderBytes) || at_perf_message()) return false;
  ByteCursor header(held(), swapped_);
  record.type = header.u32();
  record.misc = header.u16();
  const uint16_t size = header.u16();
  if (size < kRecordHeaderBytes) throw Error("a record has the size {}", size);
  if (!fill(size)) return false;
  record.body = ByteCursor(held().substr(kRecordHeaderBytes, size - kRecordHeaderBytes), swapped_);
  record.storage = block_;
  record.offset = offset_;
  begin_ += size;
  offset_ += size;
  return true;
}

/// Two kinds of record are followed by bytes that their size leaves out.
void RecordStream::skip_payload(const Record& record) {
  ByteCursor body = record.body;
  uint64_t left = record.type == kRecordAuxTrace ? body.u64() : (uint64_t{body.u32()} + 7) / 8 * 8;
  while (left > 0) {
    if (!fill(1)) throw Error("the file is cut short inside trace data");
    const size_t count = std::min<uint64_t>(left, end_ - begin_);
    begin_ += count;
    offset_ += count;
    left -= count;
  }
}

/// With `2>&1`, perf's closing words end up in the pipe.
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
        unpacked_ = std::make_unique<RecordStream>(*unpacker_, swapped_, 0);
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
