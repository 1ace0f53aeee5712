#pragma once

#include <span>
#include <vector>
#include "model/profile.h"
#include "views/graph/call_graph.h"

namespace inlinegrind {

using InstanceId = Id<struct InstanceTag>;

/// A function of a call graph, or an inlined function by its way down from such a host.
struct Instance {
  InstanceId caller;
  FunctionId function;

  auto key() const { return std::tie(caller, function); }
  bool operator==(const Instance&) const = default;
};

/// The instances of a profile with arcs, and which of them may share a node. As a graph they have
/// just the cycles of the input; sharing a node between two must not add one.
class InlineInstances {
 public:
  explicit InlineInstances(const Profile& profile);

  enum class Sharing : uint8_t { kEverywhere, kInHost, kNone };

  const Instance& operator[](InstanceId id) const { return instances_[id]; }
  InstanceId of(FrameId frame) const { return by_frame_[frame]; }
  InstanceId host_of(InstanceId id) const { return hosts_[id]; }
  /// The instance that stands for all those of its node.
  InstanceId leader_of(InstanceId id) const { return leaders_[id]; }
  Sharing sharing_of(InstanceId id) const { return sharing_[leaders_[id]]; }

  /// The frame that an arc is written from. A host that calls itself keeps that call, which is no
  /// cycle to viewers until an inlined function comes between.
  FrameId calling_frame(const Transfer& arc) const;

 private:
  void share_nodes();
  bool try_to_share(std::span<const InstanceId> members, Sharing sharing);
  bool leads_back(std::span<const InstanceId> members);

  const Profile& profile_;
  Interner<InstanceId, Instance> instances_;
  IdVector<FrameId, InstanceId> by_frame_;
  IdVector<InstanceId, InstanceId> hosts_;
  IdVector<InstanceId, InstanceId> leaders_;
  IdVector<InstanceId, Sharing> sharing_;

  IdVector<InstanceId, std::vector<InstanceId>> callees_;
  /// Strongly connected components: of the instances, and of the graph in which all is shared.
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
