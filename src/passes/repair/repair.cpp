// Repair rebuilds the stack tree with two kinds of change. GapFiller supplies the frames that are
// missing in the middle of a stack. StackEnds decides whether its outermost frame is a true root.

#include "passes/repair/repair.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "base/text/wording.h"
#include "binary/calls/stack_roots.h"
#include "model/stack_tree.h"
#include "passes/repair/gap_filler.h"

namespace inlinegrind {
namespace {

/// Empty if no sample has a restored frame.
std::string describe_restored(const Profile& profile, LocationId first_restored) {
  if (first_restored.index() == profile.locations.size()) return {};
  const EventId event = profile.default_event();
  const auto is_new = [&](LocationId id) {
    return id >= first_restored && profile.locations[id].is_restored;
  };
  IdVector<StackId, bool> has_restored;
  for (const StackNode& node : profile.stacks)
    has_restored.push(is_new(node.location) || (node.caller && has_restored[node.caller]));

  absl::flat_hash_set<FunctionId> functions;
  ReachedStacks repaired(profile.stacks);
  Cost part = 0;
  Cost whole = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const Cost cost = std::abs(profile.cost(sample, event));
    whole += cost;
    const StackId stack = profile.samples()[sample].stack;
    if (cost == 0 || !stack || !has_restored[stack]) continue;
    part += cost;
    repaired.add(stack, [&](const StackNode& node) {
      if (is_new(node.location)) functions.insert(profile.outer_function(node.location));
    });
  }
  if (part == 0) return {};
  return fmt::format("restored {} missing from the stacks of {} of the cost",
                     count_of(functions.size(), "function"), percent(part, whole));
}

/// Tells from a stack's outermost frames whether callers are missing above them.
class StackEnds {
 public:
  StackEnds(const Profile& profile, Sites& sites, const RecordedCalls& calls)
      : profile_(profile), sites_(sites), calls_(calls) {}

  /// Whether the location is blank: it is the [truncated] mark, or an address outside all code.
  bool is_blank(LocationId location) {
    const Location& place = profile_.locations[location];
    return place.module == kUnknownModule && sites_[location].code == nullptr &&
           (!place.frame || is_cut_mark(location));
  }

  bool is_cut_mark(LocationId location) const {
    return profile_.locations[location].frame &&
           profile_.name_of(profile_.innermost_function(location)) == kTruncatedName;
  }

  /// Whether a stack is complete if `root` is its outermost location that is not blank.
  bool is_whole(LocationId root) {
    const Site& site = sites_[root];
    if (site.code == nullptr) return site.is_root;
    const auto [known, is_new] = whole_.try_emplace(root, false);
    if (is_new) {
      known->second = calls_[root].runs_main || is_stack_root(*site.code, site.inside()) ||
                      fiber_entry_at(root).known();
    }
    return known->second;
  }

  /// Whether a frame-pointer chain that ends at `root` ended because it broke there.
  bool breaks_chain(LocationId root, bool below_stray_address) {
    const Site& site = sites_[root];
    if (site.code == nullptr || is_whole(root)) return false;
    // In a stripped library, a thread's entry looks like any other function that calls a pointer.
    const RecordedCall& call = calls_[root];
    if (call.exists && call.destination.kind == Destination::Kind::kAnywhere &&
        site.code->binary().symbols().at(site.inside()).empty()) {
      return false;
    }
    return below_stray_address || is_passed_over(site.code->frame_at(site.inside()));
  }

  bool runs_main(LocationId caller) const { return calls_[caller].runs_main; }
  /// Whether any stack is complete. If none is, they may all have been shortened on purpose.
  bool any_reaches_root() {
    return std::any_of(profile_.stacks.begin(), profile_.stacks.end(), [&](const StackNode& node) {
      const bool is_at_top = !node.caller || is_blank(profile_.stacks[node.caller].location);
      return runs_main(node.location) || (is_at_top && is_whole(node.location));
    });
  }

  /// How many distinct roots of the profile's stacks look like the ends of broken chains.
  size_t count_broken_chains() {
    absl::flat_hash_set<LocationId> broken;
    for (const StackNode& node : profile_.stacks) {
      if (!node.caller && breaks_chain(node.location, false)) broken.insert(node.location);
    }
    return broken.size();
  }

  /// Whether `caller` is where a fiber's stack begins, so that the frames above it are not callers.
  /// If so, `caller` is bound to the first byte of the fiber's entry function.
  bool starts_fiber(LocationId caller, LocationId callee) {
    if (calls_[caller].exists) return false;
    const Site& site = sites_[caller];
    const Site& below = sites_[callee];
    // Text may repeat a leaf's line, and a signal may interrupt any function's first instruction.
    if (site.code == nullptr || below.code == nullptr || below.address == site.address ||
        (site.meaning != Site::Meaning::kReturn && !fiber_entries_.contains(caller))) {
      return false;
    }
    const ElfAddress entry = fiber_entry_at(caller);
    if (!entry.known() || below.code->frame_at(below.inside()) == FrameKind::kSignal) return false;
    if (site.meaning == Site::Meaning::kReturn) sites_.rebind_as_entry(caller, entry);
    return true;
  }

 private:
  /// The fiber entry at this location, if any. After unwinding a copied stack, perf prints each
  /// return address less one.
  ElfAddress fiber_entry_at(LocationId location) {
    const Site& site = sites_[location];
    const auto [known, is_new] = fiber_entries_.try_emplace(location);
    if (!is_new) return known->second;
    if (is_planted_return(*site.code, site.address)) return known->second = site.address;
    if (site.meaning == Site::Meaning::kReturn && is_planted_return(*site.code, site.address + 1))
      known->second = site.address + 1;
    return known->second;
  }

  const Profile& profile_;
  Sites& sites_;
  const RecordedCalls& calls_;
  absl::flat_hash_map<LocationId, bool> whole_;
  absl::flat_hash_map<LocationId, ElfAddress> fiber_entries_;
};

/// Builds the stack tree anew. To save memory, it keeps the old tree's nodes but not its indexes.
class TreeRewriter {
 public:
  TreeRewriter(Profile& profile, GapFiller& gaps, StackEnds& ends, bool marks_broken_chains)
      : profile_(profile), gaps_(gaps), ends_(ends), marks_broken_chains_(marks_broken_chains) {}

  void run() {
    const IdVector<EventId, bool> has_callers = events_with_callers();
    old_.reserve(profile_.stacks.size());
    for (const StackNode& node : profile_.stacks) old_.push(node);
    profile_.stacks = {};
    moved_.reserve(old_.size());
    for (const StackId id : old_.ids()) add(id);

    profile_.rewrite_samples([&](Sample sample, CostRow costs) {
      if (!sample.stack) return std::optional(sample);
      // A call graph has no chain that could have broken, and neither has an event that was
      // recorded without call chains.
      const StackNode& node = old_[sample.stack];
      bool is_chain = !profile_.labels[sample.labels].stackless;
      for (size_t column = 0; !node.caller && column < costs.size(); ++column)
        is_chain = is_chain && (costs[column] == 0 || has_callers[EventId(column)]);
      sample.stack = is_chain ? moved_[sample.stack] : profile_.stacks.intern(node);
      return std::optional(sample);
    });
  }

  bool marked_broken_chain() const { return static_cast<bool>(cut_mark_); }

 private:
  IdVector<EventId, bool> events_with_callers() const {
    IdVector<EventId, bool> found(profile_.events().size());
    for (const SampleId id : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[id].stack;
      if (!stack || !profile_.stacks[stack].caller) continue;
      for (const EventId event : found.ids())
        found[event] = found[event] || profile_.cost(id, event) != 0;
    }
    return found;
  }

  void add(StackId id) {
    const auto [caller, location] = old_[id];
    const bool is_at_top = !caller || is_blank_[caller];
    is_blank_.push(is_at_top && ends_.is_blank(location));
    StackId above = caller ? moved_[caller] : StackId();
    if (is_at_top) {
      if (!is_blank_[id]) above = above_root(above, location);
    } else if (ends_.starts_fiber(old_[caller].location, location)) {
      above = profile_.stacks.intern({{}, old_[caller].location});
    } else if (ends_.runs_main(location) && is_marked(above)) {
      // A chain of frame pointers ran on past the start-up code, into whatever the register held.
      above = {};
    }
    for (const LocationId missing : gaps_.above(id))
      above = profile_.stacks.intern({above, missing});
    moved_.push(profile_.stacks.intern({above, location}));
  }

  bool is_marked(StackId stack) const {
    while (profile_.stacks[stack].caller) stack = profile_.stacks[stack].caller;
    return ends_.is_cut_mark(profile_.stacks[stack].location);
  }

  /// The stack that belongs above `root`, where the recording has the blank frames `recorded`.
  StackId above_root(StackId recorded, LocationId root) {
    if (recorded && ends_.is_whole(root)) return {};
    if (!marks_broken_chains_ || (recorded && is_marked(recorded)) ||
        !ends_.breaks_chain(root, static_cast<bool>(recorded))) {
      return recorded;
    }
    std::vector<LocationId> leaf_first;
    for (StackId at = recorded; at; at = profile_.stacks[at].caller)
      leaf_first.push_back(profile_.stacks[at].location);
    if (!cut_mark_) cut_mark_ = profile_.truncation_mark();
    StackId above = profile_.stacks.intern({{}, cut_mark_});
    for (auto location = leaf_first.rbegin(); location != leaf_first.rend(); ++location)
      above = profile_.stacks.intern({above, *location});
    return above;
  }

  Profile& profile_;
  GapFiller& gaps_;
  StackEnds& ends_;
  bool marks_broken_chains_;
  LocationId cut_mark_;
  // These are indexed by the old tree's ids.
  IdVector<StackId, StackNode> old_;
  IdVector<StackId, StackId> moved_;
  /// Whether the node and all its callers are blank.
  IdVector<StackId, bool> is_blank_;
};

}  // namespace

void note_repairs(const Profile& profile, LocationId first_restored, Diagnostics& diagnostics) {
  std::vector<std::string> repairs = {describe_restored(profile, first_restored)};
  if (const auto joined = profile.metadata.joined_stacks; joined != 0)
    repairs.push_back(fmt::format("joined {} to fuller ones", count_of(joined, "cut-off stack")));
  std::erase(repairs, "");
  if (!repairs.empty()) diagnostics.note("{}", fmt::join(repairs, ", and "));
}

void repair_stacks(Profile& profile, Bindings& bindings, BinaryStore& binaries, WorkerPool& pool,
                   Diagnostics& diagnostics) {
  const auto has_caller = [](const StackNode& node) { return static_cast<bool>(node.caller); };
  if (std::none_of(profile.stacks.begin(), profile.stacks.end(), has_caller)) return;
  ProgramCode program;
  Sites sites(profile, bindings, binaries, program);
  if (sites.empty()) return;
  const RecordedCalls calls(profile, sites);
  StackEnds ends(profile, sites, calls);
  GapFiller gaps(profile, program, sites, calls, pool);
  const bool by_frame_pointers = gaps.suggests_frame_pointers(ends.count_broken_chains());
  gaps.fill(by_frame_pointers);
  TreeRewriter rewriter(profile, gaps, ends, by_frame_pointers && ends.any_reaches_root());
  rewriter.run();
  if (rewriter.marked_broken_chain()) {
    diagnostics.explain(
        LossKind::kCutOff,
        fmt::format("some stacks end in code that keeps no frame pointer; record with {}",
                    diagnostics.perf_option("--call-graph", "dwarf")));
  }
}

}  // namespace inlinegrind
