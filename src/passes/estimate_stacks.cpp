// Turns a call graph into stacks.
//
// A call graph knows what each call cost, but not along which path its caller had been reached. The
// estimate assumes that the path does not matter: a function's cost is shared among its incoming
// calls by their inclusive costs, and each share among the caller's own paths in the same way.
// Functions are visited callers first, so those paths are known by then. A call from a function not
// yet visited closes a cycle, and is left out. Light paths give their share to heavier ones, which
// bounds the result. Self costs are divided in whole numbers, so they stay exact. Each side of a
// comparison is estimated from its own costs.
#include "passes/estimate_stacks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "base/containers/digraph.h"

namespace inlinegrind {
namespace {

constexpr double kLeastShareOfTotal = 1e-4;
constexpr size_t kMostContexts = 128;
constexpr size_t kDeepestEstimate = 500;
/// A function is also a root if its cost exceeds that of its incoming calls by this factor. A
/// smaller excess is taken for rounding.
constexpr double kRootExcess = 1.01;

/// One path to a function. A function's contexts are sorted by falling share, and add up to 1.
struct Context {
  StackId callers;
  LocationId site;
  double share = 0;
  size_t depth = 0;
};

bool is_heavier(const Context& left, const Context& right) { return left.share > right.share; }

/// The context that takes over a light one's share: the heaviest with the same call site, or else
/// with the same caller, so that each direct caller's share stays exact. Null if there is none.
Context* heir_of(const Context& light, std::span<Context> heavy, const Profile& profile) {
  const auto caller_of = [&](const Context& context) -> std::pair<FunctionId, FrameId> {
    if (!context.site) return {};
    const Frame& frame = profile.frames[profile.locations[context.site].frame];
    return {frame.function, frame.inlined_into};
  };
  auto heir = std::ranges::find(heavy, light.site, &Context::site);
  if (heir == heavy.end()) heir = std::ranges::find(heavy, caller_of(light), caller_of);
  return heir != heavy.end() ? &*heir : nullptr;
}

/// Keeps the contexts that carry enough cost. `weight` is the function's share of the total.
std::vector<Context> significant(std::vector<Context> contexts, double weight,
                                 const Profile& profile) {
  double sum = 0;
  size_t kept = 0;
  for (; kept < std::min(contexts.size(), kMostContexts); ++kept) {
    if (kept > 0 && contexts[kept].share * weight < kLeastShareOfTotal) break;
    sum += contexts[kept].share;
  }
  for (const Context& light : std::span(contexts).subspan(kept)) {
    Context* heir = heir_of(light, std::span(contexts).first(kept), profile);
    if (heir == nullptr) continue;
    heir->share += light.share;
    sum += light.share;
  }
  contexts.resize(kept);
  for (Context& context : contexts) context.share /= sum;
  std::stable_sort(contexts.begin(), contexts.end(), is_heavier);
  return contexts;
}

class StackEstimator {
 public:
  explicit StackEstimator(Profile& profile)
      : profile_(profile), has_stand_ins_(rejoin_stand_ins(profile)) {}

  void run() {
    // Samples of one inlined instance and thread are shared out together.
    std::map<std::tuple<FrameId, FunctionId, LabelsId>,
             std::vector<std::pair<LocationId, std::vector<Cost>>>>
        groups;
    const EventId event = profile_.default_event();
    std::vector<std::pair<EventId, Cost>> sides;
    for (const EventId column : {event, profile_.events().baseline_of(event)}) {
      if (column) sides.emplace_back(column, profile_.total(column));
    }
    profile_.rewrite_samples([&](const Sample& sample, CostRow costs) -> std::optional<Sample> {
      if (!profile_.labels[sample.labels].stackless) return sample;
      const LocationId location = profile_.stacks[sample.stack].location;
      const Frame& frame = profile_.frames[profile_.locations[location].frame];
      groups[{frame.inlined_into, frame.function, sample.labels}].emplace_back(
          location, std::vector(costs.begin(), costs.end()));
      return std::nullopt;
    });
    for (const auto& side : sides) {
      std::tie(weighed_, total_) = side;
      other_side_ = weighed_ == event ? profile_.events().baseline_of(event) : event;
      inclusive_ = IdVector<FunctionId, double>(profile_.functions.size());
      contexts_ = IdVector<FunctionId, std::vector<Context>>(profile_.functions.size());
      for (const auto& [key, samples] : groups) {
        for (const auto& [location, costs] : samples)
          inclusive_[profile_.outer_function(location)] += weight_of(costs);
      }
      find_contexts();
      for (const auto& [key, samples] : groups) {
        Labels labels = profile_.labels[std::get<LabelsId>(key)];
        labels.stackless = false;
        share_out(samples, profile_.labels.intern(labels));
      }
    }
    keep_call_counts(profile_);
    profile_.clear_arcs();
  }

 private:
  /// The cost in the default event, as a share of the total.
  double weight_of(CostRow costs) const {
    const Cost cost = costs[weighed_.index()];
    return cost > 0 && total_ > 0 ? static_cast<double>(cost) / static_cast<double>(total_) : 0;
  }

  void find_contexts() {
    constexpr double kLeastWeight = 1e-18;
    const auto weight = [&](ArcId arc) {
      return std::max(kLeastWeight, weight_of(profile_.inclusive_costs(arc)));
    };
    std::vector<ArcId> arcs;
    for (const ArcId arc : profile_.arcs().ids()) {
      // Skip calls that only the other side made. They could close a cycle that neither side has.
      const CostRow costs = profile_.inclusive_costs(arc);
      if (!other_side_ || costs[weighed_.index()] != 0 || costs[other_side_.index()] == 0)
        arcs.push_back(arc);
    }
    std::stable_sort(arcs.begin(), arcs.end(),
                     [&](ArcId left, ArcId right) { return weight(left) > weight(right); });
    std::vector<Edge> edges;
    IdVector<FunctionId, std::vector<ArcId>> incoming(profile_.functions.size());
    for (const ArcId arc : arcs) {
      const FunctionId caller = profile_.outer_function(profile_.arcs()[arc].source);
      const FunctionId callee = profile_.outer_function(profile_.arcs()[arc].target);
      if (caller == callee) continue;
      edges.push_back({caller.index(), callee.index()});
      incoming[callee].push_back(arc);
      inclusive_[caller] += weight(arc);
    }
    // In this order, the callers that have no contexts yet are those of recursive calls.
    for (const uint32_t index : Digraph(profile_.functions.size(), edges).reverse_postorder()) {
      const FunctionId function(index);
      std::vector<Context> contexts;
      double called = 0;
      double reached = 0;
      for (const ArcId arc : incoming[function]) {
        const LocationId site = profile_.arcs()[arc].source;
        called += weight(arc);
        for (const Context& outer : contexts_[profile_.outer_function(site)]) {
          contexts.push_back({outer.callers, site, outer.share * weight(arc), outer.depth + 1});
          reached += contexts.back().share;
        }
      }
      // Cost that the callers do not account for was spent as a root. But with stand-ins, a
      // function also has the calls of its recursive entries, and only threads are roots.
      if (contexts.empty() || (!has_stand_ins_ && inclusive_[function] > kRootExcess * called)) {
        contexts.push_back({.share = std::max(kLeastWeight, inclusive_[function] - called)});
        reached += contexts.back().share;
      }
      for (Context& context : contexts) context.share /= reached;
      std::stable_sort(contexts.begin(), contexts.end(), is_heavier);
      contexts = significant(std::move(contexts), std::min(1.0, inclusive_[function]), profile_);
      contexts.shrink_to_fit();
      for (Context& context : contexts) {
        if (context.depth > kDeepestEstimate) {
          context.callers = profile_.stacks.intern({{}, profile_.truncation_mark()});
          context.depth = 2;
        }
        if (context.site &&
            profile_.name_of(profile_.outer_function(context.site)) != kAllThreadsName)
          context.callers = profile_.stacks.intern({context.callers, context.site});
      }
      contexts_[function] = std::move(contexts);
    }
  }

  /// Lays the samples' costs end to end and cuts that line by the contexts' shares, so that nothing
  /// is lost to rounding and each context adds at most one piece.
  void share_out(const std::vector<std::pair<LocationId, std::vector<Cost>>>& samples,
                 LabelsId labels) {
    std::vector<Cost> totals(profile_.events().size());
    for (const auto& [location, costs] : samples) {
      for (size_t column = 0; column < totals.size(); ++column)
        totals[column] += std::max<Cost>(costs[column], 0);
    }
    const std::vector<Context> contexts = significant(
        contexts_[profile_.outer_function(samples.front().first)], weight_of(totals), profile_);
    for (const EventId event : profile_.events().ids()) {
      if (profile_.events()[event].side != profile_.events()[weighed_].side) continue;
      const Cost total = totals[event.index()];
      size_t context = 0;
      double share_so_far = contexts[0].share;
      Cost given = 0;
      for (const auto& [location, costs] : samples) {
        for (Cost left = costs[event.index()]; left != 0;) {
          const bool is_last = context + 1 == contexts.size();
          const Cost room =
              is_last
                  ? left
                  : std::llround(std::min(1.0, share_so_far) * static_cast<long double>(total)) -
                        given;
          if (room <= 0 && left > 0) {
            share_so_far += contexts[++context].share;
            continue;
          }
          const Cost piece = std::min(left, room);
          profile_.add_cost(
              profile_.add_sample(
                  {profile_.stacks.intern({contexts[context].callers, location}), labels}),
              event, piece);
          given += std::max<Cost>(piece, 0);
          left -= piece;
        }
      }
    }
  }

  Profile& profile_;
  bool has_stand_ins_;
  /// The default event of the side that is being estimated, and its total.
  EventId weighed_;
  Cost total_ = 0;
  /// The same event's column on the other side of a comparison, or null.
  EventId other_side_;
  IdVector<FunctionId, double> inclusive_;
  IdVector<FunctionId, std::vector<Context>> contexts_;
};

}  // namespace

void keep_call_counts(Profile& profile) {
  for (const ArcId id : profile.arcs().ids()) {
    const Transfer& arc = profile.arcs()[id];
    add_checked(profile.counted_calls[{arc.source, profile.outer_function(arc.target)}],
                profile.call_count(id));
  }
}

CallRates::CallRates(const Profile& profile) : profile_(profile) {
  if (profile.counted_calls.empty()) return;
  inclusive_ = IdVector<StackId, Cost>(profile.stacks.size());
  const EventId event = profile.default_event();
  for (const SampleId sample : profile.samples().ids()) {
    if (const StackId stack = profile.samples()[sample].stack)
      inclusive_[stack] += profile.cost(sample, event);
  }
  for (size_t index = profile.stacks.size(); index-- > 0;) {
    const auto [caller, location] = profile.stacks[StackId(index)];
    const Cost cost = inclusive_[StackId(index)];
    if (!caller || cost == 0) continue;
    inclusive_[caller] += cost;
    add_checked(costs_[{profile.stacks[caller].location, profile.outer_function(location)}], cost);
  }
}

double CallRates::calls(LocationId site, LocationId inside, Cost cost) const {
  if (costs_.empty()) return 0;
  const CountedCall call(site, profile_.outer_function(inside));
  const auto count = profile_.counted_calls.find(call);
  const auto whole = costs_.find(call);
  if (count == profile_.counted_calls.end() || whole == costs_.end() || whole->second == 0)
    return 0;
  return static_cast<double>(count->second) *
         (static_cast<double>(cost) / static_cast<double>(whole->second));
}

IdVector<StackId, double> CallRates::calls_by_stack() const {
  IdVector<StackId, double> counts;
  for (const StackId id : inclusive_.ids()) {
    const auto [caller, location] = profile_.stacks[id];
    counts.push(caller ? calls(profile_.stacks[caller].location, location, inclusive_[id]) : 0);
  }
  return counts;
}

void estimate_stacks(Profile& profile, Diagnostics& diagnostics) {
  if (profile.shape() == Shape::kStacks) return;
  StackEstimator(profile).run();
  profile.metadata.add(KnownComment::kStacksEstimated);
  diagnostics.note(
      "a call graph has no stacks, so these are estimates from its edges; self costs are exact");
}

}  // namespace inlinegrind
