// Loads the jitdumps and perf maps of a recording's processes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <string>
#include <vector>

#include "base/containers/range_map.h"
#include "binary/binary_store.h"

namespace inlinegrind {

/// What the runtimes of a recording wrote about the code that they generated.
class GeneratedCode {
 public:
  GeneratedCode(BinaryStore& binaries, Diagnostics& diagnostics)
      : binaries_(binaries), diagnostics_(diagnostics) {}

  /// The functions of a jitdump, the earliest last. `timed` says that samples use the same clock as
  /// the jitdump. If they do not, every function gets the time 0.
  std::vector<const JitCode*> load_jitdump(const Module& file, bool timed);
  /// Keeps code that a record announced.
  const JitCode& keep(JitCode code) { return code_.emplace_back(std::move(code)); }

  /// The perf-PID.map of the process that mapped `mapped`.
  static Module perf_map_of(const Module& mapped);
  /// The code that this map lists inside `mapped`.
  std::vector<Placement> listed_inside(const Module& mapped);

 private:
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  std::deque<std::string> jitdump_bytes_;
  std::deque<JitCode> code_;
  absl::flat_hash_map<int32_t, RangeMap<RuntimeAddress, Placement>> listed_by_process_;
};

}  // namespace inlinegrind
