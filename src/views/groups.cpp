#include "views/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text/text.h"
#include "views/function_totals.h"
#include "views/programs.h"

namespace inlinegrind {
namespace {

/// What a group's samples have in common. Process and thread ids repeat across machines, so they
/// count only within an input. A thread's name may change, so it is used only where there is no id.
using Key = std::tuple<InputId, std::optional<int32_t>, StringId, ModuleId>;

std::optional<int32_t> id_in(const Labels& labels, Grouping grouping) {
  if (grouping == Grouping::kThread) return labels.tid ? labels.tid : labels.pid;
  return labels.pid ? labels.pid : labels.tid;
}

/// The module that has a sample's self cost. Waiting belongs to the code that waited.
ModuleId module_of(const Profile& profile, StackId stack) {
  while (stack && profile.kind_at(profile.stacks[stack].location) == FunctionKind::kWait)
    stack = profile.stacks[stack].caller;
  return stack ? profile.locations[profile.stacks[stack].location].module : kUnknownModule;
}

Key key_of(const Profile& profile, const Sample& sample, Grouping grouping) {
  const Labels& labels = profile.labels[sample.labels];
  if (grouping == Grouping::kModule) return {{}, {}, {}, module_of(profile, sample.stack)};
  if (grouping == Grouping::kInput) return {labels.input, {}, {}, {}};
  const std::optional<int32_t> id = id_in(labels, grouping);
  return {labels.input, id, id ? StringId() : labels.thread, {}};
}

/// Puts the samples that have a cost into groups by `key_of(sample)`.
template <class KeyOf>
std::vector<Group> gather(const Profile& profile, const Measure& measure, KeyOf key_of) {
  std::vector<Group> groups;
  absl::flat_hash_map<decltype(key_of(SampleId())), size_t> index;
  for (const SampleId sample : measure.samples_in(profile)) {
    const auto [entry, is_new] = index.try_emplace(key_of(sample), groups.size());
    Group& group = is_new ? groups.emplace_back() : groups[entry->second];
    add_checked(group.cost, measure.of(profile.costs(sample)));
    group.samples.push_back(sample);
  }
  return groups;
}

/// A program goes by its base name, unless another has the same. The sides of a comparison may be
/// built in different places, so there the base name is all that counts.
std::vector<Group> program_groups(const Profile& profile, const Measure& measure) {
  const IdVector<SampleId, std::string_view> programs = programs_of(profile);
  // The name of a kernel thread may have a slash too, as in "kworker/0:1".
  const auto short_name = [](std::string_view program) {
    return program.starts_with('/') || program.starts_with('.') ? base_name(program) : program;
  };
  const auto program_of = [&](SampleId sample) {
    return measure.before ? short_name(programs[sample]) : programs[sample];
  };
  std::vector<Group> groups = gather(profile, measure, program_of);
  std::map<std::string_view, size_t> namesakes;
  for (const Group& group : groups) ++namesakes[short_name(program_of(group.samples.front()))];
  for (Group& group : groups) {
    const std::string_view program = program_of(group.samples.front());
    group.name = namesakes[short_name(program)] > 1 ? program : short_name(program);
    if (group.name.empty()) group.name = "[unknown]";
  }
  return groups;
}

/// Of the names that a thread had, the one with the most cost. A process prefers its main thread's.
LabelsId naming_labels(const Profile& profile, const Measure& measure, const Group& group,
                       Grouping grouping) {
  struct Claim {
    bool is_leader = false;
    Cost cost = 0;
    LabelsId labels;
  };
  std::map<std::pair<StringId, StringId>, Claim> claims;
  for (const SampleId sample : group.samples) {
    const LabelsId id = profile.samples()[sample].labels;
    const Labels& labels = profile.labels[id];
    Claim& claim = claims[{labels.thread, labels.arguments}];
    claim.is_leader =
        claim.is_leader || (grouping == Grouping::kProcess && labels.pid == labels.tid);
    claim.cost += std::abs(measure.of(profile.costs(sample)));
    claim.labels = id;
  }
  const auto strength = [](const auto& one) {
    return std::pair(one.second.is_leader, one.second.cost);
  };
  return std::ranges::max_element(claims, {}, strength)->second.labels;
}

std::string name_of(const Profile& profile, const Group& group, Grouping grouping) {
  const auto [input, id, thread, module] =
      key_of(profile, profile.samples()[group.samples.front()], grouping);
  if (grouping == Grouping::kModule) {
    return module == kUnknownModule ? "[unknown]"
                                    : std::string(base_name(profile.modules()[module].path));
  }
  if (grouping == Grouping::kInput) return input ? profile.inputs()[input] : "[all inputs]";
  const Labels& labels = profile.labels[group.labels];
  std::string name = labels.thread ? thread_label(profile, labels) : "[unnamed]";
  if (id) name += fmt::format(" {}", *id);
  if (input && profile.inputs().size() > 1) name += " in " + profile.inputs()[input];
  return name;
}

/// Gathers one kind of cost, a group at a time.
class SpreadTable {
 public:
  void add(FunctionId function, size_t group, Cost cost) {
    if (cost == 0) return;
    auto& [spread, sum, groups] = rows_[function];
    if (groups++ == 0) spread = {function, cost, 0, cost, group};
    sum += cost;
    spread.least = std::min(spread.least, cost);
    if (cost > spread.greatest)
      std::tie(spread.greatest, spread.greatest_in) = std::pair(cost, group);
  }

  std::vector<Spread> finish(size_t all_groups) const {
    std::vector<Spread> spreads;
    for (const auto& [function, row] : rows_) {
      Spread& spread = spreads.emplace_back(row.spread);
      spread.mean = row.sum / static_cast<Cost>(all_groups);
      if (row.groups < all_groups) spread.least = std::min<Cost>(spread.least, 0);
    }
    std::ranges::sort(spreads, {}, [](const Spread& spread) {
      return std::tuple(-spread.excess(), -spread.greatest, spread.function);
    });
    return spreads;
  }

 private:
  struct Row {
    Spread spread;
    Cost sum = 0;
    size_t groups = 0;
  };
  absl::flat_hash_map<FunctionId, Row> rows_;
};

/// Unlike function_totals(), this takes no time for the functions that a group lacks.
std::map<FunctionId, Cost> self_costs(const Profile& profile, const Measure& measure,
                                      const Group& group) {
  std::map<FunctionId, Cost> costs;
  for (const SampleId sample : group.samples) {
    if (const StackId stack = profile.samples()[sample].stack) {
      costs[profile.innermost_function(profile.stacks[stack].location)] +=
          measure.of(profile.costs(sample));
    }
  }
  return costs;
}

}  // namespace

std::string thread_label(const Profile& profile, const Labels& labels) {
  constexpr size_t kMostNames = 3;
  std::string label(labels.thread ? profile.strings[labels.thread] : "");
  std::string_view names = labels.arguments ? trim(profile.strings[labels.arguments]) : "";
  for (size_t count = 0; count < kMostNames && !names.empty(); ++count)
    label.append(" ").append(take_word(names));
  return names.empty() ? label : label + " ...";
}

std::vector<Group> groups_of(const Profile& profile, const Measure& measure, Grouping grouping) {
  std::vector<Group> groups;
  if (grouping == Grouping::kProgram) {
    groups = program_groups(profile, measure);
  } else {
    groups = gather(profile, measure, [&](SampleId sample) {
      return key_of(profile, profile.samples()[sample], grouping);
    });
    for (Group& group : groups) {
      if (grouping == Grouping::kThread || grouping == Grouping::kProcess)
        group.labels = naming_labels(profile, measure, group, grouping);
      group.name = name_of(profile, group, grouping);
    }
  }
  std::ranges::stable_sort(groups, {}, [](const Group& group) { return -std::abs(group.cost); });
  return groups;
}

std::vector<std::vector<Cost>> activity_of(const Profile& profile, EventId event,
                                           std::span<const Group> groups, size_t spans) {
  const Timeline& timeline = profile.timeline(TimeDetail::kBuckets);
  const size_t buckets = timeline.entries().empty() ? 0 : timeline.bucket_count();
  spans = std::min(spans, buckets);
  std::vector<std::vector<Cost>> activity(groups.size(), std::vector<Cost>(spans));
  if (spans == 0) return activity;
  IdVector<SampleId, std::vector<Cost>*> row_of(profile.samples().size());
  for (size_t index = 0; index < groups.size(); ++index) {
    for (const SampleId sample : groups[index].samples) {
      const StackId stack = profile.samples()[sample].stack;
      if (!stack || profile.kind_at(profile.stacks[stack].location) != FunctionKind::kWait)
        row_of[sample] = &activity[index];
    }
  }
  for (const Timeline::Entry& entry : timeline.entries()) {
    if (entry.event != event || row_of[entry.sample] == nullptr) continue;
    // A bucket that straddles two spans is shared between them, or steady work would ripple.
    const size_t start = entry.time / timeline.bucket_nanos() * spans;
    const size_t span = start / buckets;
    const size_t beyond = start + spans - std::min(start + spans, (span + 1) * buckets);
    const auto later =
        static_cast<Cost>(std::llround(static_cast<double>(entry.cost) *
                                       static_cast<double>(beyond) / static_cast<double>(spans)));
    (*row_of[entry.sample])[span] += entry.cost - later;
    if (later != 0) (*row_of[entry.sample])[span + 1] += later;
  }
  return activity;
}

std::vector<Spread> self_spreads(const Profile& profile, const Measure& measure,
                                 std::span<const Group> groups) {
  SpreadTable table;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const auto& [function, cost] : self_costs(profile, measure, groups[group]))
      table.add(function, group, cost);
  }
  return table.finish(groups.size());
}

std::vector<Spread> inclusive_spreads(const Profile& profile, const Measure& measure,
                                      std::span<const Group> groups) {
  SpreadTable table;
  for (size_t group = 0; group < groups.size(); ++group) {
    const FunctionTotals totals = function_totals(profile, measure, groups[group].samples);
    for (const FunctionId function : totals.ids())
      table.add(function, group, totals[function].inclusive);
  }
  return table.finish(groups.size());
}

FunctionId hottest_in(const Profile& profile, const Measure& measure, const Group& group) {
  const std::map<FunctionId, Cost> costs = self_costs(profile, measure, group);
  const auto hottest = std::ranges::max_element(costs, {}, [&](const auto& one) {
    return std::pair(!is_mark_kind(profile.functions[one.first].kind), std::abs(one.second));
  });
  return hottest != costs.end() ? hottest->first : FunctionId();
}

}  // namespace inlinegrind
