#pragma once

#include "passes/repair/sites.h"

namespace inlinegrind {

/// The call that a caller on some stack was making.
struct RecordedCall {
  /// False if the code has no call there: the frame was interrupted, or is no true frame.
  bool exists = false;
  /// It is the call by which libc's start-up code runs `main`.
  bool runs_main = false;
  Destination destination;
  /// That of a direct call's target, which holds most callees.
  ElfRange target;
};

class RecordedCalls {
 public:
  /// Also settles what the callers' addresses mean, where `sites` leaves that open.
  RecordedCalls(const Profile& profile, Sites& sites);

  const RecordedCall& operator[](LocationId caller) const { return calls_[index_[caller]]; }

 private:
  /// The first stands for every location that makes no call.
  std::vector<RecordedCall> calls_{1};
  IdVector<LocationId, uint32_t> index_;
};

}  // namespace inlinegrind
