// Builds a CallGraph from a profile that has arcs (counted calls, as from Valgrind), not stacks.
#pragma once

#include <span>
#include <vector>

#include "model/profile.h"
#include "views/graph/call_graph.h"

namespace inlinegrind {

using InstanceId = Id<struct InstanceTag>;

/// An outer function, or one copy of an inlined function, identified by the instance it lies in.
struct Instance {
  InstanceId caller;
  FunctionId function;

  auto key() const { return std::tie(caller, function); }
  bool operator==(const Instance&) const = default;
};

/// The instances of a profile with arcs, and which of them may share a graph node. With a node each
/// they have exactly the input's cycles, and sharing a node must not add one.
class InlineInstances {
 public:
  explicit InlineInstances(const Profile& profile);

  enum class Sharing : uint8_t { kEverywhere, kInOuterFunction, kNone };

  const Instance& operator[](InstanceId id) const { return instances_[id]; }
  InstanceId of(FrameId frame) const { return by_frame_[frame]; }
  InstanceId outer_of(InstanceId id) const { return outers_[id]; }
  /// The instance that represents all those that share its graph node.
  InstanceId leader_of(InstanceId id) const { return leaders_[id]; }
  Sharing sharing_of(InstanceId id) const { return sharing_[leaders_[id]]; }

  /// The frame that an arc is written from. An outer function that calls itself from inlined code
  /// keeps that call: viewers accept direct recursion, but would see a cycle with a node in
  /// between.
  FrameId calling_frame(const Transfer& arc) const;

 private:
  void share_nodes();
  bool try_to_share(std::span<const InstanceId> members, Sharing sharing);
  bool leads_back(std::span<const InstanceId> members);

  const Profile& profile_;
  Interner<InstanceId, Instance> instances_;
  IdVector<FrameId, InstanceId> by_frame_;
  IdVector<InstanceId, InstanceId> outers_;
  IdVector<InstanceId, InstanceId> leaders_;
  IdVector<InstanceId, Sharing> sharing_;

  IdVector<InstanceId, std::vector<InstanceId>> callees_;
  /// The strongly connected components of the instances, and of the graph with one node a function.
  std::vector<uint32_t> own_cycle_;
  IdVector<InstanceId, uint32_t> possible_cycle_;
  IdVector<InstanceId, uint32_t> seen_;
  uint32_t search_ = 0;
  size_t budget_ = 0;
};

/// The call graph of a profile that was one already. Self costs and real calls move to their
/// innermost frames, and both are added to every inlined call above them.
CallGraph graph_of_arcs(const Profile& profile, const ProfilePart& part, const FunctionNames& names,
                        const InlineInstances& instances);

}  // namespace inlinegrind
