#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Finds the frames that a stack gained between a sampled instruction and the interrupt.
class Skid {
 public:
  Skid(const Profile& profile, BinaryStore& binaries) : profile_(profile), binaries_(binaries) {}

  /// How many of the first `frames` give way to `sampled`. It may be none.
  size_t frames_replaced_by(LocationId sampled, std::span<const LocationId> frames);

 private:
  bool is_in_kernel(LocationId id) const;
  bool in_one_function(LocationId one, LocationId other);
  std::string_view function_at(LocationId id);

  const Profile& profile_;
  BinaryStore& binaries_;
  IdVector<LocationId, std::optional<std::string_view>> functions_;
};

}  // namespace inlinegrind
