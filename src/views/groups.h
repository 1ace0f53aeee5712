// Divides the cost among threads, processes, programs, modules or inputs, and finds uneven work
// among them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "views/measure.h"

namespace inlinegrind {

enum class Grouping : uint8_t { kThread, kProcess, kProgram, kModule, kInput };

/// The thread's name and the first few files among its process's arguments: "cc1plus parser.cpp".
std::string thread_label(const Profile& profile, const Labels& labels);

struct Group {
  std::string name;
  Cost cost = 0;
  std::vector<SampleId> samples;
  /// For a thread or a process, the labels that it is named by.
  LabelsId labels;
};

/// Every sample with a cost is in one group; a module has those that end in it. The costliest group
/// comes first.
std::vector<Group> groups_of(const Profile& profile, const Measure& measure, Grouping grouping);

/// For each group, its cost in each of `spans` equal parts of the run, without its waiting. There
/// are fewer parts if time was kept more coarsely, and none if it was not kept.
std::vector<std::vector<Cost>> activity_of(const Profile& profile, EventId event,
                                           std::span<const Group> groups, size_t spans);

/// How evenly one function's cost falls on the groups. A group that lacks it counts as 0.
struct Spread {
  FunctionId function;
  Cost least = 0;
  Cost mean = 0;
  Cost greatest = 0;
  /// The index of the first group that has `greatest`.
  size_t greatest_in = 0;

  /// What the costliest group would save if the work were shared evenly.
  Cost excess() const { return greatest - mean; }
};

/// Both return the function with the largest excess first.
std::vector<Spread> self_spreads(const Profile& profile, const Measure& measure,
                                 std::span<const Group> groups);
std::vector<Spread> inclusive_spreads(const Profile& profile, const Measure& measure,
                                      std::span<const Group> groups);

/// The function with a group's greatest self cost. A mark such as [blocked] is chosen only if there
/// is no other. Null if the group's samples have no stacks.
FunctionId hottest_in(const Profile& profile, const Measure& measure, const Group& group);

}  // namespace inlinegrind
