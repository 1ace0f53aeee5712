#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/cost_table.h"
#include "model/entities.h"
#include "model/event_list.h"
#include "model/heap.h"
#include "model/metadata.h"
#include "model/stack_tree.h"
#include "model/timeline.h"

namespace inlinegrind {

/// The name of FunctionKind::kTruncation.
constexpr std::string_view kTruncatedName = "[truncated]";
/// Stacks of one frame, for processor time that no sample stands for. The second is for a recording
/// that could not sample the kernel.
constexpr std::string_view kUnsampledName = "[unsampled]";
constexpr std::string_view kKernelTimeName = "[kernel]";
/// The names of FunctionKind::kWait.
constexpr std::string_view kBlockedName = "[blocked]";
constexpr std::string_view kPreemptedName = "[preempted]";
constexpr std::string_view kSpinningName = "[spinning]";

struct JumpCounts {
  Cost taken = 0;
  Cost executed = 0;
};

/// A call site, and the function that it enters.
using CountedCall = std::pair<LocationId, FunctionId>;

enum class Shape : uint8_t {
  kStacks,
  /// Each sample has a single location, and arcs say who called whom.
  kCallGraph,
  /// Inputs of both shapes were read, and the call graph has yet to be turned into stacks.
  kMixed,
};

/// The one model that readers fill, passes change and writers read. entities.h has its values.
///
/// Samples hold all self cost. Arcs and jumps hold only what stacks cannot express. Readers intern
/// what they add, so reading several inputs into one profile merges them. invariants.h lists what
/// is true of every profile.
class Profile {
 public:
  Profile();

  Metadata metadata;
  HeapDetail heap;
  StringPool strings;
  Interner<FunctionId, Function> functions;
  Interner<FrameId, Frame> frames;
  Interner<LocationId, Location> locations;
  StackTree stacks;
  Interner<LabelsId, Labels> labels;
  /// Stacks cannot say how often a call was made. When an input's call graph is turned into stacks,
  /// its call counts are kept here.
  absl::flat_hash_map<CountedCall, Cost> counted_calls;
  /// Of the input that is being read. Its timeline counts from the first of these.
  InputTimes input_times;

  const EventList& events() const { return events_; }
  /// Finds or adds the event of that name and side. If the new unit is finer, existing costs are
  /// converted to it. Readers use ProfileBuilder::add_event(), which also converts their costs.
  EventId add_event(const Event& event);
  std::vector<EventId> take_declared_events() { return events_.take_declared(); }
  SampledEvent add_sampled_event(std::string_view name, Side side);
  /// The event to show where there is room for only one.
  EventId default_event() const;
  /// Keeps only these events, in this order.
  void select_events(const std::vector<EventId>& kept);
  /// Adds the costs of each event to those of `into[event]`, unless that is null, and removes it.
  void merge_events(const IdVector<EventId, EventId>& into);
  /// Scales an event's costs to add up to exactly `new_total`, and removes it from the timelines.
  void scale_event(EventId event, Cost new_total);
  bool has_costs(EventId event) const { return totals_[event].magnitude != 0; }
  Cost total(EventId event) const { return totals_[event].sum; }
  /// The sum of the absolute values of all costs that were ever added to the event.
  Cost magnitude(EventId event) const { return totals_[event].magnitude; }
  /// The cost that the inputs have and the profile does not, because a filter took it out.
  Cost filtered_out(EventId event) const { return totals_[event].filtered_out; }
  void filter_out(EventId event, Cost cost) { add_checked(totals_[event].filtered_out, cost); }

  const IdVector<ModuleId, Module>& modules() const { return modules_; }
  /// Finds or adds a module. Modules match by build id or, without one, by path and file identity.
  /// If the kind is unknown, it is guessed from the path.
  ModuleId add_module(Module module);
  void set_built_by(ModuleId module, int64_t time) {
    modules_[module].built_by = earlier_of(modules_[module].built_by, time);
  }
  /// Makes pprof and XML write this placement as the module's mapping.
  void keep_placement(ModuleId module, const Placement& placement) {
    modules_[module].placement = placement;
    modules_[module].keeps_placement = true;
  }
  void set_stand_in_anchor(ModuleId module, std::string symbol) {
    modules_[module].stand_in_anchor = std::move(symbol);
  }

  /// A function that has the name of a mark, such as kTruncatedName, gets that mark's kind.
  FunctionId add_function(Function function, std::string_view linkage_name = {});
  /// A function may have several, as a constructor does. The first in alphabetical order is kept.
  void set_linkage_name(FunctionId function, std::string_view linkage_name);
  std::string_view name_of(FunctionId function) const { return strings[functions[function].name]; }
  std::string_view linkage_name_of(FunctionId function) const;
  /// A frame for a function of which only the name is known.
  FrameId named_frame(ModuleId module, std::string_view name, FrameId inlined_into = {});
  FrameId unresolved_frame(ModuleId module);
  LocationId named_location(std::string_view name);
  /// The location at the root of cut-off stacks. `symbol` is its name in folded-stacks output.
  LocationId truncation_mark(std::string_view symbol = kTruncatedName);
  /// The frames of a location, outermost first.
  void frames_of(LocationId location, std::vector<FrameId>& chain) const;
  FrameId outermost(FrameId frame) const;
  /// How many frames there are from `frame` to its outer function, both included.
  uint32_t depth_of(FrameId frame) const;
  FunctionId innermost_function(LocationId location) const {
    return frames[locations[location].frame].function;
  }

  FunctionId outer_function(const Location& location) const {
    return frames[outermost(location.frame)].function;
  }
  FunctionId outer_function(LocationId location) const {
    return outer_function(locations[location]);
  }

  FunctionKind kind_at(LocationId location) const {
    return functions[innermost_function(location)].kind;
  }

  Shape shape() const;
  const SampleTable& samples() const { return samples_; }
  CostRow costs(SampleId sample) const { return sample_costs_[sample.index()]; }
  Cost cost(SampleId sample, EventId event) const { return costs(sample)[event.index()]; }
  SampleId add_sample(const Sample& sample) { return samples_.intern(sample); }
  /// Throws if an event's costs no longer fit a Cost, so that no sum of samples can overflow.
  void add_cost(SampleId sample, EventId event, Cost cost);
  void add_costs(SampleId sample, CostRow costs);

  /// Moves each sample's costs to `change(sample, costs)`, or drops them if that is empty.
  template <class Change>
  void rewrite_samples(Change change) {
    const SampleTable samples = std::exchange(samples_, {});
    const CostTable costs = std::exchange(sample_costs_, CostTable(events_.size()));
    for (Total& total : totals_) total = {.filtered_out = total.filtered_out};
    IdVector<SampleId, SampleId> moved(samples.size());
    for (const SampleId id : samples.ids()) {
      const std::optional<Sample> changed = change(samples[id], costs[id.index()]);
      if (changed) add_costs(moved[id] = add_sample(*changed), costs[id.index()]);
    }
    for (Timeline& kept : timelines_) kept.renumber(moved);
  }

  /// Asks the readers that run after this call to fill the timeline of this detail.
  void keep_time(TimeDetail detail) { timelines_[static_cast<size_t>(detail)] = Timeline(detail); }
  bool keeps_time(TimeDetail detail) const { return timeline(detail).detail() == detail; }
  /// Empty unless it was asked for and an input has times.
  const Timeline& timeline(TimeDetail detail) const {
    return timelines_[static_cast<size_t>(detail)];
  }
  void add_timeline(Timeline of_input);
  /// Adds each event's time buckets to those of `sum_of[event]`. Other timelines are unchanged.
  void sum_in_time(const IdVector<EventId, EventId>& sum_of) {
    timelines_[static_cast<size_t>(TimeDetail::kBuckets)].add_sums(sum_of);
  }

  /// The names of the inputs. Empty unless a writer needs them told apart.
  const IdVector<InputId, std::string>& inputs() const { return inputs_; }
  /// Marks all that was read since the last call as coming from an input of this name.
  void end_input(std::string name);

  const Interner<ArcId, Transfer>& arcs() const { return arcs_; }
  Cost call_count(ArcId arc) const { return call_counts_[arc]; }
  CostRow inclusive_costs(ArcId arc) const { return arc_costs_[arc.index()]; }
  void add_arc(const Transfer& call, Cost count, CostRow inclusive);
  void clear_arcs();

  const Interner<JumpId, Transfer>& jumps() const { return jumps_; }
  JumpCounts jump_counts(JumpId jump) const { return jump_counts_[jump]; }
  void add_jump(const Transfer& jump, JumpCounts counts);
  void clear_jumps();

 private:
  struct Total {
    Cost sum = 0;
    Cost magnitude = 0;
    Cost filtered_out = 0;
  };
  using ModuleKey = std::tuple<std::string, FileIdentity, KernelImage, RuntimeAddress>;

  EventList events_;
  IdVector<EventId, Total> totals_;
  IdVector<ModuleId, Module> modules_;
  absl::flat_hash_map<ModuleKey, ModuleId> module_index_;
  IdVector<FunctionId, StringId> linkage_names_;
  SampleTable samples_;
  CostTable sample_costs_;
  /// Indexed by TimeDetail.
  std::array<Timeline, 3> timelines_;
  IdVector<InputId, std::string> inputs_;
  Interner<ArcId, Transfer> arcs_;
  IdVector<ArcId, Cost> call_counts_;
  CostTable arc_costs_;
  Interner<JumpId, Transfer> jumps_;
  IdVector<JumpId, JumpCounts> jump_counts_;
};

}  // namespace inlinegrind
