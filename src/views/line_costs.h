// Costs by source file and line.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "views/measure.h"

namespace inlinegrind {

struct LineCosts {
  Cost self = 0;
  /// With the inlined and called code that the line leads to.
  Cost inclusive = 0;
};

struct FileCosts {
  StringId file;
  /// Of the file as a whole, which includes its code that has no line.
  LineCosts whole;
  /// By number.
  std::map<uint32_t, LineCosts> lines;
};

/// The source files and lines on the stacks of `samples`, the file of the largest self cost first.
/// A sample counts once, however often a line or a file is on its stack.
std::vector<FileCosts> line_costs(const Profile& profile, const Measure& measure,
                                  std::span<const SampleId> samples);

struct LeafLine {
  StringId file;
  uint32_t line = 0;
  Cost cost = 0;
};

/// The lines on which `samples` end, the costliest first.
std::vector<LeafLine> leaf_lines(const Profile& profile, EventId event,
                                 std::span<const SampleId> samples);

}  // namespace inlinegrind
