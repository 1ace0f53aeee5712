#pragma once

#include "model/entities.h"

namespace inlinegrind {

/// Distinct stacks. A caller's id is lower than those of its callees.
///
/// Most nodes have one callee, made right after them. That one is linked directly, so following or
/// adding a long chain touches neighbouring memory and no hash table.
class StackTree {
 public:
  StackId intern(const StackNode& node) {
    const StackId next(nodes_.size());
    StackId& first = node.caller ? first_callees_[node.caller] : roots_.grown_to(node.location);
    if (!first) {
      first = next;
    } else if (nodes_[first].location == node.location) {
      return first;
    } else if (const auto [entry, inserted] = other_callees_.try_emplace(node.key(), next);
               !inserted) {
      return entry->second;
    }
    first_callees_.push({});
    return nodes_.push(node);
  }

  const StackNode& operator[](StackId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  IdRange<StackId> ids() const { return nodes_.ids(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

 private:
  IdVector<StackId, StackNode> nodes_;
  IdVector<LocationId, StackId> roots_;
  IdVector<StackId, StackId> first_callees_;
  absl::flat_hash_map<uint64_t, StackId> other_callees_;
};

}  // namespace inlinegrind
