#pragma once

#include <cstdint>

#include "base/containers/prefetch.h"
#include "model/entities.h"

namespace inlinegrind {

/// Distinct samples. Most stacks occur with only one set of labels, which is found without hashing.
class SampleTable {
 public:
  SampleId intern(const Sample& sample) {
    const SampleId next(samples_.size());
    if (sample.stack) {
      SampleId& first = first_of_stack_.grown_to(sample.stack);
      if (!first) return first = samples_.push(sample);
      if (samples_[first].labels == sample.labels) return first;
    }
    const auto [entry, inserted] = others_.try_emplace(sample.key(), next);
    if (inserted) samples_.push(sample);
    return entry->second;
  }

  const Sample& operator[](SampleId id) const { return samples_[id]; }
  size_t size() const { return samples_.size(); }
  bool empty() const { return samples_.empty(); }
  IdRange<SampleId> ids() const { return samples_.ids(); }
  auto begin() const { return samples_.begin(); }
  auto end() const { return samples_.end(); }

 private:
  IdVector<SampleId, Sample> samples_;
  IdVector<StackId, SampleId> first_of_stack_;
  absl::flat_hash_map<uint64_t, SampleId> others_;
};

/// Distinct stacks. A caller's id is lower than those of its callees.
///
/// Most nodes have one callee, made right after them. That one is found by its place, so following
/// or adding a long chain touches neighbouring memory and no hash table.
class StackTree {
 public:
  StackId intern(const StackNode& node) {
    if (!node.caller) return intern_in(roots_.grown_to(node.location), node);
    const StackId after(node.caller.index() + size_t{1});
    if (after.index() == nodes_.size()) return nodes_.push(node);
    return nodes_[after] == node ? after : intern_in(other_callees_[node], node);
  }

  /// Null if the tree has no such node.
  StackId find(const StackNode& node) const {
    if (!node.caller)
      return node.location.index() < roots_.size() ? roots_[node.location] : StackId();
    const StackId after(node.caller.index() + size_t{1});
    if (after.index() == nodes_.size()) return {};
    if (nodes_[after] == node) return after;
    const auto other = other_callees_.find(node);
    return other != other_callees_.end() ? other->second : StackId();
  }

  /// Asks for the memory that find() and intern() will read for this node, which has a caller.
  void prefetch(const StackNode& node) const {
    prefetch_memory(&nodes_[node.caller] + 1);
    other_callees_.prefetch(node);
  }

  const StackNode& operator[](StackId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  IdRange<StackId> ids() const { return nodes_.ids(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

 private:
  StackId intern_in(StackId& slot, const StackNode& node) {
    if (!slot) slot = nodes_.push(node);
    return slot;
  }

  IdVector<StackId, StackNode> nodes_;
  IdVector<LocationId, StackId> roots_;
  absl::flat_hash_map<StackNode, StackId> other_callees_;
};

/// Marks the nodes that lie on the stacks added to it. A caller that they share is visited once.
class ReachedStacks {
 public:
  explicit ReachedStacks(const StackTree& stacks) : stacks_(stacks), reached_(stacks.size()) {}

  /// Calls `visit(const StackNode&)` for each node that is reached for the first time, leaf first.
  template <class Visit>
  void add(StackId stack, Visit visit) {
    for (; stack && !contains(stack); stack = stacks_[stack].caller) {
      reached_[stack] = true;
      visit(stacks_[stack]);
    }
  }
  void add(StackId stack) {
    add(stack, [](const StackNode&) {});
  }

  bool contains(StackId stack) const { return reached_[stack]; }

 private:
  const StackTree& stacks_;
  IdVector<StackId, bool> reached_;
};

}  // namespace inlinegrind
