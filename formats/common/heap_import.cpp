#include "formats/common/heap_import.h"

#include <algorithm>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// "f(int) [clone .isra.0]" is f itself. A part or a region is not, since f calls it.
std::string_view without_clone_mark(std::string_view name) {
  const bool is_called_by_original =
      contains(name, "[clone .part") || contains(name, "[clone ._omp");
  return is_called_by_original ? name : name.substr(0, name.find(" [clone ."));
}

}  // namespace

HeapImport::HeapImport(ProfileBuilder& builder, Diagnostics& diagnostics, const DepthLimit& limit)
    : builder_(builder),
      profile_(builder.profile()),
      diagnostics_(diagnostics),
      limit_(limit),
      stacks_(profile_),
      labels_(profile_.labels.intern({})) {}

void HeapImport::declare(std::initializer_list<HeapEvent> events) {
  for (const HeapEvent event : events) {
    declare_as(event, {.name = std::string(name_of(event)),
                       .unit = counts_bytes(event) ? "bytes" : "count"});
  }
}

void HeapImport::declare_as(HeapEvent slot, const Event& event) {
  if (events_.empty()) profile_.metadata.default_event = event.name;
  events_.emplace_back(slot, builder_.add_event(event));
}

void HeapImport::add(std::span<const LocationId> leaf_first, const HeapCosts& costs,
                     bool is_cut_off) {
  if (std::ranges::all_of(events_, [&](const auto& event) { return costs[event.first] == 0; }))
    return;
  charge_budget(leaf_first);
  if (was_cut_at_limit(leaf_first)) {
    is_cut_off = true;
    if (!std::exchange(has_explained_, true))
      diagnostics_.explain(LossKind::kCutOff, limit_.explanation);
  }
  if (is_cut_off) {
    marked_.assign(leaf_first.begin(), leaf_first.end());
    marked_.push_back(profile_.truncation_mark());
    leaf_first = marked_;
  }
  const SampleId sample = profile_.add_sample({stacks_.intern(leaf_first), labels_});
  for (const auto& [slot, event] : events_) builder_.add_cost(sample, event, costs[slot]);
}

/// Where the outermost frame has no name yet, repair takes the mark away again from a whole stack.
bool HeapImport::was_cut_at_limit(std::span<const LocationId> leaf_first) const {
  if (leaf_first.empty() || leaf_first.size() != limit_.usual || limit_.deepest != limit_.usual)
    return false;
  const Location& root = profile_.locations[leaf_first.back()];
  return !root.frame || !is_one_of(profile_.name_of(profile_.outer_function(root)),
                                   "_start main clone clone3 __clone __clone3 runtime.main");
}

/// A file may describe a deep stack once and use it often, so its size is no bound on the
/// profile's.
void HeapImport::charge_budget(std::span<const LocationId> leaf_first) {
  // Up to this depth, the profile grows in proportion to the file.
  constexpr size_t kOrdinaryDepth = 1024;
  size_t frames = 0;
  uint64_t name_bytes = 0;
  for (const LocationId location : leaf_first) {
    FrameId frame = profile_.locations[location].frame;
    if (!frame) ++frames;
    for (; frame; frame = profile_.frames[frame].inlined_into, ++frames)
      name_bytes += profile_.name_of(profile_.frames[frame].function).size();
    check_stack_depth(frames);
  }
  builder_.budget().add_frames(frames - std::min(frames, kOrdinaryDepth), 0);
  builder_.budget().check_room(2 * name_bytes);  // its folded line, as it grows
}

LocationId NamedLocations::intern(ModuleId module, std::span<const NamedFrame> chain) {
  if (chain.size() > kMaxInlineDepth)
    throw Error("an address has more than {} inlined functions", kMaxInlineDepth);
  FrameId frame;
  for (auto named = chain.rbegin(); named != chain.rend(); ++named) {
    const std::string_view name = without_clone_mark(named->name);
    if (name.empty()) continue;
    const StringId file = profile_.strings.intern(named->file);
    Function function{module, profile_.strings.intern(name), file};
    // One function may have lines in several files. But a name without scopes or parameters may
    // also stand for several functions, which only their files tell apart.
    if (file != kEmptyString && name.ends_with(')'))
      function.file = homes_.try_emplace({module, function.name}, file).first->second;
    frame = profile_.frames.intern({profile_.add_function(function), file, named->line, frame});
  }
  return profile_.locations.intern({.module = module,
                                    .frame = frame ? frame : profile_.unresolved_frame(module),
                                    .naming = Naming::kFinal});
}

}  // namespace inlinegrind
