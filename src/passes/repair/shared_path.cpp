// A node lies on every path if the goal cannot be reached without it. Such nodes lie on a shortest
// path too, and come in the same order on all. So each node of one shortest path is taken out in
// turn, and the graph is searched backwards from the goal. The same search tells which of the
// node's exits can have been its last: those into what still reaches the goal.

#include "passes/repair/shared_path.h"

#include <algorithm>

namespace inlinegrind {
namespace {

constexpr uint32_t kNoNode = ~uint32_t{0};

/// For each node, the next on a shortest path to `goal` that avoids `avoided`.
std::vector<uint32_t> next_toward(const std::vector<std::vector<uint32_t>>& predecessors,
                                  uint32_t goal, uint32_t avoided) {
  std::vector<uint32_t> next(predecessors.size(), kNoNode);
  next[goal] = goal;
  std::vector<uint32_t> queue = {goal};
  for (size_t index = 0; index < queue.size(); ++index) {
    for (const uint32_t earlier : predecessors[queue[index]]) {
      if (earlier == avoided || next[earlier] != kNoNode) continue;
      next[earlier] = queue[index];
      queue.push_back(earlier);
    }
  }
  return next;
}

std::optional<uint32_t> only_exit(std::span<const PathEdge> edges, uint32_t node,
                                  const std::vector<uint32_t>& next) {
  std::optional<uint32_t> exit;
  for (const PathEdge& edge : edges) {
    if (edge.from != node || next[edge.to] == kNoNode) continue;
    if (exit && exit != edge.exit) return std::nullopt;
    exit = edge.exit;
  }
  return exit;
}

}  // namespace

std::optional<std::vector<SharedStep>> shared_path(std::span<const PathEdge> edges, uint32_t start,
                                                   uint32_t goal) {
  uint32_t last = std::max(start, goal);
  for (const PathEdge& edge : edges) last = std::max({last, edge.from, edge.to});
  std::vector<std::vector<uint32_t>> predecessors(last + size_t{1});
  for (const PathEdge& edge : edges) predecessors[edge.to].push_back(edge.from);

  const std::vector<uint32_t> shortest = next_toward(predecessors, goal, kNoNode);
  if (shortest[start] == kNoNode) return std::nullopt;
  std::vector<SharedStep> steps;
  for (uint32_t node = shortest[start]; node != goal; node = shortest[node]) {
    const std::vector<uint32_t> detours = next_toward(predecessors, goal, node);
    if (detours[start] == kNoNode) steps.push_back({node, only_exit(edges, node, detours)});
  }
  return steps;
}

}  // namespace inlinegrind
