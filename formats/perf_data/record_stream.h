#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "formats/perf_data/record.h"

namespace inlinegrind {

/// Cuts bytes into records, and unpacks the compressed ones. Records point into blocks that are
/// used again once no record holds them.
class RecordStream {
 public:
  /// `offset` is that of the source's first byte in its file.
  RecordStream(ByteSource& source, bool swapped, uint64_t offset);
  RecordStream(const RecordStream&) = delete;
  RecordStream& operator=(const RecordStream&) = delete;
  ~RecordStream();

  /// False at the end, or where the bytes stop being records.
  bool next(Record& record);
  /// Why and where the records ended early; empty if they did not.
  const std::string& damage() const { return damage_; }

 private:
  class Unpacker;
  using Block = std::shared_ptr<std::vector<char>>;

  /// Like next(), but hands out compressed records as they are. May be called again after false.
  bool next_stored(Record& record);
  bool fill(size_t needed);
  void skip_payload(const Record& record);
  bool at_perf_message() const;
  std::string_view held() const { return {block_->data() + begin_, end_ - begin_}; }

  ByteSource& source_;
  bool swapped_;
  uint64_t offset_;
  std::vector<Block> blocks_;
  size_t next_block_ = 0;
  Block block_;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::string damage_;
  std::unique_ptr<Unpacker> unpacker_;
  std::unique_ptr<RecordStream> unpacked_;
  uint64_t container_offset_ = 0;
};

}  // namespace inlinegrind
