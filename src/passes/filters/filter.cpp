// Each pattern is tried once for each function. A location's verdict follows from its frames, and a
// stack's from its caller's and its location's. Callers have the lower ids, so one pass over the
// stack tree judges every stack, and builds it again without the hidden frames.
#include "passes/filters/filter.h"

#include "base/wording.h"
#include "passes/filters/own_code.h"
#include "passes/filters/recursion.h"
#include "passes/filters/stack_mover.h"

namespace inlinegrind {
namespace {

/// What the filter says of a function, a location or a whole stack.
struct Verdict {
  bool focused = false;
  bool ignored = false;
  /// Whether any of it is left, marks included, and whether any code is.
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
      shows_host_.push(functions_[profile_.host_function(id)].shown);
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
      fates_.push(
          {kept, (filter_.focus && !verdict.focused) || verdict.ignored, !shows_host_[location]});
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
  IdVector<LocationId, bool> shows_host_;
  IdVector<StackId, Verdict> stacks_;
  IdVector<StackId, StackFate> fates_;
};

}  // namespace

StackFilter::StackFilter(const OptionValues& options)
    : focus(pattern_of(options, "focus")),
      ignore(pattern_of(options, "ignore")),
      hide(pattern_of(options, "hide")),
      show(pattern_of(options, "show")),
      hide_file(pattern_of(options, "hide-file")),
      hide_module(pattern_of(options, "hide-module")),
      mine(options.has("mine")),
      own_directories(options.all("mine")),
      collapses_recursion(options.has("collapse-recursion")) {
  std::erase(own_directories, "");
}

void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics) {
  if (filter.drops_stacks() || filter.hides_frames()) Filtering(profile, filter, diagnostics).run();
  if (filter.collapses_recursion) collapse_recursion(profile);
  if (!profile.jumps().empty()) {
    diagnostics.note(
        "jumps are left out, because they belong to no stack that a filter could judge");
  }
  profile.clear_jumps();
}

}  // namespace inlinegrind
