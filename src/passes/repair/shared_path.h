#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace inlinegrind {

/// One way in which control can pass from one node to another. Nodes are numbered from 0.
struct PathEdge {
  uint32_t from = 0;
  uint32_t to = 0;
  /// Which of `from`'s exits this is. An exit that may lead to several nodes has an edge to each.
  uint32_t exit = 0;
};

struct SharedStep {
  uint32_t node = 0;
  /// The exit by which the node was last left, if only one can have been.
  std::optional<uint32_t> exit;

  bool operator==(const SharedStep&) const = default;
};

/// The nodes that lie on every path from `start` to `goal`, in their order and without those two.
/// Nothing if there is no path.
std::optional<std::vector<SharedStep>> shared_path(std::span<const PathEdge> edges, uint32_t start,
                                                   uint32_t goal);

}  // namespace inlinegrind
