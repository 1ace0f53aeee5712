// perf.data's records as a stream: their types, their framing and their compression.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "base/containers/prefetch.h"
#include "base/io/byte_cursor.h"
#include "base/io/byte_source.h"

namespace inlinegrind {

enum RecordType : uint32_t {
  kRecordMmap = 1,
  kRecordLost = 2,
  kRecordComm = 3,
  kRecordExit = 4,
  kRecordThrottle = 5,
  kRecordFork = 7,
  kRecordSample = 9,
  kRecordMmap2 = 10,
  kRecordLostSamples = 13,
  kRecordSwitch = 14,
  kRecordSwitchOnCpu = 15,
  kRecordKernelSymbol = 17,
  kRecordDeferredChain = 22,
  // From here on perf wrote the record, not the kernel.
  kRecordAttributes = 64,
  kRecordEventType = 65,
  kRecordTracingData = 66,
  kRecordBuildId = 67,
  kRecordFinishedRound = 68,
  kRecordAuxTrace = 71,
  kRecordEventUpdate = 78,
  kRecordFeature = 80,
  kRecordCompressed = 81,
  kRecordCompressed2 = 83,
  kRecordSimpleperfIds = 32774,
};

/// The sections that describe a recording.
enum Feature : uint64_t {
  kFeatureBuildIds = 2,
  kFeatureHostname = 3,
  kFeatureRelease = 4,
  kFeatureVersion = 5,
  kFeatureArchitecture = 6,
  kFeatureCoreCounts = 7,
  kFeatureProcessor = 8,
  kFeatureCommandLine = 11,
  kFeatureEventNames = 12,
  kFeatureSampleTimes = 21,
  kFeatureDirectory = 24,
  kFeatureClock = 29,
  kFeatureSimpleperfFiles = 128,
  kFeatureSimpleperfNotes = 129,
  kFeatureSimpleperfFileMessages = 132,
};

enum CpuMode : uint16_t {
  kModeKernel = 1,
  kModeUser = 2,
  kModeHypervisor = 3,
  kModeGuestKernel = 4,
  kModeGuestUser = 5
};

// What the high bits of a record's `misc` mean depends on its type.
constexpr int kExecBit = 13;
constexpr int kSynthesizedForkBit = 13;
constexpr int kSwitchOutBit = 13;
constexpr int kDataMappingBit = 13;
constexpr int kPreemptedBit = 14;
constexpr int kHasBuildIdBit = 14;
constexpr int kFilteredOnPurposeBit = 15;

constexpr size_t kPipeHeaderBytes = 16;
constexpr size_t kRecordHeaderBytes = 8;

struct Record {
  uint32_t type = 0;
  uint16_t misc = 0;
  ByteCursor body;
  /// Keeps `body` alive.
  std::shared_ptr<const void> storage;
  /// In the file; for a compressed record, that of its container.
  uint64_t offset = 0;
  uint64_t time = 0;

  uint16_t cpu_mode() const { return misc & 7; }
  bool has_flag(int bit) const { return (misc >> bit & 1) != 0; }
  /// Two kinds of record are followed by bytes that their size leaves out.
  uint64_t payload_size() const {
    if (type == kRecordAuxTrace) return ByteCursor(body).u64();
    return type == kRecordTracingData ? (uint64_t{ByteCursor(body).u32()} + 7) / 8 * 8 : 0;
  }
  /// Whether it changes what later samples mean.
  bool changes_tasks() const {
    return type == kRecordMmap || type == kRecordMmap2 || type == kRecordComm ||
           type == kRecordFork || type == kRecordKernelSymbol;
  }
  /// Begins to fetch what is read first of a sample: its fields, the top of its stack copy, and the
  /// copy's length at the end.
  void prefetch() const {
    constexpr size_t kCacheLine = 64;
    constexpr size_t kPrefetchedBytes = 1024;
    const std::string_view bytes = body.rest();
    for (size_t at = 0; at < std::min(bytes.size(), kPrefetchedBytes); at += kCacheLine)
      prefetch_memory(bytes.data() + at);
    if (!bytes.empty()) prefetch_memory(&bytes.back());
  }
};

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
