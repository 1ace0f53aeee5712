#pragma once

#include <span>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Walks the stacks of some samples depth-first, in time linear in the tree that they span.
/// The visitor gets `enter(LocationId)`, `sample(SampleId)` for each sample that ends at the
/// location just entered, and `leave()`. Samples with an empty stack come first.
template <class Visitor>
void walk_stacks(const Profile& profile, std::span<const SampleId> samples, Visitor& visitor) {
  constexpr uint32_t kNone = 0;
  struct Node {
    LocationId location;
    uint32_t first_child = kNone;
    uint32_t next_sibling = kNone;
    uint32_t first_sample = kNone;
  };
  std::vector<Node> nodes(1);  // The root; as a link, its index means none.
  std::vector<uint32_t> next_sample(samples.size() + 1);

  // An array is the faster index, but too costly to clear for each small part of a large profile.
  constexpr size_t kLargeShare = 64;
  const bool is_large = samples.size() * kLargeShare >= profile.samples().size();
  IdVector<StackId, uint32_t> dense(is_large ? profile.stacks.size() : 0);
  absl::flat_hash_map<StackId, uint32_t> sparse;
  if (is_large) nodes.reserve(profile.stacks.size() + 1);

  for (size_t index = samples.size(); index > 0; --index) {
    uint32_t leaf = kNone;
    uint32_t child = kNone;
    for (StackId stack = profile.samples()[samples[index - 1]].stack;;
         stack = profile.stacks[stack].caller) {
      uint32_t node = kNone;
      bool is_new = false;
      if (stack) {
        uint32_t& known = is_large ? dense[stack] : sparse[stack];
        is_new = known == kNone;
        if (is_new) {
          known = static_cast<uint32_t>(nodes.size());
          nodes.push_back({profile.stacks[stack].location});
        }
        node = known;
      }
      if (child == kNone) {
        leaf = node;
      } else {
        nodes[child].next_sibling = std::exchange(nodes[node].first_child, child);
      }
      if (!is_new) break;
      child = node;
    }
    next_sample[index] = std::exchange(nodes[leaf].first_sample, static_cast<uint32_t>(index));
  }

  std::vector<uint32_t> path;
  for (uint32_t node = 0;;) {
    for (uint32_t at = nodes[node].first_sample; at != kNone; at = next_sample[at])
      visitor.sample(samples[at - 1]);
    path.push_back(node);
    node = nodes[node].first_child;
    while (node == kNone) {
      if (path.size() == 1) return;
      visitor.leave();
      node = nodes[path.back()].next_sibling;
      path.pop_back();
    }
    visitor.enter(nodes[node].location);
  }
}

inline std::vector<SampleId> all_samples(const Profile& profile) {
  std::vector<SampleId> samples;
  samples.reserve(profile.samples().size());
  for (const SampleId sample : profile.samples().ids()) samples.push_back(sample);
  return samples;
}

}  // namespace inlinegrind
