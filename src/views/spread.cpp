#include "views/spread.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "views/function_totals.h"

namespace inlinegrind {
namespace {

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
