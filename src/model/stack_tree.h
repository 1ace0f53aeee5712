#pragma once

#include <cstdint>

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

/// Marks the nodes that lie on the stacks added to it. A caller that they share is visited once.
class ReachedStacks {
 public:
  explicit ReachedStacks(const StackTree& stacks) : stacks_(stacks), reached_(stacks.size()) {}

  /// Calls `visit(const StackNode&)` for each node that is reached for the first time, leaf first.
  template <class Visit>
  void add(StackId stack, Visit visit) {
    for (; stack && !contains(stack); stack = stacks_[stack].caller) {
      reached_[stack] = 1;
      visit(stacks_[stack]);
    }
  }
  void add(StackId stack) {
    add(stack, [](const StackNode&) {});
  }

  bool contains(StackId stack) const { return reached_[stack] != 0; }

 private:
  const StackTree& stacks_;
  IdVector<StackId, uint8_t> reached_;
};

}  // namespace inlinegrind
