// The mappings of one process at one moment of the recording.
#pragma once

#include <atomic>

#include "binary/symbols/jit_symbols.h"
#include "model/module.h"
#include "replay/process/shared_range_map.h"

namespace inlinegrind {

struct Mapping {
  ModuleId module;
  Placement placement;
  /// Generated code whose name came with it.
  const JitCode* named_code = nullptr;
};

/// The end of a placement, or the highest address if it would wrap around.
inline RuntimeAddress end_of(const Placement& placement) {
  const RuntimeAddress end = placement.start + placement.size;
  return end < placement.start ? RuntimeAddress(~uint64_t{0}) : end;
}

/// Code without a file keeps its run-time addresses.
inline Placement fileless(Placement placement) {
  placement.offset = FileOffset(placement.start.value());
  return placement;
}

/// Fibonacci hashing. The tag is moved clear of the bits in which nearby addresses differ.
inline size_t cache_index(RuntimeAddress address, uint64_t tag, int bits) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  constexpr int kTagShift = 20;
  return (address.value() + (tag << kTagShift)) * kGoldenRatio >> (64 - bits);
}

/// The code mapped into one process, or into the kernel. Copies share what they have in common.
class AddressSpace {
 public:
  using Mappings = SharedRangeMap<RuntimeAddress, Mapping>;

  /// There is no record of unmapping: a new mapping replaces whatever it overlaps.
  void map(const Mapping& mapping) {
    change().assign(mapping.placement.start, end_of(mapping.placement), mapping);
  }

  void unmap(const Placement& placement) {
    if (find(placement.start) != nullptr) change().erase(placement.start, end_of(placement));
  }

  const Mapping* find(RuntimeAddress address) const { return mappings_.find(address); }
  const Mappings& mappings() const { return mappings_; }
  /// Spaces of the same version have the same mappings.
  uint64_t version() const { return version_; }
  /// A cache key: this and an address together determine the address's location.
  uint64_t tag(bool is_return) const { return version_ << 1 | (is_return ? 1 : 0); }

 private:
  Mappings& change() {
    static std::atomic<uint64_t> last_version = 0;
    version_ = ++last_version;
    return mappings_;
  }

  Mappings mappings_;
  uint64_t version_ = 0;
};

}  // namespace inlinegrind
