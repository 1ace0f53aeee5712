#include "model/profile.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

/// A sample's cost before and after scaling.
struct Rescaling {
  Cost from = 0;
  Cost to = 0;
};

/// Scales the event's entries so that those of each sample add up to its new cost.
void rescale(Timeline& times, EventId event, const IdVector<SampleId, Rescaling>& changes) {
  IdVector<SampleId, Rescaling> so_far;
  times.change_costs(event, [&](const Timeline::Entry& entry) -> Cost {
    const auto [from, to] = changes[entry.sample];
    if (from == 0) return 0;
    Rescaling& sum = so_far.grown_to(entry.sample);
    sum.from += entry.cost;
    const auto due = static_cast<Cost>(static_cast<__int128_t>(sum.from) * to / from);
    return due - std::exchange(sum.to, due);
  });
}

}  // namespace

Profile::Profile() { add_module({}); }

EventId Profile::add_event(const Event& event) {
  const EventId known = events_.find(event.name, event.side);
  if (const Cost factor = known ? units_per(events_[known].unit, event.unit) : 1; factor > 1) {
    totals_[known] = {multiply_checked(total(known), factor),
                      multiply_checked(magnitude(known), factor),
                      multiply_checked(filtered_out(known), factor)};
    sample_costs_.multiply_column(known.index(), factor);
    arc_costs_.multiply_column(known.index(), factor);
    for (Timeline& times : timelines_)
      times.change_costs(known, [&](const Timeline::Entry& entry) { return entry.cost * factor; });
  }
  const EventId id = events_.add(event);
  if (known) return id;
  sample_costs_.add_column();
  arc_costs_.add_column();
  totals_.push({});
  return id;
}

SampledEvent Profile::add_sampled_event(std::string_view name, Side side) {
  const bool is_time =
      name.starts_with("cpu-clock") || name.starts_with("task-clock") || name == "offcpu-time";
  const EventId period = add_event(
      {.name = std::string(name), .unit = is_time ? "nanoseconds" : "count", .side = side});
  return {period,
          add_event({.name = EventList::count_name_for(name), .unit = "count", .side = side})};
}

EventId Profile::default_event() const {
  const EventId named = events_.find(metadata.default_event);
  return named ? named : EventId(0);
}

void Profile::select_events(const std::vector<EventId>& kept) {
  EventList events;
  IdVector<EventId, Total> totals;
  std::vector<size_t> columns;
  IdVector<EventId, EventId> moved(events_.size());
  for (const EventId event : kept) {
    moved[event] = events.add(events_[event]);
    totals.push(totals_[event]);
    columns.push_back(event.index());
  }
  events_ = std::move(events);
  totals_ = std::move(totals);
  for (Timeline& times : timelines_) times.renumber(moved);
  sample_costs_.select_columns(columns);
  arc_costs_.select_columns(columns);
}

void Profile::merge_events(const IdVector<EventId, EventId>& into) {
  std::vector<EventId> kept;
  IdVector<EventId, EventId> moved;
  for (const EventId event : events_.ids()) {
    const EventId target = into[event];
    moved.push(target ? target : event);
    if (!target) {
      kept.push_back(event);
      continue;
    }
    const Cost factor = std::max<Cost>(1, units_per(events_[event].unit, events_[target].unit));
    const auto converted = [&](Cost cost) { return multiply_checked(cost, factor); };
    for (const SampleId sample : samples_.ids()) {
      if (const Cost own = cost(sample, event)) add_cost(sample, target, converted(own));
    }
    for (const ArcId arc : arcs_.ids())
      arc_costs_.add(arc.index(), target.index(), converted(inclusive_costs(arc)[event.index()]));
    filter_out(target, converted(filtered_out(event)));
  }
  for (Timeline& times : timelines_) times.renumber(moved);
  select_events(kept);
}

void Profile::scale_event(EventId event, Cost new_total) {
  const long double factor =
      static_cast<long double>(new_total) / static_cast<long double>(total(event));
  const auto scaled = [&](Cost cost) {
    return std::llround(factor * static_cast<long double>(cost));
  };
  // Rounding the running sum, rather than each cost, keeps the total exact.
  Cost before = 0;
  Cost after = 0;
  IdVector<SampleId, Rescaling> changes;
  for (const SampleId sample : samples_.ids()) {
    before += cost(sample, event);
    const Cost target = before == total(event) ? new_total : scaled(before);
    changes.push({cost(sample, event), target - after});
    sample_costs_.add(sample.index(), event.index(), target - after - cost(sample, event));
    after = target;
  }
  totals_[event].sum = new_total;
  totals_[event].filtered_out = scaled(filtered_out(event));
  for (Timeline& times : timelines_) rescale(times, event, changes);
  for (const ArcId arc : arcs_.ids()) {
    const Cost inclusive = inclusive_costs(arc)[event.index()];
    arc_costs_.add(arc.index(), event.index(), scaled(inclusive) - inclusive);
  }
}

ModuleId Profile::add_module(Module module) {
  if (module.kind == ModuleKind::kUnknown) module.kind = module_kind(module.path);
  // Kernel addresses are kept as they were at run time, so each boot needs a module of its own.
  const bool in_kernel = is_kernel(module.kind);
  const KernelImage boot = in_kernel ? module.kernel : KernelImage();
  RuntimeAddress start = in_kernel ? module.placement.start : RuntimeAddress();
  if (module.counts_from_base) start = RuntimeAddress(0);
  const ModuleKey key = module.build_id.empty()
                            ? ModuleKey("path " + module.path, module.identity, boot, start)
                            : ModuleKey(module.build_id, {}, boot, start);
  const auto [entry, inserted] = module_index_.try_emplace(key, ModuleId(modules_.size()));
  if (inserted) return modules_.push(std::move(module));
  Module& known = modules_[entry->second];
  if (module.path < known.path) {  // so that the order of inputs does not choose the path
    known.path = module.path;
    known.kind = module.kind;
  }
  if (known.found_at.empty()) known.found_at = module.found_at;
  set_built_by(entry->second, module.built_by);
  if (known.placement.size == 0) {
    known.placement = module.placement;
    known.keeps_placement = module.keeps_placement;
  }
  return entry->second;
}

FunctionId Profile::add_function(Function function, std::string_view linkage_name) {
  if (const std::string_view name = strings[function.name]; function.kind == FunctionKind::kCode) {
    if (name == kTruncatedName) function.kind = FunctionKind::kTruncation;
    if (name == kBlockedName || name == kPreemptedName || name == kSpinningName)
      function.kind = FunctionKind::kWait;
  }
  const FunctionId id = functions.intern(function);
  if (!linkage_name.empty()) set_linkage_name(id, linkage_name);
  return id;
}

void Profile::set_linkage_name(FunctionId function, std::string_view linkage_name) {
  StringId& known = linkage_names_.grown_to(function);
  if (!known || linkage_name < strings[known]) known = strings.intern(linkage_name);
}

std::string_view Profile::linkage_name_of(FunctionId function) const {
  const bool known = function.index() < linkage_names_.size() && linkage_names_[function];
  return known ? strings[linkage_names_[function]] : name_of(function);
}

FrameId Profile::named_frame(ModuleId module, std::string_view name, FrameId inlined_into) {
  const FunctionId function = add_function({.module = module, .name = strings.intern(name)});
  return frames.intern({.function = function, .inlined_into = inlined_into});
}

FrameId Profile::unresolved_frame(ModuleId module) {
  const std::string name =
      fmt::format("[{}]", module == kUnknownModule ? "unknown" : base_name(modules_[module].path));
  return frames.intern(
      {.function = add_function(
           {.module = module, .name = strings.intern(name), .kind = FunctionKind::kUnresolved})});
}

LocationId Profile::named_location(std::string_view name) {
  return locations.intern({.frame = named_frame(kUnknownModule, name), .naming = Naming::kFinal});
}

LocationId Profile::truncation_mark(std::string_view symbol) {
  const LocationId mark = named_location(kTruncatedName);
  set_linkage_name(innermost_function(mark), symbol);
  return mark;
}

void Profile::frames_of(LocationId location, std::vector<FrameId>& chain) const {
  chain.clear();
  for (FrameId frame = locations[location].frame; frame; frame = frames[frame].inlined_into) {
    chain.push_back(frame);
  }
  std::reverse(chain.begin(), chain.end());
}

FrameId Profile::outermost(FrameId frame) const {
  while (frames[frame].inlined_into) frame = frames[frame].inlined_into;
  return frame;
}

uint32_t Profile::depth_of(FrameId frame) const {
  uint32_t depth = 0;
  for (; frame; frame = frames[frame].inlined_into) ++depth;
  return depth;
}

Shape Profile::shape() const {
  const auto from_graph = [&](const Sample& sample) { return labels[sample.labels].stackless; };
  if (std::none_of(samples_.begin(), samples_.end(), from_graph)) return Shape::kStacks;
  return std::all_of(samples_.begin(), samples_.end(), from_graph) ? Shape::kCallGraph
                                                                   : Shape::kMixed;
}

void Profile::add_cost(SampleId sample, EventId event, Cost cost) {
  Total& total = totals_[event];
  add_checked(total.sum, cost);
  add_checked(total.magnitude, cost < 0 ? to_cost(-static_cast<uint64_t>(cost)) : cost);
  sample_costs_.add(sample.index(), event.index(), cost);
}

void Profile::add_costs(SampleId sample, CostRow costs) {
  costs.for_each([&](size_t column, Cost cost) { add_cost(sample, EventId(column), cost); });
}

void Profile::add_timeline(Timeline of_input) {
  of_input.close();
  Timeline& all = timelines_[static_cast<size_t>(of_input.detail())];
  all.merge(std::move(of_input));
}

void Profile::end_input(std::string name) {
  const InputId input = inputs_.push(std::move(name));
  // Once marked, these labels differ from the next input's, so its samples get ids of their own.
  for (size_t index = labels.size(); index > 0 && !labels[LabelsId(index - 1)].input; --index) {
    Labels marked = labels[LabelsId(index - 1)];
    marked.input = input;
    labels.replace(LabelsId(index - 1), marked);
  }
}

void Profile::add_arc(const Transfer& call, Cost count, CostRow inclusive) {
  const ArcId arc = arcs_.intern(call);
  add_checked(call_counts_.grown_to(arc), count);
  arc_costs_.add(arc.index(), inclusive);
}

void Profile::clear_arcs() {
  arcs_ = {};
  call_counts_ = {};
  arc_costs_ = CostTable(events_.size());
}

void Profile::add_jump(const Transfer& jump, JumpCounts counts) {
  JumpCounts& sum = jump_counts_.grown_to(jumps_.intern(jump));
  add_checked(sum.taken, counts.taken);
  add_checked(sum.executed, counts.executed);
}

void Profile::clear_jumps() {
  jumps_ = {};
  jump_counts_ = {};
}

}  // namespace inlinegrind
