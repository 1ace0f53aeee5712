#include "passes/repair/stack_ends.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "binary/calls/stack_roots.h"

namespace inlinegrind {

bool StackEnds::is_cut_mark(LocationId location) const {
  return profile_.locations[location].frame &&
         profile_.name_of(profile_.innermost_function(location)) == kTruncatedName;
}

bool StackEnds::is_blank(LocationId location) {
  const Location& place = profile_.locations[location];
  return place.module == kUnknownModule && sites_[location].code == nullptr &&
         (!place.frame || is_cut_mark(location));
}

bool StackEnds::is_whole(LocationId root) {
  const Site& site = sites_[root];
  if (site.code == nullptr) return site.is_root;
  const auto [known, is_new] = whole_.try_emplace(root, false);
  if (is_new) {
    known->second = calls_[root].runs_main || is_stack_root(*site.code, site.inside()) ||
                    fiber_entry_at(root).known();
  }
  return known->second;
}

bool StackEnds::breaks_chain(LocationId root, bool below_stray_address) {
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

bool StackEnds::any_reaches_root() {
  return std::any_of(profile_.stacks.begin(), profile_.stacks.end(), [&](const StackNode& node) {
    const bool is_at_top = !node.caller || is_blank(profile_.stacks[node.caller].location);
    return runs_main(node.location) || (is_at_top && is_whole(node.location));
  });
}

size_t StackEnds::count_broken_chains() {
  absl::flat_hash_set<LocationId> broken;
  for (const StackNode& node : profile_.stacks) {
    if (!node.caller && breaks_chain(node.location, false)) broken.insert(node.location);
  }
  return broken.size();
}

/// After unwinding a copied stack, perf prints each return address less one.
ElfAddress StackEnds::fiber_entry_at(LocationId location) {
  const Site& site = sites_[location];
  const auto [known, is_new] = fiber_entries_.try_emplace(location);
  if (!is_new) return known->second;
  if (is_planted_return(*site.code, site.address)) return known->second = site.address;
  if (site.meaning == Site::Meaning::kReturn && is_planted_return(*site.code, site.address + 1))
    known->second = site.address + 1;
  return known->second;
}

bool StackEnds::starts_fiber(LocationId caller, LocationId callee) {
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

}  // namespace inlinegrind
