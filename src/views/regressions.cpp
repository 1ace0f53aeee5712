// Blame goes from the leaves to the roots. A function whose self cost grew claims the samples that
// end in it. Then the functions whose inclusive cost grew have their turn, callees first. Each is
// judged by the samples under it that nothing has claimed, and claims them if it is blamed.
#include "views/regressions.h"

#include <algorithm>
#include <set>

#include "passes/graph/digraph.h"
#include "passes/stack_walk.h"
#include "views/frame_tree.h"

namespace inlinegrind {
namespace {

/// Puts the samples in depth-first order, in which those under a call are neighbours.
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

/// The nearest caller that has most of a leaf's growth without having had most of its cost.
FunctionId telling_caller(const FrameTree& callers) {
  constexpr double kMost = 0.75;
  const auto has_most = [](Cost part, Cost whole) {
    return static_cast<double>(part) >= kMost * static_cast<double>(whole);
  };
  const FrameNode& leaf = callers[1];
  FunctionId fallback;
  for (const FrameNode* node = &leaf; !node->children.empty();) {
    const bool is_direct = node == &leaf;
    node = &callers[std::ranges::max(node->children, {},
                                     [&](uint32_t child) { return callers[child].inclusive; })];
    if (!has_most(node->inclusive, leaf.inclusive)) break;
    if (!has_most(node->inclusive_before, leaf.inclusive_before)) return node->function;
    if (is_direct && leaf.inlined) fallback = node->function;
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
    blame_self_costs();
    blame_inclusive_costs();
    std::ranges::stable_sort(found_, std::greater(), &Regression::growth);
    const Cost before = profile_.total(measure_.before);
    const Cost growth = profile_.total(measure_.after) - before;
    if (exceeds(growth) && !noise_.explains_total(before, growth))
      found_.insert(found_.begin(), {.before = before, .growth = growth});
    return std::move(found_);
  }

 private:
  bool exceeds(Cost growth) const { return static_cast<double>(growth) > limit_; }

  bool grew_with_callees(FunctionId id, Cost before, Cost growth) const {
    return exceeds(growth) && !noise_.explains_inclusive(id, before, growth);
  }

  void blame_self_costs() {
    const auto ending_in = samples_by_leaf(profile_, samples_);
    for (const FunctionId id : totals_.ids()) {
      const FunctionCosts& costs = totals_[id];
      if (!exceeds(costs.self) || noise_.explains_self(id, costs.self_before, costs.self)) continue;
      found_.push_back({id, false, costs.self_before, costs.self,
                        telling_caller(caller_tree(profile_, measure_, ending_in[id]))});
      for (const SampleId sample : ending_in[id]) claimed_[sample] = true;
    }
  }

  void blame_inclusive_costs() {
    SuspectCollector suspects{profile_};
    for (const FunctionId id : totals_.ids()) {
      // More stacks may be cut off in one run without anything having grown.
      suspects.is_suspect[id] =
          profile_.functions[id].kind != FunctionKind::kTruncation &&
          grew_with_callees(id, totals_[id].inclusive_before, totals_[id].inclusive);
    }
    walk_stacks(profile_, samples_, suspects);
    std::vector<Edge> edges;
    edges.reserve(suspects.calls.size());
    for (const auto& [caller, callee] : suspects.calls)
      edges.push_back({caller.index(), callee.index()});
    std::vector<uint32_t> callees_first = Digraph(totals_.size(), edges).reverse_postorder();
    std::ranges::reverse(callees_first);

    std::vector<SampleId> open;
    for (const uint32_t index : callees_first) {
      open.clear();
      for (const auto& [first, end] : suspects.ranges[FunctionId(index)]) {
        std::ranges::copy_if(std::span(suspects.order).subspan(first, end - first),
                             std::back_inserter(open), [&](SampleId id) { return !claimed_[id]; });
      }
      judge(FunctionId(index), open);
    }
  }

  void judge(FunctionId id, std::span<const SampleId> open) {
    Cost before = 0;
    Cost growth = 0;
    for (const SampleId sample : open) {
      before += profile_.cost(sample, measure_.before);
      growth += measure_.of(profile_.costs(sample));
    }
    if (!grew_with_callees(id, before, growth)) return;
    std::erase_if(found_, [&](const Regression& known) { return known.function == id; });
    found_.push_back({id, true, totals_[id].inclusive_before, totals_[id].inclusive});
    for (const SampleId sample : open) claimed_[sample] = true;
  }

  const Profile& profile_;
  const Measure& measure_;
  const Noise& noise_;
  double limit_;
  std::vector<SampleId> samples_;
  FunctionTotals totals_;
  IdVector<SampleId, bool> claimed_;
  std::vector<Regression> found_;
};

}  // namespace

std::vector<Regression> find_regressions(const Profile& profile, const Measure& measure,
                                         const Noise& noise, double limit) {
  return Blame(profile, measure, noise, limit).run();
}

}  // namespace inlinegrind
