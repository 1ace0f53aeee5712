#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/range_map.h"
#include "binary/jit_symbols.h"
#include "model/module.h"

namespace inlinegrind {

struct Mapping {
  ModuleId module;
  Placement placement;
  /// Generated code whose name came with it.
  const JitCode* named_code = nullptr;
};

/// The code mapped into one process, or into the kernel. Copies share their mappings until changed.
class AddressSpace {
 public:
  /// There is no record of unmapping: a new mapping replaces whatever it overlaps.
  void map(const Mapping& mapping) {
    change().assign(mapping.placement.start, end_of(mapping.placement), mapping);
  }

  void unmap(const Placement& placement) {
    if (find(placement.start) != nullptr) change().erase(placement.start, end_of(placement));
  }

  const Mapping* find(RuntimeAddress address) const { return state_->mappings.find(address); }
  const RangeMap<RuntimeAddress, Mapping>& mappings() const { return state_->mappings; }
  /// Spaces of the same version have the same mappings.
  uint64_t version() const { return state_->version; }

 private:
  struct State {
    RangeMap<RuntimeAddress, Mapping> mappings;
    uint64_t version = 0;
  };

  static RuntimeAddress end_of(const Placement& placement) {
    const RuntimeAddress end = placement.start + placement.size;
    return end < placement.start ? RuntimeAddress(~uint64_t{0}) : end;
  }

  RangeMap<RuntimeAddress, Mapping>& change() {
    static std::atomic<uint64_t> last_version = 0;
    if (state_.use_count() > 1) state_ = std::make_shared<State>(*state_);
    state_->version = ++last_version;
    return state_->mappings;
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace inlinegrind
