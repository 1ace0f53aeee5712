#pragma once

#include <memory>
#include <string>

#include "base/byte_window.h"
#include "formats/perf_data/record.h"

namespace inlinegrind {

/// Cuts bytes into records, and unpacks the compressed ones.
class RecordStream {
 public:
  /// `offset` is that of the first byte in its file.
  RecordStream(std::unique_ptr<ByteWindow> bytes, bool swapped, uint64_t offset);
  RecordStream(const RecordStream&) = delete;
  RecordStream& operator=(const RecordStream&) = delete;
  ~RecordStream();

  /// False at the end, or where the bytes stop being records.
  bool next(Record& record);
  /// Why and where the records ended early; empty if they did not.
  const std::string& damage() const { return damage_; }

 private:
  class Unpacker;

  /// Like next(), but hands out compressed records as they are. May be called again after false.
  bool next_stored(Record& record);
  void skip_payload(const Record& record);
  bool at_perf_message() const;
  std::string_view held() const { return bytes_->held(); }

  std::unique_ptr<ByteWindow> bytes_;
  bool swapped_;
  uint64_t offset_;
  std::string damage_;
  std::unique_ptr<Unpacker> unpacker_;
  std::unique_ptr<RecordStream> unpacked_;
  uint64_t container_offset_ = 0;
};

}  // namespace inlinegrind
