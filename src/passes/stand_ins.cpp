#include "passes/stand_ins.h"

#include "base/text/text.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kLeadingMark = "[again] ";

/// The text between the two names in a stand-in's name.
std::string_view joint_of(StandInKind kind, bool mark_leads) {
  const std::string_view joint = kind == StandInKind::kCalled ? "'2 (from " : "'2 (calling ";
  return mark_leads ? joint.substr(joint.find(' ')) : joint;
}

}  // namespace

std::string name_of(const StandIn& stand_in, NameStyle style) {
  const bool mark_leads = style == NameStyle::kReadable;
  return fmt::format("{}{}{}{})", mark_leads ? kLeadingMark : "", stand_in.original,
                     joint_of(stand_in.kind, mark_leads), stand_in.other);
}

std::optional<StandIn> parse_stand_in(std::string_view name) {
  if (!consume_suffix(name, ")")) return std::nullopt;
  const bool mark_leads = consume_prefix(name, kLeadingMark);
  for (const StandInKind kind : {StandInKind::kCalled, StandInKind::kCalling}) {
    const std::string_view joint = joint_of(kind, mark_leads);
    if (const size_t at = name.find(joint); at != std::string_view::npos)
      return StandIn{kind, name.substr(0, at), name.substr(at + joint.size())};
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
    // A kCalled stand-in is a leaf without self cost, and so appears on no estimated stack.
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
