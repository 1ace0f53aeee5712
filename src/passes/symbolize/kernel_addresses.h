#pragma once

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Replaces the kernel's run-time addresses by ones that do not tell where it was loaded. Naming
/// needs the true addresses and forgets the boot that they belong to, so this takes two steps.
class KernelAddresses {
 public:
  /// Before the locations are named.
  explicit KernelAddresses(const Profile& profile);
  /// After that.
  void hide(Profile& profile, const BinaryStore& binaries) const;

 private:
  /// The recorded module of each location.
  IdVector<LocationId, ModuleId> recorded_;
};

}  // namespace inlinegrind
