#include "passes/repair/repair.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "passes/repair/gap_filler.h"
#include "passes/repair/stack_ends.h"

namespace inlinegrind {
namespace {

/// Builds the stack tree anew. Only the old one's nodes are kept meanwhile, not its indexes.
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
      // An event that was recorded without call chains has none that could have broken.
      const StackNode& node = old_[sample.stack];
      bool is_chain = true;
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

  /// What belongs above `root`, where the recording has the blank frames `recorded`.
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
  /// The node and all above it say nothing.
  IdVector<StackId, bool> is_blank_;
};

}  // namespace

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
