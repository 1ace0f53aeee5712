// Finding the lightest set of edges to remove is NP-hard, so this is greedy: edges are taken from
// the heaviest, and one that would close a cycle among those taken gives way. Nodes are numbered by
// name first, so that ties do not fall by the order of the input.
#include "passes/graph/cycle_breaking.h"

#include <algorithm>
#include <tuple>

#include "passes/graph/digraph.h"

namespace inlinegrind {

absl::flat_hash_set<NodePair> lightest_cycle_closers(
    const CallGraph& graph, const absl::flat_hash_map<NodePair, Cost>& weights) {
  std::vector<std::pair<std::string_view, NodeId>> by_name;
  by_name.reserve(graph.nodes.size());
  for (const NodeId node : graph.nodes.ids()) by_name.emplace_back(graph.nodes[node].name, node);
  std::sort(by_name.begin(), by_name.end());
  IdVector<NodeId, uint32_t> rank(by_name.size());
  for (uint32_t index = 0; index < by_name.size(); ++index) rank[by_name[index].second] = index;

  std::vector<std::tuple<Cost, uint32_t, uint32_t>> heaviest_first;
  heaviest_first.reserve(weights.size());
  for (const auto& [ends, weight] : weights)
    heaviest_first.emplace_back(-weight, rank[ends.first], rank[ends.second]);
  std::sort(heaviest_first.begin(), heaviest_first.end());
  std::vector<Edge> edges;
  edges.reserve(weights.size());
  for (const auto& [weight, from, to] : heaviest_first) edges.push_back({from, to});

  const std::vector<bool> closes = cycle_closers(by_name.size(), edges);
  absl::flat_hash_set<NodePair> broken;
  for (size_t index = 0; index < edges.size(); ++index) {
    if (closes[index])
      broken.emplace(by_name[edges[index].from].second, by_name[edges[index].to].second);
  }
  return broken;
}

}  // namespace inlinegrind
