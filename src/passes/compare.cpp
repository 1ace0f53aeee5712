// Both profiles are in one, as two sets of columns, so whatever they share is one entity already.
// What is left is another build of the same code. Its functions take the identities of their
// namesakes in the current profile, matched by as much of name, file and module as is needed to
// single one out. An ambiguous name is not matched, because a wrong pair shows a false change.
#include "passes/compare.h"

#include <absl/container/flat_hash_set.h>

#include "base/text.h"

namespace inlinegrind {
namespace {

/// What the samples of one side use.
struct Usage {
  IdVector<LocationId, bool> locations;
  absl::flat_hash_set<StringId> threads;
};

Usage usage_of(const Profile& profile, Side side) {
  Usage usage{IdVector<LocationId, bool>(profile.locations.size())};
  const auto has_cost = [&](CostRow costs) {
    for (const EventId event : profile.events().ids()) {
      if (profile.events()[event].side == side && costs[event.index()] != 0) return true;
    }
    return false;
  };
  IdVector<StackId, bool> seen(profile.stacks.size());
  for (const SampleId id : profile.samples().ids()) {
    if (!has_cost(profile.costs(id))) continue;
    const Sample& sample = profile.samples()[id];
    usage.threads.insert(profile.labels[sample.labels].thread);
    for (StackId stack = sample.stack; stack && !seen[stack];
         stack = profile.stacks[stack].caller) {
      seen[stack] = true;
      usage.locations[profile.stacks[stack].location] = true;
    }
  }
  for (const ArcId arc : profile.arcs().ids()) {
    if (has_cost(profile.inclusive_costs(arc))) {
      usage.locations[profile.arcs()[arc].source] = usage.locations[profile.arcs()[arc].target] =
          true;
    }
  }
  return usage;
}

void pair_events(Profile& profile) {
  bool any_shared = false;
  std::vector<EventId> order;
  const EventList events = profile.events();
  for (Event event : events) {
    if (event.is_baseline() && profile.events().find(event.name)) any_shared = true;
    for (const Side side : {Side::kBaseline, Side::kCurrent}) {
      event.side = side;
      const EventId twin = profile.add_event(event);
      if (std::find(order.begin(), order.end(), twin) == order.end()) order.push_back(twin);
    }
  }
  if (!any_shared) throw Error("the profile and its --base have no event in common");
  profile.metadata.default_event = profile.events()[profile.default_event()].name;
  profile.select_events(order);
}

/// The functions of the current profile by name, and by name and file. Null where there are
/// several.
class Namesakes {
 public:
  Namesakes(const Profile& profile, const Usage& current) : profile_(profile) {
    for (const LocationId location : profile.locations.ids()) {
      if (!current.locations[location]) continue;
      modules_.insert(profile.locations[location].module);
      for (FrameId frame = profile.locations[location].frame; frame;
           frame = profile.frames[frame].inlined_into) {
        const FunctionId function = profile.frames[frame].function;
        for (const Key& key : keys_of(function)) {
          const auto [entry, inserted] = functions_.try_emplace(key, function);
          if (entry->second != function) entry->second = {};
        }
      }
    }
  }

  bool uses(ModuleId module) const { return modules_.contains(module); }

  FunctionId of(FunctionId function) const {
    for (const Key& key : keys_of(function)) {
      if (const auto found = functions_.find(key); found != functions_.end() && found->second)
        return found->second;
    }
    return {};
  }

 private:
  using Key = std::tuple<StringId, bool, std::string_view, std::string_view>;

  std::array<Key, 3> keys_of(FunctionId id) const {
    const Function& function = profile_.functions[id];
    const std::string_view file = base_name(profile_.strings[function.file]);
    const std::string_view module = base_name(profile_.modules()[function.module].path);
    return {Key{function.name, function.from_call_graph, file, module},
            Key{function.name, function.from_call_graph, file, "/"},
            Key{function.name, function.from_call_graph, "/", "/"}};
  }

  const Profile& profile_;
  absl::flat_hash_set<ModuleId> modules_;
  absl::flat_hash_map<Key, FunctionId> functions_;
};

/// Returns the baseline's programs that were matched to another file, as thread names would be.
absl::flat_hash_map<std::string, std::string> match_functions(Profile& profile,
                                                              const Usage& current) {
  constexpr size_t kThreadNameBytes = 15;
  const auto thread_name = [&](FunctionId function) {
    return std::string(base_name(profile.modules()[profile.functions[function].module].path)
                           .substr(0, kThreadNameBytes));
  };
  absl::flat_hash_map<std::string, std::string> programs;
  const Namesakes namesakes(profile, current);
  std::vector<FrameId> chain;
  for (const LocationId id : profile.locations.ids()) {
    const Location old = profile.locations[id];
    if (current.locations[id]) continue;
    // Addresses and lines of another build mean nothing in this one.
    const bool same_build = namesakes.uses(old.module);
    Location location = same_build ? old : Location{.module = old.module, .naming = Naming::kFinal};
    location.frame = {};
    profile.frames_of(id, chain);
    for (const FrameId old_frame : chain) {
      Frame frame = profile.frames[old_frame];
      const FunctionId namesake = namesakes.of(frame.function);
      if (namesake && namesake != frame.function &&
          !namesakes.uses(profile.functions[frame.function].module)) {
        programs.try_emplace(thread_name(frame.function), thread_name(namesake));
        frame = {namesake, profile.functions[namesake].file};
      }
      frame.inlined_into = location.frame;
      location.frame = profile.frames.intern(frame);
    }
    profile.locations.replace(id, location);
  }
  return programs;
}

}  // namespace

void align_baseline(Profile& profile, bool normalize) {
  pair_events(profile);
  const Usage current = usage_of(profile, Side::kCurrent);
  const auto programs = match_functions(profile, current);
  for (const LabelsId id : profile.labels.ids()) {
    Labels labels = profile.labels[id];
    if (!labels.thread || current.threads.contains(labels.thread)) continue;
    const auto program = programs.find(std::string(profile.strings[labels.thread]));
    if (program == programs.end() ||
        !current.threads.contains(profile.strings.intern(program->second)))
      continue;
    labels.thread = profile.strings.intern(program->second);
    profile.labels.replace(id, labels);
  }
  for (const EventId event : profile.events().ids()) {
    const EventId baseline = profile.events().baseline_of(event);
    if (normalize && baseline != event && profile.total(baseline) != 0 &&
        profile.total(event) != 0) {
      profile.scale_event(baseline, profile.total(event));
    }
  }
}

}  // namespace inlinegrind
