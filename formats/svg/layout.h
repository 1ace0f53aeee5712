#pragma once

#include <vector>

#include "views/measure.h"

namespace inlinegrind {

/// The sums behind a box of a flame graph.
struct BoxCosts {
  Cost after = 0;
  Cost before = 0;
  /// What its width stands for: the magnitudes of both sides, so that what vanished still shows.
  double weight = 0;

  BoxCosts& operator+=(const BoxCosts& other) {
    after += other.after;
    before += other.before;
    weight += other.weight;
    return *this;
  }
};

/// All frames of one function under one box.
struct FlameBox {
  /// Null for the root.
  FunctionId function;
  uint32_t depth = 0;
  /// The weight to its left.
  double start = 0;
  BoxCosts costs;
  /// The parts of its weight in which it was inlined, and restored.
  double inlined = 0;
  double restored = 0;

  bool is_mostly(double part) const { return 2 * part > costs.weight; }
};

struct FlameLayout {
  /// The root first. The widest of a box's callees is leftmost.
  std::vector<FlameBox> boxes;
  /// The stacks were too deep to draw, so each function is drawn once on each.
  bool folds_recursion = false;
  /// They were still too deep, and the rows below some depth are left out.
  bool is_cut = false;
};

/// The widest boxes that a picture has room for.
FlameLayout lay_out_flames(const Profile& profile, const Measure& measure);

}  // namespace inlinegrind
