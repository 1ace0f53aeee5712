#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// What a filter makes of one stack.
struct StackFate {
  StackId becomes;
  /// Samples that end here are removed.
  bool is_dropped = false;
  /// The function that the stack's last call entered is gone, so those calls count for nothing.
  bool loses_call = false;
};

/// Moves samples to other stacks, with the call counts of both sides of a comparison. It has to be
/// made before any location changes.
class StackMover {
 public:
  explicit StackMover(Profile& profile);

  /// `fates` has one for each stack that there was at the start.
  void move(const IdVector<StackId, StackFate>& fates, const StackFate& of_empty_stack = {});

 private:
  void move_counted_calls(const IdVector<StackId, StackFate>& fates);

  Profile& profile_;
  IdVector<StackId, double> calls_;
};

}  // namespace inlinegrind
