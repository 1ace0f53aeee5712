#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Algorithms on directed graphs whose vertices are numbered from 0. None recurses.
namespace inlinegrind {

/// The search for cycles may always take this many steps, so only a huge graph is judged coarsely.
constexpr size_t kLeastSearchBudget = 4'000'000;

struct Edge {
  uint32_t from;
  uint32_t to;
};

class Digraph {
 public:
  /// Each vertex's successors keep the order of `edges`.
  Digraph(size_t vertices, std::span<const Edge> edges);

  size_t size() const { return starts_.size() - 1; }
  std::span<const uint32_t> successors(uint32_t vertex) const {
    return std::span(targets_).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
  }

  /// Depth-first from the vertices that nothing leads to, then from the rest. Only edges that close
  /// a cycle lead backwards in this order.
  std::vector<uint32_t> reverse_postorder() const;

  /// For each vertex, the number of its strongly connected component.
  std::vector<uint32_t> components() const;

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> targets_;
};

/// Takes the edges in order, and marks each that would close a cycle among those taken. The search
/// has a budget that is linear in the graph; past it, an edge that only might is marked too.
std::vector<bool> cycle_closers(size_t vertices, std::span<const Edge> edges);

}  // namespace inlinegrind
