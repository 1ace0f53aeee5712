// Viewers take a function's inclusive cost to be the sum of its incoming calls, which is wrong as
// soon as it is twice on a stack. So only its first call on a stack leads to its graph node. A
// later call leads to a stand-in, a leaf node that is charged once for each sample, and the calls
// below it go on from the function's own node. Each sample then enters each function once, and the
// sums are exact. First calls in different samples can still form a cycle. The lightest call of
// such a cycle is cut in two, one half into a stand-in and one out of another, so both ends keep
// their sums.
#include "views/graph/stack_graph.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>

#include "base/containers/digraph.h"
#include "base/containers/prefetch.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/stack_walk.h"
#include "passes/estimate_stacks.h"

namespace inlinegrind {
namespace {

/// Makes and names the nodes of a graph of sampled stacks, each when it is first asked for.
class StackNodes {
 public:
  StackNodes(const Profile& profile, const FunctionNames& names, CallGraph& graph)
      : profile_(profile), names_(names), graph_(graph) {}

  NodeId of_function(FunctionId function) {
    NodeId& node = functions_[function];
    if (!node) node = add_function(function, "");
    return node;
  }

  /// "f'g'h", as Valgrind names f when g called it and h called g. `context` is innermost first.
  NodeId in_context(const std::vector<FunctionId>& context) {
    NodeId& node = contexts_[context];
    if (!node) {
      std::string suffix;
      for (const FunctionId caller : std::span(context).subspan(1))
        suffix.append("'").append(names_.brief(caller));
      node = add_function(context.front(), suffix);
    }
    return node;
  }

  /// Every stack needs a root that nothing calls, or a function that is also called loses its cost.
  NodeId of_thread(StringId thread) {
    NodeId& node = threads_[thread];
    if (!node) {
      std::string name = printable(trim(thread ? profile_.strings[thread] : kAllThreadsName));
      if (name.empty() || names_.is_taken(name)) name += name.empty() ? "[thread]" : " [thread]";
      node = add({name}, name);
    }
    return node;
  }

  NodeId called_again(NodeId callee, NodeId caller) {
    return stand_in(callee, caller, StandInKind::kCalled);
  }
  NodeId calling_again(NodeId caller, NodeId callee) {
    return stand_in(caller, callee, StandInKind::kCalling);
  }

 private:
  NodeId add(CallGraph::Node node, std::string brief) {
    brief_names_.push(std::move(brief));
    return graph_.nodes.push(std::move(node));
  }

  NodeId add_function(FunctionId id, const std::string& suffix) {
    const Function& function = profile_.functions[id];
    return add({names_.full(id) + suffix, function.module, function.file, function.line, id},
               std::string(names_.brief(id)) + suffix);
  }

  NodeId stand_in(NodeId original, NodeId other, StandInKind kind) {
    NodeId& node = stand_ins_[{original, other, kind}];
    if (!node) {
      CallGraph::Node copy = graph_.nodes[original];
      copy.name = name_of({kind, copy.name, brief_names_[other]}, names_.style());
      copy.function = {};
      node = add(std::move(copy), "");
    }
    return node;
  }

  const Profile& profile_;
  const FunctionNames& names_;
  CallGraph& graph_;
  IdVector<NodeId, std::string> brief_names_;
  absl::flat_hash_map<FunctionId, NodeId> functions_;
  absl::flat_hash_map<std::vector<FunctionId>, NodeId> contexts_;
  absl::flat_hash_map<StringId, NodeId> threads_;
  absl::flat_hash_map<std::tuple<NodeId, NodeId, StandInKind>, NodeId> stand_ins_;
};

/// A caller and its callee.
using NodePair = std::pair<NodeId, NodeId>;

/// The calls that must be cut for the rest to have no cycle. Finding the lightest such set is
/// NP-hard, so this is greedy: it takes the calls from the heaviest down, and cuts each that would
/// close a cycle. Nodes are numbered by name first, so that ties do not depend on the input's
/// order.
absl::flat_hash_set<NodePair> lightest_cycle_closers(
    const CallGraph& graph, const absl::flat_hash_map<NodePair, Cost>& weights) {
  std::vector<std::pair<std::string_view, NodeId>> by_name;
  by_name.reserve(graph.nodes.size());
  for (const NodeId node : graph.nodes.ids()) by_name.emplace_back(graph.nodes[node].name, node);
  std::sort(by_name.begin(), by_name.end());
  IdVector<NodeId, uint32_t> rank(by_name.size());
  for (uint32_t index = 0; index < by_name.size(); ++index) rank[by_name[index].second] = index;

  std::vector<std::tuple<Cost, uint32_t, uint32_t>> heaviest_first;
  heaviest_first.reserve(weights.size());
  for (const auto& [ends, weight] : weights)
    heaviest_first.emplace_back(-weight, rank[ends.first], rank[ends.second]);
  std::sort(heaviest_first.begin(), heaviest_first.end());
  std::vector<Edge> edges;
  edges.reserve(weights.size());
  for (const auto& [weight, from, to] : heaviest_first) edges.push_back({from, to});

  const std::vector<bool> closes = cycle_closers(by_name.size(), edges);
  absl::flat_hash_set<NodePair> broken;
  for (size_t index = 0; index < edges.size(); ++index) {
    if (closes[index])
      broken.emplace(by_name[edges[index].from].second, by_name[edges[index].to].second);
  }
  return broken;
}

using Position = CallGraph::Position;
using StepId = Id<struct StepTag>;
using CallId = Id<struct CallTag>;

/// A call before cycles are broken.
struct Call {
  NodeId caller;
  Position site;
  NodeId callee;
  /// Set where all the addresses of an inlined instance share one call, which then has a count.
  FrameId instance;

  auto key() const { return std::tie(caller, site, callee, instance); }
  bool operator==(const Call&) const = default;
};

/// The call that last led from one frame to the next. Recursion and contexts may change its ends.
struct Link {
  NodeId caller;
  NodeId callee;
  CallId call;
};

/// One frame of one location.
struct Step {
  NodeId plain_node;
  FunctionId function;
  FrameId frame;
  bool is_inlined = false;
  Position position;
  /// If it is inlined, from the step before it.
  Link link;
  CallGraph::EntryId self_entry;
};

class StackGraphBuilder {
 public:
  StackGraphBuilder(const Profile& profile, const FunctionNames& names,
                    const StackGraphOptions& options)
      : profile_(profile),
        options_(options),
        width_(profile.events().size()),
        graph_(width_),
        nodes_(profile, names, graph_),
        call_costs_(width_),
        sums_(width_),
        entries_(profile.events().with_role(Role::kEntries)),
        instructions_(entries_ ? profile.events().with_role(Role::kInstructions) : EventId()) {}

  void expect(LocationId caller, LocationId callee) {
    links_.prefetch({caller, callee});
    if (callee.index() < step_ranges_.size())
      prefetch_memory(steps_.begin() + step_ranges_[callee].first);
  }

  void enter(LocationId location) {
    Link& link = links_[{levels_.empty() ? LocationId() : levels_.back().location, location}];
    levels_.push_back({location, path_.size()});
    sums_.resize(sums_.size() + width_);
    const auto [first, count] = steps_of(location);
    push(StepId(first), link);
    for (uint32_t index = first + 1; index < first + count; ++index)
      push(StepId(index), steps_[StepId(index)].link);
  }

  void sample(SampleId sample) {
    const CostRow costs = profile_.costs(sample);
    const NodeId root = nodes_.of_thread(profile_.labels[profile_.samples()[sample].labels].thread);
    if (path_.empty()) return graph_.add({root}, costs);
    Step& leaf = steps_[path_.back().step];
    if (leaf.self_entry && graph_.entries[leaf.self_entry].node == path_.back().node) {
      graph_.costs.add(leaf.self_entry.index(), costs);
    } else {
      leaf.self_entry = CallGraph::EntryId(graph_.entries.size());
      graph_.add({path_.back().node, leaf.position}, costs);
    }
    if (root_link_.caller != root || root_link_.callee != path_.front().node)
      root_link_ = {root, path_.front().node, calls_.intern({root, {}, path_.front().node})};
    call_costs_.add(root_link_.call.index(), costs);
    std::transform(costs.begin(), costs.end(), sums_.end() - std::ssize(costs),
                   sums_.end() - std::ssize(costs), std::plus<>());
    if (!instructions_) return;
    for (size_t index = levels_.back().first_visit; index < path_.size(); ++index) {
      if (!path_[index].call) continue;
      EntryEstimate& observed = observed_.grown_to(path_[index].call);
      const Step& step = steps_[path_[index].step];
      if (step.is_inlined) {
        observed.add(step.position.address, costs[instructions_.index()]);
      } else {
        observed.executions += costs[entries_.index()];
      }
    }
  }

  void leave() {
    const CostRow inclusive = CostRow(std::span(sums_).last(width_));
    if (has_counted_calls_) leave_counted_call(inclusive);
    for (; path_.size() > levels_.back().first_visit; path_.pop_back()) {
      const Visit& visit = path_.back();
      if (visit.call && visit.charged) charge(visit.call, inclusive);
      if (visit.call && instructions_ && steps_[visit.step].is_inlined)
        observed_.grown_to(visit.call).add(steps_[visit.step].position.address, 0);
      --on_stack_[visit.entered];
    }
    levels_.pop_back();
    for (size_t column = 0; column < width_; ++column)
      sums_[sums_.size() - 2 * width_ + column] += inclusive[column];
    sums_.resize(sums_.size() - width_);
  }

  CallGraph finish(const ProfilePart& part) {
    settle_charges();
    const absl::flat_hash_set<NodePair> broken =
        options_.keep_cycles ? decltype(broken)() : cycle_closing_calls();
    for (const CallId id : calls_.ids()) {
      Call call = calls_[id];
      if (call.instance) call.site.address = observed_.grown_to(id).lowest_address;
      const auto add = [&](NodeId caller, NodeId callee) {
        const Position target{.line = graph_.nodes[callee].line};
        graph_.add({caller, call.site, CallGraph::Kind::kCall, callee, target},
                   call_costs_[id.index()], {count_of_call(id)});
      };
      if (broken.contains({call.caller, call.callee})) {
        add(call.caller, nodes_.called_again(call.callee, call.caller));
        add(nodes_.calling_again(call.caller, call.callee), call.callee);
      } else {
        add(call.caller, call.callee);
      }
    }
    if (options_.separate_callers == 0) {
      for (const JumpId id : part.jumps) {
        const Transfer& jump = profile_.jumps()[id];
        graph_.add_jump(profile_, id, nodes_.of_function(profile_.innermost_function(jump.source)),
                        nodes_.of_function(profile_.innermost_function(jump.target)));
      }
    }
    return std::move(graph_);
  }

 private:
  struct Visit {
    StepId step;
    NodeId node;
    /// The graph node itself at a function's first call on the stack, and its stand-in after that.
    NodeId entered;
    CallId call;
    bool charged;
  };
  struct Charge {
    CallId call;
    EventId event;
    Cost cost;
  };
  struct Level {
    LocationId location;
    size_t first_visit;
  };
  struct StepRange {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  /// The costs are added a batch at a time, so that the calls' rows wait for memory together.
  void charge(CallId call, CostRow costs) {
    constexpr size_t kMostCharges = 256;
    costs.for_each(
        [&](size_t column, Cost cost) { charges_.push_back({call, EventId(column), cost}); });
    if (charges_.size() >= kMostCharges) settle_charges();
  }

  void settle_charges() {
    for (const Charge& charge : charges_) call_costs_[charge.call.index()].prefetch();
    for (const auto [call, event, cost] : charges_)
      call_costs_.add(call.index(), event.index(), cost);
    charges_.clear();
  }

  void leave_counted_call(CostRow inclusive) {
    if (const CallId call = path_[levels_.back().first_visit].call) {
      counted_.grown_to(call) +=
          rates_.calls(levels_[levels_.size() - 2].location, levels_.back().location,
                       inclusive[profile_.default_event().index()]);
    }
  }

  void push(StepId id, Link& link) {
    const Step& step = steps_[id];
    const NodeId node =
        options_.separate_callers == 0 ? step.plain_node : context_node(step.function);
    Visit visit{id, node, node, {}, true};
    if (!path_.empty()) {
      const Visit& caller = path_.back();
      if (on_stack_.grown_to(node) > 0 && !options_.keep_cycles) {
        const bool same =
            link.caller == caller.node && link.callee != node && options_.separate_callers == 0;
        visit.entered = same ? link.callee : nodes_.called_again(node, caller.node);
      }
      if (link.caller != caller.node || link.callee != visit.entered) {
        Call call{caller.node, steps_[caller.step].position, visit.entered};
        if (instructions_ && step.is_inlined) {
          call.site.address = 0;
          call.instance = steps_[caller.step].frame;
        }
        link = {caller.node, visit.entered, calls_.intern(call)};
      }
      visit.call = link.call;
      visit.charged = options_.keep_cycles || on_stack_.grown_to(visit.entered) == 0;
    }
    ++on_stack_.grown_to(visit.entered);
    path_.push_back(visit);
  }

  StepRange steps_of(LocationId location) {
    StepRange& range = step_ranges_.grown_to(location);
    if (range.count != 0) return range;
    profile_.frames_of(location, chain_);
    range = {static_cast<uint32_t>(steps_.size()), static_cast<uint32_t>(chain_.size())};
    for (const FrameId frame : chain_) {
      const FunctionId function = profile_.frames[frame].function;
      steps_.push({nodes_.of_function(function), function, frame, frame != chain_.front(),
                   CallGraph::position_of(profile_, location, frame)});
    }
    return range;
  }

  NodeId context_node(FunctionId function) {
    std::vector<FunctionId> context = {function};
    for (auto caller = path_.rbegin();
         caller != path_.rend() && context.size() <= options_.separate_callers; ++caller) {
      context.push_back(steps_[caller->step].function);
    }
    return nodes_.in_context(context);
  }

  /// First calls can still form cycles across samples.
  absl::flat_hash_set<NodePair> cycle_closing_calls() const {
    absl::flat_hash_map<NodePair, Cost> weights;
    const size_t column = profile_.default_event().index();
    for (const CallId id : calls_.ids())
      weights[{calls_[id].caller, calls_[id].callee}] += call_costs_[id.index()][column];
    return lightest_cycle_closers(graph_, weights);
  }

  /// The count comes from branch records if there are any, else from the number of samples, and
  /// else from the call graph that the stacks were estimated from.
  Cost count_of_call(CallId call) {
    if (instructions_) return observed_.grown_to(call).executions;
    if (count_columns_.empty()) {
      for (const EventId event : profile_.events().ids()) {
        count_columns_.push_back(profile_.events().counts_samples(event) &&
                                 !profile_.events()[event].is_baseline());
      }
    }
    const CostRow costs = call_costs_[call.index()];
    for (size_t column = 0; column < width_; ++column) {
      if (count_columns_[column] && costs[column] > 0) return costs[column];
    }
    return has_counted_calls_ ? std::llround(counted_.grown_to(call)) : 0;
  }

  const Profile& profile_;
  StackGraphOptions options_;
  size_t width_;
  CallGraph graph_;
  StackNodes nodes_;

  IdVector<LocationId, StepRange> step_ranges_;
  IdVector<StepId, Step> steps_;
  /// From a location to the outer function of another.
  absl::flat_hash_map<std::pair<LocationId, LocationId>, Link> links_;
  Link root_link_;
  Interner<CallId, Call> calls_;
  CostTable call_costs_;
  std::vector<Charge> charges_;
  IdVector<CallId, EntryEstimate> observed_;
  std::vector<bool> count_columns_;
  bool has_counted_calls_ = !profile_.counted_calls.empty();
  CallRates rates_{profile_};
  IdVector<CallId, double> counted_;

  // The stack being visited: its frames, its locations, and each location's inclusive costs so far.
  std::vector<Visit> path_;
  std::vector<Level> levels_;
  std::vector<Cost> sums_;
  IdVector<NodeId, uint32_t> on_stack_;
  std::vector<FrameId> chain_;

  EventId entries_;
  EventId instructions_;
};

}  // namespace

CallGraph graph_of_stacks(const Profile& profile, const ProfilePart& part,
                          const FunctionNames& names, const StackGraphOptions& options) {
  StackGraphBuilder builder(profile, names, options);
  walk_stacks(profile, part.samples, builder);
  return builder.finish(part);
}

}  // namespace inlinegrind
