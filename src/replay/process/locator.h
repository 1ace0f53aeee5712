// Turns a run-time address into a location, which is a module and an offset in its file.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/containers/prefetch.h"
#include "base/limits.h"
#include "binary/dwarf/unwind_table.h"
#include "model/profile.h"
#include "replay/process/address_space.h"

namespace inlinegrind {

/// Locations in code that a runtime announced. Other code may take its place later, so they are
/// named at once.
class GeneratedLocations {
 public:
  explicit GeneratedLocations(Profile& profile) : profile_(profile) {}

  /// `location` lies `offset` bytes into the named code of `mapping`.
  LocationId intern(Location location, const Mapping& mapping, uint64_t offset);
  /// How to unwind from a location, if its jitdump tells.
  std::optional<UnwindRule> rule_at(LocationId location);

 private:
  FrameId frame_in(const Mapping& mapping, uint64_t offset);

  Profile& profile_;
  /// The code that a location lies in, and how far.
  absl::flat_hash_map<LocationId, std::pair<const JitCode*, uint64_t>> places_;
  JitUnwindTables tables_;
};

/// A repeated address costs one look into a direct-mapped cache.
class Locator {
 public:
  explicit Locator(Profile& profile) : profile_(profile), generated_(profile) {}

  /// An address outside all mappings gives a location in the unknown module.
  LocationId locate(const AddressSpace& space, RuntimeAddress address, bool is_return) {
    const uint64_t tag = space.tag(is_return);
    Slot& slot = cache_[cache_index(address, tag, kCacheBits)];
    if (slot.address != address || slot.tag != tag)
      slot = {address, tag, intern(space, address, is_return)};
    return slot.location;
  }

  /// Asks for the memory that locate() will read for an address that is no return address.
  void prefetch(const AddressSpace& space, RuntimeAddress address) const {
    prefetch_memory(&cache_[cache_index(address, space.tag(false), kCacheBits)]);
  }

  LocationId truncation_mark();
  GeneratedLocations& generated() { return generated_; }

 private:
  static constexpr int kCacheBits = unless_fuzzing(15, 4);
  struct Slot {
    RuntimeAddress address;
    uint64_t tag = ~uint64_t{0};
    LocationId location;
  };

  LocationId intern(const AddressSpace& space, RuntimeAddress address, bool is_return);

  Profile& profile_;
  std::vector<Slot> cache_{size_t{1} << kCacheBits};
  LocationId truncation_mark_;
  GeneratedLocations generated_;
};

}  // namespace inlinegrind
