#include "views/instruction_costs.h"

#include <algorithm>

#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

struct PlaceCollector {
  void enter(LocationId location) {
    levels.emplace_back(location, 0);
    ++on_stack[location];
  }
  void sample(SampleId sample) {
    if (levels.empty()) return;
    places[levels.back().first].self += profile.cost(sample, event);
    if (instructions) places[levels.back().first].executions += profile.cost(sample, instructions);
    levels.back().second += profile.cost(sample, event);
  }
  void leave() {
    const auto [location, inclusive] = levels.back();
    levels.pop_back();
    --on_stack[location];
    if (levels.empty()) return;
    levels.back().second += inclusive;
    if (on_stack[levels.back().first] == 1) places[levels.back().first].in_callees += inclusive;
  }

  const Profile& profile;
  EventId event;
  EventId instructions = profile.events().with_role(Role::kInstructions);
  IdVector<LocationId, ListedFunction::Place> places{profile.locations.size()};
  IdVector<LocationId, uint32_t> on_stack{profile.locations.size()};
  std::vector<std::pair<LocationId, Cost>> levels;
};

}  // namespace

IdVector<FunctionId, Cost> own_costs(const Profile& profile, EventId event) {
  IdVector<FunctionId, Cost> costs(profile.functions.size());
  for (const SampleId sample : profile.samples().ids()) {
    if (const StackId stack = profile.samples()[sample].stack) {
      costs[profile.innermost_function(profile.stacks[stack].location)] +=
          profile.cost(sample, event);
    }
  }
  return costs;
}

std::vector<ListedFunction> list_functions(const Profile& profile, EventId event,
                                           const std::vector<FunctionId>& functions) {
  PlaceCollector collector{profile, event};
  walk_stacks(profile, all_samples(profile), collector);
  for (const ArcId arc : profile.arcs().ids()) {
    add_checked(collector.places[profile.arcs()[arc].source].in_callees,
                profile.inclusive_costs(arc)[event.index()]);
  }
  for (const JumpId jump : profile.jumps().ids()) {
    JumpCounts& counts = collector.places[profile.jumps()[jump].source].jumps;
    add_checked(counts.taken, profile.jump_counts(jump).taken);
    add_checked(counts.executed, profile.jump_counts(jump).executed);
  }

  std::vector<ListedFunction> listed;
  absl::flat_hash_map<FunctionId, size_t> index_of;
  for (const FunctionId function : functions) {
    index_of[function] = listed.size();
    listed.push_back({function});
  }
  std::vector<FunctionId> seen;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    const ListedFunction::Place& found = collector.places[id];
    if (found.self == 0 && found.in_callees == 0 && found.executions == 0 &&
        found.jumps.executed == 0)
      continue;
    seen.clear();
    for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into) {
      const auto index = index_of.find(profile.frames[at].function);
      if (index == index_of.end() ||
          std::find(seen.begin(), seen.end(), index->first) != seen.end())
        continue;
      seen.push_back(index->first);
      ListedFunction& function = listed[index->second];
      const Frame line = location.shown_address() == 0 ? profile.frames[location.frame] : Frame();
      ListedFunction::Place& place =
          function.places[{location.module, location.shown_address(), line.file, line.line}];
      place.location = id;
      place.self += found.self;
      place.executions += found.executions;
      add_checked(place.in_callees, found.in_callees);
      add_checked(place.jumps.taken, found.jumps.taken);
      add_checked(place.jumps.executed, found.jumps.executed);
      function.self += found.self;
      function.own += at == location.frame ? found.self : 0;
    }
  }
  return listed;
}

}  // namespace inlinegrind
