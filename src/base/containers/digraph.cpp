#include "base/containers/digraph.h"

#include <algorithm>
#include <numeric>

namespace inlinegrind {
namespace {

constexpr uint32_t kUnassigned = ~uint32_t{0};

/// Keeps a growing acyclic graph in topological order, after Pearce and Kelly: an edge that leads
/// backwards costs a search of only the vertices between its ends.
class GrowingOrder {
 public:
  GrowingOrder(const std::vector<uint32_t>& order, size_t budget)
      : rank_(order.size()),
        successors_(order.size()),
        predecessors_(order.size()),
        seen_(order.size()),
        budget_(budget) {
    for (uint32_t rank = 0; rank < order.size(); ++rank) rank_[order[rank]] = rank;
  }

  bool try_add(Edge edge) {
    if (rank_[edge.from] >= rank_[edge.to] && !reorder(edge)) return false;
    successors_[edge.from].push_back(edge.to);
    predecessors_[edge.to].push_back(edge.from);
    return true;
  }

 private:
  bool reorder(Edge edge) {
    std::vector<uint32_t> below;
    std::vector<uint32_t> above;
    if (edge.from == edge.to || !collect(edge.to, edge.from, successors_, below) ||
        !collect(edge.from, edge.to, predecessors_, above)) {
      return false;
    }
    const auto by_rank = [&](uint32_t left, uint32_t right) { return rank_[left] < rank_[right]; };
    std::sort(above.begin(), above.end(), by_rank);
    std::sort(below.begin(), below.end(), by_rank);
    above.insert(above.end(), below.begin(), below.end());
    std::vector<uint32_t> ranks(above.size());
    std::transform(above.begin(), above.end(), ranks.begin(),
                   [&](uint32_t vertex) { return rank_[vertex]; });
    std::sort(ranks.begin(), ranks.end());
    for (size_t index = 0; index < above.size(); ++index) rank_[above[index]] = ranks[index];
    return true;
  }

  /// Collects what `start` reaches between its rank and that of `limit`. False if `limit` is one.
  bool collect(uint32_t start, uint32_t limit, const std::vector<std::vector<uint32_t>>& links,
               std::vector<uint32_t>& found) {
    const auto [low, high] = std::minmax(rank_[start], rank_[limit]);
    seen_[start] = ++search_;
    found = {start};
    for (size_t next = 0; next < found.size(); ++next) {
      for (const uint32_t vertex : links[found[next]]) {
        if (vertex == limit || budget_ == 0) return false;
        --budget_;
        if (rank_[vertex] < low || rank_[vertex] > high || seen_[vertex] == search_) continue;
        seen_[vertex] = search_;
        found.push_back(vertex);
      }
    }
    return true;
  }

  std::vector<uint32_t> rank_;
  std::vector<std::vector<uint32_t>> successors_;
  std::vector<std::vector<uint32_t>> predecessors_;
  std::vector<uint32_t> seen_;
  uint32_t search_ = 0;
  size_t budget_;
};

}  // namespace

Digraph::Digraph(size_t vertices, std::span<const Edge> edges)
    : starts_(vertices + 1), targets_(edges.size()) {
  for (const Edge& edge : edges) ++starts_[edge.from + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<uint32_t> next = starts_;
  for (const Edge& edge : edges) targets_[next[edge.from]++] = edge.to;
}

std::vector<uint32_t> Digraph::reverse_postorder() const {
  std::vector<bool> is_target(size());
  for (const uint32_t target : targets_) is_target[target] = true;
  std::vector<uint32_t> roots(size());
  std::iota(roots.begin(), roots.end(), 0);
  std::stable_partition(roots.begin(), roots.end(),
                        [&](uint32_t vertex) { return !is_target[vertex]; });

  std::vector<uint32_t> order;
  std::vector<bool> seen(size());
  std::vector<std::pair<uint32_t, size_t>> path;
  const auto visit = [&](uint32_t vertex) {
    if (!seen[vertex]) path.emplace_back(vertex, 0);
    seen[vertex] = true;
  };
  for (const uint32_t root : roots) {
    for (visit(root); !path.empty();) {
      auto& [vertex, next] = path.back();
      if (next < successors(vertex).size()) {
        visit(successors(vertex)[next++]);
      } else {
        order.push_back(vertex);
        path.pop_back();
      }
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Kosaraju: in this order, what reaches a vertex and is not yet assigned is its component.
std::vector<uint32_t> Digraph::components() const {
  std::vector<Edge> reversed;
  for (uint32_t vertex = 0; vertex < size(); ++vertex) {
    for (const uint32_t target : successors(vertex)) reversed.push_back({target, vertex});
  }
  const Digraph backwards(size(), reversed);
  std::vector<uint32_t> component(size(), kUnassigned);
  std::vector<uint32_t> pending;
  for (const uint32_t leader : reverse_postorder()) {
    for (pending = {leader}; !pending.empty();) {
      const uint32_t vertex = pending.back();
      pending.pop_back();
      if (component[vertex] != kUnassigned) continue;
      component[vertex] = leader;
      pending.insert(pending.end(), backwards.successors(vertex).begin(),
                     backwards.successors(vertex).end());
    }
  }
  return component;
}

std::vector<bool> cycle_closers(size_t vertices, std::span<const Edge> edges) {
  const Digraph graph(vertices, edges);
  const std::vector<uint32_t> component = graph.components();
  constexpr size_t kStepsPerEdge = 64;
  GrowingOrder order(graph.reverse_postorder(), kStepsPerEdge * edges.size() + kLeastSearchBudget);
  std::vector<bool> closes;
  closes.reserve(edges.size());
  for (const Edge& edge : edges)
    closes.push_back(component[edge.from] == component[edge.to] && !order.try_add(edge));
  return closes;
}

}  // namespace inlinegrind
