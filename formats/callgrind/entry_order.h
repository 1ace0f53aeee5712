#pragma once

#include <span>
#include <vector>

#include "passes/graph/call_graph.h"

namespace inlinegrind {

/// Orders a graph's entries by nothing but their names and positions, so that the output does not
/// depend on the order of the input. Equal entries end up side by side.
class EntryOrder {
 public:
  EntryOrder(const Profile& profile, const CallGraph& graph);

  /// The entries come in chunks of whole functions, which threads can work on apart.
  size_t chunks() const { return chunk_ends_.size(); }
  std::vector<CallGraph::EntryId> sorted_chunk(size_t chunk);

 private:
  struct Key {
    uint64_t address;
    uint32_t line;
    CallGraph::EntryId id;
  };

  bool precedes(const Key& left, const Key& right) const;

  const Profile& profile_;
  const CallGraph& graph_;
  IdVector<NodeId, uint32_t> rank_;
  std::vector<Key> keys_;
  /// By rank, where each function's keys start; and for each chunk, the rank after its last.
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> chunk_ends_;
};

}  // namespace inlinegrind
