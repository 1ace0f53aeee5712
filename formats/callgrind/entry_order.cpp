#include "formats/callgrind/entry_order.h"

#include <algorithm>
#include <numeric>

namespace inlinegrind {

EntryOrder::EntryOrder(const Profile& profile, const CallGraph& graph)
    : profile_(profile),
      graph_(graph),
      rank_(graph.nodes.size()),
      keys_(graph.entries.size()),
      starts_(graph.nodes.size() + 1) {
  std::vector<std::tuple<std::string_view, std::string_view, std::string_view, NodeId>> nodes;
  for (const NodeId id : graph.nodes.ids()) {
    const CallGraph::Node& node = graph.nodes[id];
    nodes.emplace_back(node.name, profile.strings[node.file], profile.modules()[node.module].path,
                       id);
  }
  std::sort(nodes.begin(), nodes.end());
  for (uint32_t rank = 0; rank < nodes.size(); ++rank) rank_[std::get<NodeId>(nodes[rank])] = rank;

  for (const CallGraph::Entry& entry : graph.entries) ++starts_[rank_[entry.node] + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<uint32_t> next = starts_;
  for (const CallGraph::EntryId id : graph.entries.ids()) {
    const CallGraph::Entry& entry = graph.entries[id];
    keys_[next[rank_[entry.node]]++] = {entry.position.address, entry.position.line, id};
  }

  constexpr uint32_t kChunkEntries = 4096;
  for (uint32_t rank = 1; rank < starts_.size(); ++rank) {
    const uint32_t begun_at = chunk_ends_.empty() ? 0 : starts_[chunk_ends_.back()];
    if (starts_[rank] - begun_at >= kChunkEntries || rank == nodes.size())
      chunk_ends_.push_back(rank);
  }
}

bool EntryOrder::precedes(const Key& left, const Key& right) const {
  if (const auto order = std::tie(left.address, left.line) <=> std::tie(right.address, right.line);
      order != 0)
    return order < 0;
  const CallGraph::Entry& first = graph_.entries[left.id];
  const CallGraph::Entry& second = graph_.entries[right.id];
  if (first.kind != second.kind) return first.kind < second.kind;
  const auto details = [&](const CallGraph::Entry& entry) {
    return std::tuple(profile_.strings[graph_.file_of(entry.node, entry.position)],
                      entry.target ? rank_[entry.target] : 0, entry.target_position.address,
                      entry.target_position.line, profile_.strings[entry.position.file],
                      profile_.strings[entry.target_position.file]);
  };
  return details(first) < details(second);
}

std::vector<CallGraph::EntryId> EntryOrder::sorted_chunk(size_t chunk) {
  std::vector<CallGraph::EntryId> sorted;
  for (uint32_t rank = chunk == 0 ? 0 : chunk_ends_[chunk - 1]; rank < chunk_ends_[chunk]; ++rank) {
    const std::span keys =
        std::span(keys_).subspan(starts_[rank], starts_[rank + 1] - starts_[rank]);
    std::sort(keys.begin(), keys.end(),
              [this](const Key& left, const Key& right) { return precedes(left, right); });
    for (const Key& key : keys) sorted.push_back(key.id);
  }
  return sorted;
}

}  // namespace inlinegrind
