// Filters and --collapse-recursion both build the stack tree anew. Each decides a StackFate for
// every old stack, and StackMover then moves the samples and call counts.
//
// A filter tries each pattern once for each function. A location's verdict follows from its frames,
// and a stack's from its caller's and its location's. Callers have lower ids, so one pass over the
// stack tree judges every stack and rebuilds it without the hidden frames.
#include "passes/filters/filter.h"

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cmath>

#include "base/text/wording.h"
#include "model/stack_tree.h"
#include "passes/estimate_stacks.h"
#include "passes/filters/own_code.h"

namespace inlinegrind {
namespace {

/// What a filter makes of one stack.
struct StackFate {
  StackId becomes;
  /// Samples that end here are removed.
  bool is_dropped = false;
  /// The function that the stack's last call entered is gone, so that call is no longer counted.
  bool loses_call = false;
};

/// Moves samples to other stacks, with the call counts of both sides of a comparison. It must be
/// constructed before any location changes.
class StackMover {
 public:
  explicit StackMover(Profile& profile)
      : profile_(profile), calls_(CallRates(profile).calls_by_stack()) {}

  /// `fates` has an element for each stack that existed when this was constructed.
  void move(const IdVector<StackId, StackFate>& fates, const StackFate& of_empty_stack = {}) {
    if (!calls_.empty()) move_counted_calls(fates);
    const std::array entry_columns = {profile_.events().with_role(Role::kEntries, Side::kCurrent),
                                      profile_.events().with_role(Role::kEntries, Side::kBaseline)};
    std::vector<std::tuple<Sample, EventId, Cost>> lost_entries;
    profile_.rewrite_samples([&](const Sample& sample, CostRow costs) -> std::optional<Sample> {
      const StackFate& fate = sample.stack ? fates[sample.stack] : of_empty_stack;
      if (fate.is_dropped) {
        costs.for_each(
            [&](size_t column, Cost cost) { profile_.filter_out(EventId(column), cost); });
        return std::nullopt;
      }
      const Sample moved{fate.becomes, sample.labels};
      for (const EventId entries : entry_columns) {
        if (entries && fate.loses_call)
          lost_entries.emplace_back(moved, entries, costs[entries.index()]);
      }
      return moved;
    });
    for (const auto& [sample, entries, count] : lost_entries)
      profile_.add_cost(profile_.add_sample(sample), entries, -count);
  }

 private:
  /// A call keeps its whole count while anything under it is kept: --focus on one of the things
  /// that a function does leaves it called as often as before.
  void move_counted_calls(const IdVector<StackId, StackFate>& fates) {
    const auto entry_of = [&](StackId id) {
      const auto [caller, location] = profile_.stacks[id];
      return std::pair(caller, profile_.outer_function(location));
    };
    ReachedStacks used(profile_.stacks);
    for (const Sample& sample : profile_.samples()) {
      if (sample.stack && !fates[sample.stack].is_dropped) used.add(sample.stack);
    }
    // A function has a stack for each of its lines, and they share the calls that entered it.
    absl::flat_hash_set<std::pair<StackId, FunctionId>> kept;
    for (const StackId id : calls_.ids()) {
      if (used.contains(id)) kept.insert(entry_of(id));
    }

    absl::flat_hash_map<CountedCall, double> counts;
    for (const StackId id : calls_.ids()) {
      if (calls_[id] == 0 || fates[id].loses_call || !kept.contains(entry_of(id))) continue;
      const auto [caller, location] = profile_.stacks[fates[id].becomes];
      if (caller)
        counts[{profile_.stacks[caller].location, profile_.outer_function(location)}] += calls_[id];
    }
    profile_.counted_calls.clear();
    for (const auto& [call, count] : counts) profile_.counted_calls[call] = std::llround(count);
  }

  Profile& profile_;
  IdVector<StackId, double> calls_;
};

// Collapsing recursion: where a run of functions follows itself on a stack, as in f f f or f g f g,
// it is kept once. No function's self or inclusive cost changes, and no call is made up.
//
// Stacks are rebuilt frame by frame, callers first, in a tree of paths that has no repeats. A new
// frame can complete only a repeat that ends with it. The path then goes back to the end of the
// first round, and the new frame replaces that round's last frame, so that what follows is called
// from the right line.
//
// A function that merely occurs again, as f in f g f h, is left alone. It is often a helper that
// was inlined at two depths, and cutting out what lies between would take the cost from g.

/// The most frames in one round of a recursion.
constexpr size_t kLongestRound = 128;

using PathId = Id<struct PathTag>;

struct Path {
  PathId shorter;
  /// The path's last frame, and the location that it had in the original stack.
  LocationId location;
  FrameId frame;

  auto key() const { return std::tie(shorter, location, frame); }
  bool operator==(const Path&) const = default;
};

class Collapser {
 public:
  explicit Collapser(Profile& profile) : profile_(profile) {}

  void run() {
    StackMover mover(profile_);
    IdVector<StackId, PathId> path_of;
    IdVector<StackId, StackFate> fates;
    std::vector<FrameId> chain;
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      PathId path = caller ? path_of[caller] : PathId();
      profile_.frames_of(location, chain);
      const bool calls_itself = path && function_of(path) == profile_.outer_function(location);
      for (const FrameId frame : chain) path = extended(path, location, frame);
      path_of.push(path);
      fates.push({.becomes = stack_of(path), .loses_call = calls_itself});
    }
    mover.move(fates);
  }

 private:
  /// A path as the stack of its callers and the frames that its last location keeps.
  struct Ending {
    StackId callers;
    FrameId frames;
  };

  FunctionId function_of(PathId path) const { return profile_.frames[paths_[path].frame].function; }

  PathId extended(PathId path, LocationId location, FrameId frame) {
    const FunctionId function = profile_.frames[frame].function;
    PathId earlier = path;
    for (size_t round = 1; earlier && round <= kLongestRound; ++round) {
      const PathId before = paths_[earlier].shorter;
      if (function_of(earlier) == function && end_alike(path, before, round - 1))
        return add({before, location, frame});
      earlier = before;
    }
    return add({path, location, frame});
  }

  bool end_alike(PathId left, PathId right, size_t frames) const {
    for (; frames > 0; --frames) {
      if (!right || function_of(left) != function_of(right)) return false;
      left = paths_[left].shorter;
      right = paths_[right].shorter;
    }
    return true;
  }

  PathId add(const Path& path) {
    const PathId id = paths_.intern(path);
    if (id.index() < endings_.size()) return id;
    Frame frame = profile_.frames[path.frame];
    const bool is_inlined =
        path.shorter && frame.inlined_into &&
        (paths_[path.shorter].location == path.location ||
         function_of(path.shorter) == profile_.frames[frame.inlined_into].function);
    const Ending outer = is_inlined ? endings_[path.shorter] : Ending{stack_of(path.shorter)};
    frame.inlined_into = outer.frames;
    endings_.push({outer.callers, profile_.frames.intern(frame)});
    return id;
  }

  StackId stack_of(PathId path) {
    if (!path) return {};
    LocationId id = paths_[path].location;
    if (Location location = profile_.locations[id]; location.frame != endings_[path].frames) {
      location.frame = endings_[path].frames;
      id = profile_.locations.intern(location);
    }
    return profile_.stacks.intern({endings_[path].callers, id});
  }

  Profile& profile_;
  Interner<PathId, Path> paths_;
  IdVector<PathId, Ending> endings_;
};

/// What the filter says of a function, a location or a whole stack.
struct Verdict {
  bool focused = false;
  bool ignored = false;
  /// Whether any frame is still shown, and whether any of those is code and not a mark.
  bool shown = false;
  bool shows_code = false;

  void include(const Verdict& part) {
    *this = {focused || part.focused, ignored || part.ignored, shown || part.shown,
             shows_code || part.shows_code};
  }
};

class Filtering {
 public:
  Filtering(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics)
      : profile_(profile), filter_(filter), diagnostics_(diagnostics), mover_(profile) {}

  void run() {
    judge_functions();
    judge_locations();
    judge_stacks();
    const EventId event = profile_.default_event();
    const Cost before = profile_.total(event);
    const Cost bare = cost_without_code(event);
    mover_.move(fates_, {.is_dropped = filter_.focus.has_value()});
    if (profile_.samples().empty()) throw Error("no samples are left after --focus and --ignore");

    if (filter_.drops_stacks()) {
      diagnostics_.note("the filters keep {} of {}", percent(profile_.total(event), before),
                        profile_.events()[event].name);
    }
    if (filter_.mine) {
      diagnostics_.note("--mine: own code is {}{}", own_.description,
                        bare == 0 ? ""
                                  : fmt::format("; {} of the cost is outside it",
                                                percent(bare, profile_.total(event))));
    }
  }

 private:
  void judge_functions() {
    if (filter_.mine) own_ = find_own_code(profile_, filter_.own_directories, filter_.names);
    if (filter_.mine && own_.description.empty()) {
      throw Error("--mine: no function is {}",
                  filter_.own_directories.empty()
                      ? "known to be your own; name your sources with --mine=DIR"
                      : "from the directories given; -f json lists the functions' files");
    }
    const Spellings spellings(profile_);
    const auto files = source_files_of_functions(profile_);
    for (const FunctionId id : profile_.functions.ids()) {
      const Function& function = profile_.functions[id];
      const auto is_named = [&](const std::optional<NamePattern>& pattern) {
        return pattern && pattern->matches(spellings, id);
      };
      const auto is_at = [](const std::optional<NamePattern>& pattern, std::string_view path) {
        return pattern && !path.empty() && pattern->matches_path(path);
      };
      const bool is_mark = is_mark_kind(function.kind);
      const bool is_hidden =
          is_mark ? function.kind != FunctionKind::kTruncation && is_named(filter_.hide)
                  : is_named(filter_.hide) || (filter_.show && !is_named(filter_.show)) ||
                        is_at(filter_.hide_file, profile_.strings[files[id]]) ||
                        is_at(filter_.hide_file, filter_.names.path(profile_.strings[files[id]])) ||
                        is_at(filter_.hide_module, profile_.modules()[function.module].path) ||
                        (filter_.mine && !own_.functions[id]);
      functions_.push(
          {is_named(filter_.focus), is_named(filter_.ignore), !is_hidden, !is_hidden && !is_mark});
    }
  }

  void judge_locations() {
    std::vector<FrameId> chain;
    for (const LocationId id : profile_.locations.ids()) {
      Verdict verdict;
      Location location = profile_.locations[id];
      shows_outer_function_.push(functions_[profile_.outer_function(id)].shown);
      profile_.frames_of(id, chain);
      location.frame = {};
      for (const FrameId old : chain) {
        Frame frame = profile_.frames[old];
        verdict.include(functions_[frame.function]);
        frame.inlined_into = location.frame;
        if (functions_[frame.function].shown) location.frame = profile_.frames.intern(frame);
      }
      if (location.frame) profile_.locations.replace(id, location);
      locations_.push(verdict);
    }
  }

  void judge_stacks() {
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      Verdict verdict = caller ? stacks_[caller] : Verdict();
      verdict.include(locations_[location]);
      stacks_.push(verdict);
      StackId kept = caller ? fates_[caller].becomes : StackId();
      if (locations_[location].shown) kept = profile_.stacks.intern({kept, location});
      fates_.push({kept, (filter_.focus && !verdict.focused) || verdict.ignored,
                   !shows_outer_function_[location]});
    }
  }

  Cost cost_without_code(EventId event) const {
    Cost cost = 0;
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      if (stack && !stacks_[stack].shows_code && !fates_[stack].is_dropped)
        cost += profile_.cost(sample, event);
    }
    return cost;
  }

  Profile& profile_;
  const StackFilter& filter_;
  Diagnostics& diagnostics_;
  StackMover mover_;
  OwnCode own_;
  IdVector<FunctionId, Verdict> functions_;
  IdVector<LocationId, Verdict> locations_;
  IdVector<LocationId, bool> shows_outer_function_;
  IdVector<StackId, Verdict> stacks_;
  IdVector<StackId, StackFate> fates_;
};

}  // namespace

void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics) {
  if (filter.drops_stacks() || filter.hides_frames()) Filtering(profile, filter, diagnostics).run();
  if (filter.collapses_recursion) Collapser(profile).run();
  if (!profile.jumps().empty()) {
    diagnostics.note(
        "jumps are left out, because they belong to no stack that a filter could judge");
  }
  profile.clear_jumps();
}

}  // namespace inlinegrind
