// No input says reliably how its stacks were walked, but they show it. Frame pointers never find
// the caller of a function that has linked no frame, while an unwinder always does. If such callers
// are clearly the rule, a gap that jumps can explain is put down to them. Otherwise calls may have
// been skipped too, which leaves more paths and so fewer frames that are certain. Stacks that may
// have been repaired before no longer show how they were walked, and so are always read that way.

#include "passes/repair/gap_filler.h"

#include <absl/container/flat_hash_set.h>

#include "binary/calls/stack_roots.h"

namespace inlinegrind {
namespace {

/// So many callers that only an unwinder finds outweigh one sign of frame pointers.
constexpr size_t kProofsPerSign = 4;

}  // namespace

GapFiller::GapFiller(const Profile& profile, ProgramCode& program, Sites& sites,
                     const RecordedCalls& calls, WorkerPool& pool)
    : profile_(profile), program_(program), sites_(sites), calls_(calls) {
  for (const StackId id : profile.stacks.ids()) add(id);
  pair_ids_ = {};
  decode_targets(pool);
}

void GapFiller::add(StackId id) {
  const StackNode& node = profile_.stacks[id];
  if (!node.caller) return;
  const LocationId caller = profile_.stacks[node.caller].location;
  const RecordedCall& call = calls_[caller];
  if (call.destination.kind == Destination::Kind::kAnywhere && !call.runs_main) return;
  const Site& callee = sites_[node.location];
  if (callee.code == nullptr ||
      (callee.code == sites_[caller].code && call.target.contains(callee.inside()))) {
    return;
  }
  Routine* main = call.runs_main ? main_above(node) : nullptr;
  if (call.runs_main && main == nullptr) return;

  PairId& pair = pair_ids_[{caller, node.location, main}];
  if (!pair) {
    Routine* goal = callee.code->routine_at(callee.inside());
    Gap gap{sites_[caller].code, call.destination, callee.code, goal, binds_lazily(callee, goal)};
    if (main != nullptr) {
      gap.caller = main->module;
      gap.call = {Destination::Kind::kCode, main->range.begin};
    }
    pair = pairs_.push({gap, node.location});
  }
  nodes_.emplace_back(id, pair);
}

Routine* GapFiller::main_in(ModuleCode* code) {
  if (code == nullptr) return nullptr;
  const auto [known, is_new] = mains_.try_emplace(code, nullptr);
  if (is_new) known->second = find_main(*code);
  return known->second;
}

/// A profile may hold many programs. This stack's is the one with `_start`, or with the callee.
Routine* GapFiller::main_above(const StackNode& node) {
  for (StackId above = node.caller; above; above = profile_.stacks[above].caller) {
    if (Routine* main = main_in(sites_[profile_.stacks[above].location].code)) return main;
  }
  if (Routine* main = main_in(sites_[node.location].code)) return main;
  if (!only_main_) only_main_ = find_only_main();
  return *only_main_;
}

/// Null unless the profile is of one process and one program.
Routine* GapFiller::find_only_main() {
  absl::flat_hash_set<std::optional<int32_t>> processes;
  for (const Sample& sample : profile_.samples())
    processes.insert(profile_.labels[sample.labels].pid);
  absl::flat_hash_set<Routine*> mains;
  for (ModuleCode& code : program_.modules()) mains.insert(main_in(&code));
  mains.erase(nullptr);
  const bool is_one_process = processes.size() == 1 && processes.begin()->has_value();
  return is_one_process && mains.size() == 1 ? *mains.begin() : nullptr;
}

bool GapFiller::binds_lazily(const Site& site, const Routine* routine) {
  const auto [is_loader, is_new] = loaders_.try_emplace(site.code, false);
  // Only glibc's loader exports this, and others do not bind lazily.
  if (is_new) is_loader->second = !site.code->linkage().exported("_dl_allocate_tls").empty();
  return is_loader->second || (routine == nullptr && site.code->linkage().is_in_plt(site.inside()));
}

/// The calls' own targets are most of what has to be decoded.
void GapFiller::decode_targets(WorkerPool& pool) {
  absl::flat_hash_set<Routine*> distinct;
  for (const Pair& pair : pairs_) {
    if (pair.gap.call.kind != Destination::Kind::kCode) continue;
    Routine* target = pair.gap.caller->routine_at(pair.gap.call.address);
    if (target != nullptr && !is_same_function(*target, pair.gap.goal)) distinct.insert(target);
  }
  const std::vector<Routine*> targets(distinct.begin(), distinct.end());
  pool.for_each(targets.size(),
                [&](size_t index, size_t) { targets[index]->module->decode(*targets[index]); });
}

const GapFiller::Frames& GapFiller::frames_in(const Gap& gap) {
  const auto [known, is_new] = frames_.try_emplace(gap);
  if (is_new) known->second = missing_frames(program_, gap);
  return known->second;
}

bool GapFiller::is_unlinked(LocationId location) {
  const Site& site = sites_[location];
  return is_passed_over(site.code->frame_at(site.inside()));
}

bool GapFiller::suggests_frame_pointers(size_t broken_chains) {
  size_t signs = broken_chains;
  for (const Pair& pair : pairs_) {
    if (!frames_in(pair.gap) && is_unlinked(pair.callee)) ++signs;
  }
  absl::flat_hash_set<LocationId> proofs;
  for (const StackNode& node : profile_.stacks) {
    if (!node.caller) continue;
    const LocationId caller = profile_.stacks[node.caller].location;
    const Site& callee = sites_[node.location];
    const ElfRange target = calls_[caller].target;
    // A function that calls itself seems to be called by its caller's caller as well.
    if (callee.code != sites_[caller].code || !target.contains(callee.inside()) ||
        target.contains(sites_[caller].inside()) ||
        callee.code->frame_at(callee.inside()) != FrameKind::kUnlinked) {
      continue;
    }
    proofs.insert(node.location);
    if (proofs.size() > kProofsPerSign * signs) return false;
  }
  return true;
}

void GapFiller::fill(bool by_frame_pointers) {
  for (Pair& pair : pairs_) {
    Gap gap = pair.gap;
    gap.may_skip_calls = (by_frame_pointers || sites_[pair.callee].is_named || !frames_in(gap)) &&
                         is_unlinked(pair.callee);
    const Frames& frames = frames_in(gap);
    if (!frames || frames->empty()) continue;
    // Nothing called a signal's trampoline, although what it interrupted may look like a call.
    const ElfAddress start =
        gap.goal != nullptr ? gap.goal->range.begin : sites_[pair.callee].inside();
    if (gap.callee->frame_at(start) == FrameKind::kSignal) continue;
    for (const MissingFrame& frame : *frames)
      pair.missing.push_back(sites_.restored(*frame.routine, frame.address));
  }
}

std::span<const LocationId> GapFiller::above(StackId node) {
  while (nodes_passed_ < nodes_.size() && nodes_[nodes_passed_].first < node) ++nodes_passed_;
  if (nodes_passed_ == nodes_.size() || nodes_[nodes_passed_].first != node) return {};
  return pairs_[nodes_[nodes_passed_].second].missing;
}

}  // namespace inlinegrind
