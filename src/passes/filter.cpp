// Each pattern is tried once for each function. A location's verdict follows from its frames, and a
// stack's from its caller's and its location's. Callers have the lower ids, so one pass over the
// stack tree judges every stack, and builds it again without the hidden frames.
#include "passes/filter.h"

#include "base/wording.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

/// What the filter says of a location, or of a whole stack.
template <class Kept>
struct Verdict {
  bool focused = false;
  bool ignored = false;
  /// Null if all of it is hidden.
  Kept kept;
};

IdVector<LocationId, Verdict<LocationId>> judge_locations(Profile& profile,
                                                          const StackFilter& filter) {
  IdVector<FunctionId, Verdict<bool>> functions;
  for (const FunctionId function : profile.functions.ids()) {
    const std::string name = readable_name(profile.name_of(function));
    const auto found_by = [&](const std::optional<NamePattern>& pattern) {
      return pattern && (pattern->matches(name) || (name != profile.name_of(function) &&
                                                    pattern->matches(profile.name_of(function))));
    };
    functions.push(
        {found_by(filter.focus), found_by(filter.ignore),
         !found_by(filter.hide) || profile.functions[function].kind == FunctionKind::kTruncation});
  }
  IdVector<LocationId, Verdict<LocationId>> verdicts;
  std::vector<FrameId> chain;
  for (const LocationId id : profile.locations.ids()) {
    Verdict<LocationId> verdict;
    Location location = profile.locations[id];
    profile.frames_of(id, chain);
    location.frame = {};
    for (const FrameId old : chain) {
      Frame frame = profile.frames[old];
      verdict.focused = verdict.focused || functions[frame.function].focused;
      verdict.ignored = verdict.ignored || functions[frame.function].ignored;
      frame.inlined_into = location.frame;
      if (functions[frame.function].kept) location.frame = profile.frames.intern(frame);
    }
    if (location.frame) {
      profile.locations.replace(id, location);
      verdict.kept = id;
    }
    verdicts.push(verdict);
  }
  return verdicts;
}

}  // namespace

void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics) {
  const auto locations = judge_locations(profile, filter);
  IdVector<StackId, Verdict<StackId>> stacks;
  for (const StackId id : profile.stacks.ids()) {
    const StackNode node = profile.stacks[id];
    Verdict<StackId> verdict = node.caller ? stacks[node.caller] : Verdict<StackId>();
    const Verdict<LocationId>& own = locations[node.location];
    verdict.focused = verdict.focused || own.focused;
    verdict.ignored = verdict.ignored || own.ignored;
    if (own.kept) verdict.kept = profile.stacks.intern({verdict.kept, own.kept});
    stacks.push(verdict);
  }

  const EventId event = profile.default_event();
  const Cost before = profile.total(event);
  // Entries into a hidden function are not entries into its caller.
  const EventId entries = profile.events().with_role(Role::kEntries);
  std::vector<std::pair<Sample, Cost>> hidden_entries;
  profile.rewrite_samples([&](const Sample& sample, CostRow costs) -> std::optional<Sample> {
    const Verdict<StackId> verdict = sample.stack ? stacks[sample.stack] : Verdict<StackId>();
    if ((filter.focus && !verdict.focused) || verdict.ignored) return std::nullopt;
    const Sample kept{verdict.kept, sample.labels};
    if (entries && sample.stack && !locations[profile.stacks[sample.stack].location].kept) {
      hidden_entries.emplace_back(kept, costs[entries.index()]);
    }
    return kept;
  });
  for (const auto& [sample, count] : hidden_entries)
    profile.add_cost(profile.add_sample(sample), entries, -count);

  if (filter.focus || filter.ignore) {
    diagnostics.note("the filters keep {} of {}", percent(profile.total(event), before),
                     profile.events()[event].name);
  }
  if (!profile.jumps().empty()) {
    diagnostics.note(
        "jumps are left out, because they belong to no stack that a filter could judge");
  }
  profile.clear_jumps();
  if (profile.samples().empty()) throw Error("no samples are left after --focus and --ignore");
}

}  // namespace inlinegrind
