#include "passes/graph/stand_ins.h"

namespace inlinegrind {
namespace {

std::string_view marker_of(StandInKind kind) {
  return kind == StandInKind::kCalled ? "'2 (from " : "'2 (calling ";
}

}  // namespace

std::string name_of(const StandIn& stand_in, std::string_view other) {
  return fmt::format("{}{}{})", stand_in.original, marker_of(stand_in.kind), other);
}

std::optional<StandIn> parse_stand_in(std::string_view name) {
  if (!name.ends_with(')')) return std::nullopt;
  for (const StandInKind kind : {StandInKind::kCalled, StandInKind::kCalling}) {
    if (const size_t marker = name.find(marker_of(kind)); marker != std::string_view::npos)
      return StandIn{kind, name.substr(0, marker)};
  }
  return std::nullopt;
}

bool rejoin_stand_ins(Profile& profile) {
  bool has_any = false;
  absl::flat_hash_map<FunctionId, FunctionId> originals;
  for (const FunctionId id : profile.functions.ids()) {
    Function function = profile.functions[id];
    const std::optional<StandIn> stand_in =
        function.from_call_graph ? parse_stand_in(profile.name_of(id)) : std::nullopt;
    if (!stand_in) continue;
    has_any = true;
    // A called one is a leaf without cost of its own, and so is on no estimated stack.
    if (stand_in->kind != StandInKind::kCalling) continue;
    function.name = profile.strings.intern(stand_in->original);
    originals[id] = profile.add_function(function);
  }
  if (originals.empty()) return has_any;
  for (const FrameId id : profile.frames.ids()) {
    Frame frame = profile.frames[id];
    if (const auto original = originals.find(frame.function); original != originals.end()) {
      frame.function = original->second;
      profile.frames.replace(id, frame);
    }
  }
  return true;
}

}  // namespace inlinegrind
