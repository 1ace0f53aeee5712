// Heap profilers name their allocator in drop_frames, so that an allocation shows at its caller.
// Each location is cut at its outermost dropped function. A stack then ends at its outermost cut
// that has some kept code above it, so that no stack becomes empty.
#include "passes/filters/drop_frames.h"

#include <re2/re2.h>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

/// The patterns are written for names that end before their first parameter list.
std::string_view matched_part(std::string_view name) {
  consume_prefix(name, ".");
  size_t open = name.find('(');
  while (open != std::string_view::npos &&
         (name.substr(open).starts_with("(anonymous namespace)") ||
          name.substr(0, open + 2).ends_with("operator()"))) {
    open = name.find('(', open + 1);
  }
  return name.substr(0, open);
}

struct Cut {
  bool is_cut = false;
  /// Null if nothing is left of the location.
  LocationId rest;
};

IdVector<LocationId, Cut> cut_locations(Profile& profile, const re2::RE2& drop,
                                        const re2::RE2& keep) {
  IdVector<FunctionId, bool> dropped;
  for (const FunctionId function : profile.functions.ids()) {
    const std::string_view name = matched_part(profile.name_of(function));
    dropped.push(profile.functions[function].kind == FunctionKind::kCode &&
                 re2::RE2::FullMatch({name.data(), name.size()}, drop) &&
                 !re2::RE2::FullMatch({name.data(), name.size()}, keep));
  }
  IdVector<LocationId, Cut> cuts;
  for (const LocationId id : profile.locations.ids()) {
    Location rest = profile.locations[id];
    bool is_cut = false;
    for (FrameId at = rest.frame; at; at = profile.frames[at].inlined_into) {
      if (!dropped[profile.frames[at].function]) continue;
      is_cut = true;
      rest.frame = profile.frames[at].inlined_into;
    }
    if (is_cut && rest.frame) profile.locations.replace(id, rest);
    cuts.push({is_cut, rest.frame ? id : LocationId()});
  }
  return cuts;
}

}  // namespace

void drop_uninteresting_frames(Profile& profile, Diagnostics& diagnostics) {
  const Metadata& metadata = profile.metadata;
  if (metadata.drop_frames.empty()) return;
  const re2::RE2 drop(metadata.drop_frames, re2::RE2::Quiet);
  const re2::RE2 keep(metadata.keep_frames, re2::RE2::Quiet);
  if (!drop.ok() || !keep.ok()) {
    return diagnostics.warn("the profile's drop_frames is not applied: {}",
                            drop.ok() ? keep.error() : drop.error());
  }
  const IdVector<LocationId, Cut> cuts = cut_locations(profile, drop, keep);

  struct Path {
    bool has_kept_code = false;
    /// Where the stack ends instead; null if it stays whole.
    StackId end;
  };
  IdVector<StackId, Path> paths;
  for (const StackId id : profile.stacks.ids()) {
    const StackNode& node = profile.stacks[id];
    const Cut& cut = cuts[node.location];
    Path path = node.caller ? paths[node.caller] : Path();
    if (cut.is_cut && path.has_kept_code && !path.end) path.end = cut.rest ? id : node.caller;
    path.has_kept_code = path.has_kept_code || !cut.is_cut;
    paths.push(path);
  }

  const EventId event = profile.default_event();
  Cost moved = 0;
  Cost whole = 0;
  profile.rewrite_samples([&](Sample sample, CostRow costs) {
    whole += std::abs(costs[event.index()]);
    if (sample.stack && paths[sample.stack].end) {
      sample.stack = paths[sample.stack].end;
      moved += std::abs(costs[event.index()]);
    }
    return std::optional(sample);
  });
  if (moved != 0) {
    diagnostics.note(
        "{} of the cost is charged to the callers of what the profile's drop_frames names",
        percent(moved, whole));
  }
}

}  // namespace inlinegrind
