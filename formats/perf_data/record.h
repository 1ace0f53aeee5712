#pragma once

#include <cstdint>
#include <memory>

#include "base/byte_cursor.h"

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

enum CpuMode : uint16_t {
  kModeKernel = 1,
  kModeUser = 2,
  kModeHypervisor = 3,
  kModeGuestKernel = 4,
  kModeGuestUser = 5
};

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
  /// Whether it changes what later samples mean.
  bool changes_tasks() const {
    return type == kRecordMmap || type == kRecordMmap2 || type == kRecordComm ||
           type == kRecordFork || type == kRecordKernelSymbol;
  }
};

}  // namespace inlinegrind
