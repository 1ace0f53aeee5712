#include "passes/symbolize/graph_hosts.h"

namespace inlinegrind {

void settle_graph_hosts(Profile& profile, std::span<const HostExpansion::Expanded> expanded,
                        IdVector<LocationId, Doubt>& doubts, Diagnostics& diagnostics) {
  bool any_inlined = false;
  for (const auto& [id, frame, ambiguous] : expanded) {
    Location location = profile.locations[id];
    location.frame = frame;
    any_inlined = any_inlined || profile.frames[frame].inlined_into;
    if (ambiguous) doubts[id] = Doubt::kLineOnly;
    profile.locations.replace(id, location);
  }
  if (any_inlined) {
    profile.metadata.remove(Remark::kInliningUnresolved);
    profile.metadata.add(Remark::kInliningEstimated);
    diagnostics.note("call counts of inlined functions are estimates; all costs are exact");
  }
}

}  // namespace inlinegrind
