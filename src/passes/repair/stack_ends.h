#pragma once

#include <cstddef>

#include "passes/repair/recorded_calls.h"

namespace inlinegrind {

/// Tells from a stack's outermost frames whether callers are missing above them.
class StackEnds {
 public:
  StackEnds(const Profile& profile, Sites& sites, const RecordedCalls& calls)
      : profile_(profile), sites_(sites), calls_(calls) {}

  /// Whether the location says nothing: it marks a cut, or is an address outside all code.
  bool is_blank(LocationId location);
  bool is_cut_mark(LocationId location) const;

  // These judge the outermost location that is not blank.
  bool is_whole(LocationId root);
  /// Whether a chain of frame pointers that goes no further broke there.
  bool breaks_chain(LocationId root, bool below_stray_address);

  bool runs_main(LocationId caller) const { return calls_[caller].runs_main; }
  /// If no stack does, they may all have been shortened on purpose.
  bool any_reaches_root();
  /// How many distinct roots of the profile's stacks look like the ends of broken chains.
  size_t count_broken_chains();

  /// Whether `caller` is where a fiber's stack begins, so that whatever lies above it is no caller.
  /// It is then bound to the entry's first byte.
  bool starts_fiber(LocationId caller, LocationId callee);

 private:
  ElfAddress fiber_entry_at(LocationId location);

  const Profile& profile_;
  Sites& sites_;
  const RecordedCalls& calls_;
  absl::flat_hash_map<LocationId, bool> whole_;
  absl::flat_hash_map<LocationId, ElfAddress> fiber_entries_;
};

}  // namespace inlinegrind
