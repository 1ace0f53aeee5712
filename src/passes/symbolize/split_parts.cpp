// GCC moves the bulk of a function into "work.part.0" so that its start can be inlined, and makes
// the body of a coroutine a function that the coroutine's start calls. Both halves have the
// source's name, so the function would seem to call itself. The symbol tells such a call from
// recursion, which always enters the function at its start. The calling half is taken off the
// stack: an inlined one leaves its location with one frame fewer, and a real one goes altogether.

#include "passes/symbolize/split_parts.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "names/names.h"

namespace inlinegrind {
namespace {

/// Whether each location lies in a part that was split off.
IdVector<LocationId, bool> locations_in_parts(const Profile& profile, const BinaryStore& binaries) {
  IdVector<LocationId, bool> in_part(profile.locations.size());
  absl::flat_hash_map<const Symbol*, bool> is_part;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    Binary* binary = location.address.known() ? binaries.opened(location.module) : nullptr;
    if (binary == nullptr) continue;
    const auto aliases = binary->symbols().at(location.address - (location.is_return ? 1 : 0));
    if (aliases.empty() || aliases[0].is_verbatim) continue;
    const auto [known, is_new] = is_part.try_emplace(aliases.data());
    if (is_new) known->second = is_split_off(aliases[0].name);
    in_part[id] = known->second;
  }
  return in_part;
}

class PartJoiner {
 public:
  PartJoiner(Profile& profile, const BinaryStore& binaries)
      : profile_(profile), in_part_(locations_in_parts(profile, binaries)) {}

  void run() {
    if (std::ranges::none_of(in_part_, std::identity())) return;
    IdVector<StackId, StackId> moved(profile_.stacks.size());
    bool any_moved = false;
    for (const StackId id : moved.ids()) {
      const StackNode node = profile_.stacks[id];
      StackId caller = node.caller ? moved[node.caller] : StackId();
      if (caller && calls_own_part(profile_.stacks[node.caller].location, node.location))
        caller = without_innermost_frame(caller);
      moved[id] = caller == node.caller ? id : profile_.stacks.intern({caller, node.location});
      any_moved = any_moved || moved[id] != id;
    }
    if (!any_moved) return;
    profile_.rewrite_samples([&](const Sample& sample, CostRow) {
      return std::optional(Sample{sample.stack ? moved[sample.stack] : StackId(), sample.labels});
    });
  }

 private:
  bool calls_own_part(LocationId caller, LocationId callee) {
    if (!in_part_[callee]) return false;
    const Frame& calling = profile_.frames[profile_.locations[caller].frame];
    // A part that seems to call itself is truly recursive: its first half just left no frame.
    if (in_part_[caller] && !calling.inlined_into) return false;
    const FunctionId part = profile_.outer_function(callee);
    if (calling.function == part) return true;
    // The halves' names may come from different sources, such as DWARF and the symbol table.
    const auto [known, is_new] = are_namesakes_.try_emplace({calling.function, part});
    if (is_new) {
      known->second =
          short_name(profile_.name_of(calling.function)) == short_name(profile_.name_of(part));
    }
    return known->second;
  }

  StackId without_innermost_frame(StackId stack) {
    const StackNode node = profile_.stacks[stack];
    Location location = profile_.locations[node.location];
    location.frame = profile_.frames[location.frame].inlined_into;
    if (!location.frame) return node.caller;
    return profile_.stacks.intern({node.caller, profile_.locations.intern(location)});
  }

  Profile& profile_;
  IdVector<LocationId, bool> in_part_;
  absl::flat_hash_map<std::pair<FunctionId, FunctionId>, bool> are_namesakes_;
};

}  // namespace

void join_split_parts(Profile& profile, const BinaryStore& binaries) {
  if (profile.shape() != Shape::kCallGraph) PartJoiner(profile, binaries).run();
}

}  // namespace inlinegrind
