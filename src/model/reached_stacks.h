#pragma once

#include <cstdint>

#include "model/stack_tree.h"

namespace inlinegrind {

/// The nodes that lie on some chosen stacks. Callers that several of them share are passed once.
class ReachedStacks {
 public:
  explicit ReachedStacks(const StackTree& stacks) : stacks_(stacks), reached_(stacks.size()) {}

  /// Calls `visit(const StackNode&)` for each node that is reached for the first time, leaf first.
  template <class Visit>
  void add(StackId stack, Visit visit) {
    for (; stack && !contains(stack); stack = stacks_[stack].caller) {
      reached_[stack] = 1;
      visit(stacks_[stack]);
    }
  }
  void add(StackId stack) {
    add(stack, [](const StackNode&) {});
  }

  bool contains(StackId stack) const { return reached_[stack] != 0; }

 private:
  const StackTree& stacks_;
  IdVector<StackId, uint8_t> reached_;
};

}  // namespace inlinegrind
