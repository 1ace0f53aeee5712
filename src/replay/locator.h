#pragma once

#include <cstdint>
#include <vector>

#include "base/fuzzing.h"
#include "binary/dwarf/jit_unwind_tables.h"
#include "model/profile.h"
#include "replay/address_space.h"

namespace inlinegrind {

/// Turns run-time addresses into locations. A repeated address costs one look into a cache.
class Locator {
 public:
  explicit Locator(Profile& profile) : profile_(profile) {}

  /// An address outside all mappings gives a location in the unknown module.
  LocationId locate(const AddressSpace& space, RuntimeAddress address, bool is_return) {
    const uint64_t tag = space.tag(is_return);
    Slot& slot = cache_[cache_index(address, tag, kCacheBits)];
    if (slot.address != address || slot.tag != tag)
      slot = {address, tag, intern(space, address, is_return)};
    return slot.location;
  }

  LocationId truncation_mark();

  /// How to unwind from a location in generated code, if its jitdump tells.
  std::optional<UnwindRule> generated_rule(LocationId location);

 private:
  static constexpr int kCacheBits = unless_fuzzing(15, 4);
  struct Slot {
    RuntimeAddress address;
    uint64_t tag = ~uint64_t{0};
    LocationId location;
  };

  LocationId intern(const AddressSpace& space, RuntimeAddress address, bool is_return);
  FrameId frame_in(const Mapping& mapping, uint64_t offset);

  Profile& profile_;
  std::vector<Slot> cache_{size_t{1} << kCacheBits};
  LocationId truncation_mark_;
  /// The code that a location lies in, and how far.
  absl::flat_hash_map<LocationId, std::pair<const JitCode*, uint64_t>> generated_;
  JitUnwindTables generated_tables_;
};

}  // namespace inlinegrind
