// Blame goes from the leaves to the roots. A function whose self cost grew claims the samples that
// end in it. Then the functions whose inclusive cost grew have their turn, callees first. Each is
// judged by the samples under it that nothing has claimed, and claims them if it is blamed.
//
// Two rules keep cost that only moved from looking like growth. A function that only one side has
// may have been renamed, inlined or split off, so its samples belong to its nearest caller that
// both sides have. And work may reach a function by another way, such as from a new thread, so a
// caller is blamed for a function's growth under it only up to that function's overall growth.
#include "views/compare/regressions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/containers/digraph.h"
#include "model/stack_walk.h"
#include "views/trees/cost_tree.h"

namespace inlinegrind {
namespace {

/// A suspect is a function whose inclusive cost grew. This puts the samples in depth-first order,
/// in which those under one call are neighbours, and notes which suspects call which.
struct SuspectCollector {
  void enter(LocationId location) {
    levels.push_back(path.size());
    profile.frames_of(location, chain);
    for (const FrameId frame : chain) {
      const FunctionId function = profile.frames[frame].function;
      if (!is_suspect[function] || on_path[function]) continue;
      if (!path.empty()) calls.emplace(path.back(), function);
      path.push_back(function);
      on_path[function] = true;
      ranges[function].emplace_back(order.size(), order.size());
    }
  }
  void sample(SampleId sample) { order.push_back(sample); }
  void leave() {
    for (; path.size() > levels.back(); path.pop_back()) {
      on_path[path.back()] = false;
      ranges[path.back()].back().second = order.size();
    }
    levels.pop_back();
  }

  const Profile& profile;
  IdVector<FunctionId, bool> is_suspect{profile.functions.size()};
  std::vector<SampleId> order;
  /// For each suspect, the parts of `order` that have it on their stacks.
  IdVector<FunctionId, std::vector<std::pair<size_t, size_t>>> ranges{profile.functions.size()};
  std::set<std::pair<FunctionId, FunctionId>> calls;

  IdVector<FunctionId, bool> on_path{profile.functions.size()};
  std::vector<FunctionId> path;
  std::vector<size_t> levels;
  std::vector<FrameId> chain;
};

bool has_most(Cost part, Cost whole) {
  constexpr double kMost = 0.75;
  return static_cast<double>(part) >= kMost * static_cast<double>(whole);
}

/// The nearest caller that has most of a function's growth but did not have most of its old cost.
/// If there is none, an inlined function gives its direct caller, if that has most of the growth.
FunctionId caller_of_growth(const CostTree& callers) {
  const CostTree::Totals& leaf = callers.totals[CostTree::kCallee];
  FunctionId fallback;
  for (TreeNodeId callee = CostTree::kCallee; callers.has_children(callee);) {
    TreeNodeId caller = FrameTree::after(callee);
    callers.for_each_child(callee, [&](TreeNodeId other) {
      if (callers.totals[other].inclusive > callers.totals[caller].inclusive) caller = other;
    });
    const FunctionId function = callers.frame_of(caller).function;
    if (!has_most(callers.totals[caller].inclusive, leaf.inclusive)) break;
    if (!has_most(callers.totals[caller].inclusive_before, leaf.inclusive_before)) return function;
    if (callee == CostTree::kCallee && callers.frame_of(callee).inlined) fallback = function;
    callee = caller;
  }
  return fallback;
}

class Blame {
 public:
  Blame(const Profile& profile, const Measure& measure, const Noise& noise, double limit)
      : profile_(profile),
        measure_(measure),
        noise_(noise),
        limit_(limit),
        samples_(measure.samples_with_cost(profile)),
        totals_(function_totals(profile, measure, samples_)),
        claimed_(profile.samples().size()) {}

  std::vector<Regression> run() {
    find_owners();
    for (const FunctionId id : owned_.ids()) judge_self_cost(id);
    blame_inclusive_costs();
    std::ranges::stable_sort(found_, std::greater(), &Regression::growth);
    return std::move(found_);
  }

 private:
  struct Sums {
    Cost before = 0;
    Cost growth = 0;
  };

  bool exceeds(Cost growth) const { return static_cast<double>(growth) > limit_; }
  bool grew_with_callees(FunctionId id, Cost before, Cost growth) const {
    return exceeds(growth) && !noise_.explains_inclusive(id, before, growth);
  }
  bool is_on_both_sides(FunctionId id) const {
    return totals_[id].inclusive_before != 0 &&
           totals_[id].inclusive_before + totals_[id].inclusive != 0;
  }
  void add(Sums& sums, SampleId sample) const {
    sums.before += profile_.cost(sample, measure_.before);
    sums.growth += measure_.of(profile_.costs(sample));
  }

  /// A stack's owner is its innermost function that both sides have.
  void find_owners() {
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      FrameId frame = profile_.locations[location].frame;
      while (frame && !is_on_both_sides(profile_.frames[frame].function))
        frame = profile_.frames[frame].inlined_into;
      owners_.push(frame ? profile_.frames[frame].function
                         : (caller ? owners_[caller] : FunctionId()));
    }
    for (const SampleId sample : samples_) {
      const FunctionId owner = owner_of(sample);
      if (!owner) continue;
      owned_[owner].push_back(sample);
      add(owned_sums_[owner], sample);
    }
  }

  FunctionId owner_of(SampleId sample) const {
    const StackId stack = profile_.samples()[sample].stack;
    return stack ? owners_[stack] : FunctionId();
  }

  void judge_self_cost(FunctionId id) {
    const auto [before, growth] = owned_sums_[id];
    if (!exceeds(growth) || noise_.explains_self(id, before, growth)) return;
    for (const SampleId sample : owned_[id]) claimed_[sample] = true;

    // If one function has about all of the growth as self cost, be it the owner or a new function
    // below it, that one is blamed. Otherwise the owner's inclusive cost is.
    std::map<FunctionId, std::vector<SampleId>> by_leaf;
    for (const SampleId sample : owned_[id]) {
      const LocationId leaf = profile_.stacks[profile_.samples()[sample].stack].location;
      by_leaf[profile_.innermost_function(leaf)].push_back(sample);
    }
    for (const auto& [leaf, samples] : by_leaf) {
      Sums sums;
      for (const SampleId sample : samples) add(sums, sample);
      if (!has_most(sums.growth, growth) || !has_most(growth, sums.growth)) continue;
      return found_.push_back({leaf, false, sums.before, sums.growth,
                               caller_of_growth(caller_tree(profile_, measure_, samples))});
    }
    found_.push_back({id, true, totals_[id].inclusive_before, totals_[id].inclusive});
  }

  void blame_inclusive_costs() {
    SuspectCollector suspects{profile_};
    for (const FunctionId id : totals_.ids()) {
      // The root of cut-off stacks is no suspect: one run may have more of them without any growth.
      suspects.is_suspect[id] =
          profile_.functions[id].kind != FunctionKind::kTruncation && is_on_both_sides(id) &&
          grew_with_callees(id, totals_[id].inclusive_before, totals_[id].inclusive);
    }
    walk_stacks(profile_, samples_, suspects);
    std::vector<Edge> edges;
    edges.reserve(suspects.calls.size());
    for (const auto& [caller, callee] : suspects.calls)
      edges.push_back({caller.index(), callee.index()});
    std::vector<uint32_t> callees_first = Digraph(totals_.size(), edges).reverse_postorder();
    std::ranges::reverse(callees_first);

    std::vector<SampleId> unclaimed;
    for (const uint32_t index : callees_first) {
      unclaimed.clear();
      for (const auto& [first, end] : suspects.ranges[FunctionId(index)]) {
        std::ranges::copy_if(std::span(suspects.order).subspan(first, end - first),
                             std::back_inserter(unclaimed),
                             [&](SampleId id) { return !claimed_[id]; });
      }
      judge_inclusive_cost(FunctionId(index), unclaimed);
    }
  }

  void judge_inclusive_cost(FunctionId id, std::span<const SampleId> unclaimed) {
    absl::flat_hash_map<FunctionId, Sums> by_owner;
    for (const SampleId sample : unclaimed) add(by_owner[owner_of(sample)], sample);
    Cost before = 0;
    Cost growth = 0;
    for (const auto& [owner, sums] : by_owner) {
      const Cost in_all = owner ? owned_sums_[owner].growth : 0;
      before += sums.before;
      growth += std::clamp(sums.growth, std::min<Cost>(in_all, 0), std::max<Cost>(in_all, 0));
    }
    if (!grew_with_callees(id, before, growth)) return;
    std::erase_if(found_, [&](const Regression& known) { return known.function == id; });
    found_.push_back({id, true, totals_[id].inclusive_before, totals_[id].inclusive});
    for (const SampleId sample : unclaimed) claimed_[sample] = true;
  }

  const Profile& profile_;
  const Measure& measure_;
  const Noise& noise_;
  double limit_;
  std::vector<SampleId> samples_;
  FunctionTotals totals_;
  IdVector<SampleId, bool> claimed_;
  IdVector<StackId, FunctionId> owners_;
  IdVector<FunctionId, std::vector<SampleId>> owned_{profile_.functions.size()};
  IdVector<FunctionId, Sums> owned_sums_{profile_.functions.size()};
  std::vector<Regression> found_;
};

}  // namespace

std::vector<Regression> find_regressions(const Profile& profile, const Measure& measure,
                                         const Noise& noise, double limit) {
  return Blame(profile, measure, noise, limit).run();
}

}  // namespace inlinegrind
