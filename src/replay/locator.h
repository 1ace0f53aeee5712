#pragma once

#include <cstdint>
#include <vector>

#include "base/fuzzing.h"
#include "model/profile.h"
#include "replay/address_space.h"
#include "replay/generated_locations.h"

namespace inlinegrind {

/// Turns run-time addresses into locations. A repeated address costs one look into a cache.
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
