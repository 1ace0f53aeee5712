#pragma once

#include <span>
#include <vector>

#include "base/input_limits.h"
#include "model/profile.h"

namespace inlinegrind {

inline void check_stack_depth(size_t depth) {
  if (depth > kMaxStackDepth) throw Error("a stack is deeper than the limit of {}", kMaxStackDepth);
}

/// Interns stacks. Successive samples mostly share their callers, and those cost no look-up.
class StackBuilder {
 public:
  explicit StackBuilder(Profile& profile) : profile_(profile) {}

  StackId intern(std::span<const LocationId> leaf_first) {
    check_stack_depth(leaf_first.size());
    auto location = leaf_first.rbegin();
    size_t shared = 0;
    while (location != leaf_first.rend() && shared < previous_.size() &&
           previous_[shared].location == *location) {
      ++location;
      ++shared;
    }
    previous_.resize(leaf_first.size());
    StackId stack = shared == 0 ? StackId() : previous_[shared - 1].stack;
    for (; location != leaf_first.rend(); ++location, ++shared) {
      stack = profile_.stacks.intern({stack, *location});
      previous_[shared] = {*location, stack};
    }
    return stack;
  }

 private:
  struct Level {
    LocationId location;
    StackId stack;
  };

  Profile& profile_;
  std::vector<Level> previous_;
};

}  // namespace inlinegrind
