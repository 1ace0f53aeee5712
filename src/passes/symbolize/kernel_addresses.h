#pragma once

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Replaces the kernel's run-time addresses by ones that do not reveal where it was loaded. It
/// takes two steps, since assign_frames() needs the true addresses but forgets their boot.
class KernelAddresses {
 public:
  /// Construct it before assign_frames().
  explicit KernelAddresses(const Profile& profile);
  /// Call this after assign_frames().
  void hide(Profile& profile, const BinaryStore& binaries) const;

 private:
  /// The recorded module of each location.
  IdVector<LocationId, ModuleId> recorded_;
};

}  // namespace inlinegrind
