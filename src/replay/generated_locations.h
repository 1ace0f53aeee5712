#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>

#include "binary/dwarf/jit_unwind_tables.h"
#include "model/profile.h"
#include "replay/address_space.h"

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

}  // namespace inlinegrind
