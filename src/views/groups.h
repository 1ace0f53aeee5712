// Who had the cost: threads, processes, modules or inputs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "views/measure.h"

namespace inlinegrind {

enum class Grouping : uint8_t { kThread, kProcess, kModule, kInput };

struct Group {
  std::string name;
  Cost cost = 0;
  std::vector<SampleId> samples;
};

/// Every sample with a cost is in one group; a module has those that end in it. The costliest group
/// comes first.
std::vector<Group> groups_of(const Profile& profile, const Measure& measure, Grouping grouping);

/// For each group, its cost in each of `spans` equal parts of the run, without its waiting. There
/// are fewer parts if time was kept more coarsely, and none if it was not kept.
std::vector<std::vector<Cost>> activity_of(const Profile& profile, EventId event,
                                           std::span<const Group> groups, size_t spans);

}  // namespace inlinegrind
