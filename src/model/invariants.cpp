#include "model/invariants.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace inlinegrind {
namespace {

void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + invariant);
}

template <class Tag, class Table>
bool is_in(Id<Tag> id, const Table& table) {
  return id.index() < table.size();
}

void check_code(const Profile& profile, bool named) {
  for (const Function& function : profile.functions) {
    require(is_in(function.module, profile.modules()) && is_in(function.name, profile.strings) &&
                is_in(function.file, profile.strings),
            "a function's module, name and file exist");
  }
  for (const FrameId id : profile.frames.ids()) {
    const Frame& frame = profile.frames[id];
    require(is_in(frame.function, profile.functions) && is_in(frame.file, profile.strings),
            "a frame's function and file exist");
    require(!frame.inlined_into || frame.inlined_into < id,
            "a frame is inlined into an earlier one");
  }
  for (const Location& location : profile.locations) {
    require(is_in(location.module, profile.modules()), "a location's module exists");
    require(location.frame ? is_in(location.frame, profile.frames) : !named,
            "every location has a frame");
  }
}

void check_paths(const Profile& profile) {
  for (const StackId id : profile.stacks.ids()) {
    const StackNode& node = profile.stacks[id];
    require(is_in(node.location, profile.locations), "a stack's location exists");
    require(!node.caller || node.caller < id, "a caller's stack id is below its callees'");
  }
  const auto is_sound = [&](const Transfer& transfer) {
    return is_in(transfer.source, profile.locations) && is_in(transfer.target, profile.locations) &&
           is_in(transfer.labels, profile.labels);
  };
  require(std::all_of(profile.arcs().begin(), profile.arcs().end(), is_sound) &&
              std::all_of(profile.jumps().begin(), profile.jumps().end(), is_sound),
          "the ends of arcs and jumps exist");
  for (const Transfer& arc : profile.arcs())
    require(profile.labels[arc.labels].stackless, "only a call graph has arcs");
}

std::vector<Cost> checked_totals(const Profile& profile) {
  CostTable sums(profile.events().size());
  for (const SampleId id : profile.samples().ids()) {
    const Sample& sample = profile.samples()[id];
    require(is_in(sample.labels, profile.labels) &&
                (!sample.stack || is_in(sample.stack, profile.stacks)),
            "a sample's stack and labels exist");
    require(!profile.labels[sample.labels].stackless ||
                (sample.stack && !profile.stacks[sample.stack].caller),
            "a call graph's samples have depth one");
    sums.add(0, profile.costs(id));
  }
  for (const EventId event : profile.events().ids())
    require(sums[0][event.index()] == profile.total(event), "samples hold all self cost");
  return {sums[0].begin(), sums[0].end()};
}

/// Checks the timeline, and appends its total of each event to `totals`.
void check_timeline(const Profile& profile, const Timeline& timeline, std::vector<Cost>& totals) {
  require(std::ranges::is_sorted(timeline.entries(), {}, &Timeline::Entry::time),
          "a timeline is in time order");
  CostTable sums(profile.events().size());
  for (const Timeline::Entry& entry : timeline.entries()) {
    require(is_in(entry.sample, profile.samples()) && is_in(entry.event, profile.events()),
            "a timeline's samples and events exist");
    sums.add(entry.sample.index(), entry.event.index(), entry.cost);
  }
  for (const EventId event : profile.events().ids()) {
    totals.push_back(timeline.total(event));
    if (totals.back() == 0 || totals.back() != profile.total(event)) continue;
    for (const SampleId sample : profile.samples().ids()) {
      require(sums[sample.index()][event.index()] == profile.cost(sample, event),
              "a timeline adds up to each sample's cost");
    }
  }
}

}  // namespace

void InvariantCheck::after_pass(const Profile& profile, Totals totals) {
  check_code(profile, named_);
  check_paths(profile);
  std::vector<Cost> found = checked_totals(profile);
  for (const TimeDetail detail : {TimeDetail::kBuckets, TimeDetail::kEachSample})
    check_timeline(profile, profile.timeline(detail), found);
  require(totals == Totals::kMayChange || found == last_totals_, "the pass conserves cost");
  require(!one_shape_ || profile.shape() != Shape::kMixed,
          "the profile is all stacks or all call graph");
  last_totals_ = std::move(found);
}

}  // namespace inlinegrind
