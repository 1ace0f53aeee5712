#include "passes/name_styles.h"

#include "model/names.h"
#include "passes/graph/stand_ins.h"
#include "passes/readable/readable_names.h"

namespace inlinegrind {

Spellings::Spellings(const Profile& profile) : profile_(profile) {
  full_.reserve(profile.functions.size());
  for (const Function& function : profile.functions) full_.push(function.name);
}

std::string Spellings::of(FunctionId function, NameStyle style) const {
  const std::string_view full = profile_.strings[full_[function]];
  if (style == NameStyle::kFull) return std::string(full);
  if (style == NameStyle::kShort) return short_name(readable_name(full));
  if (readable_.empty()) readable_ = readable_names_of_all();
  return readable_[function];
}

IdVector<FunctionId, std::string> Spellings::readable_names_of_all() const {
  IdVector<FunctionId, std::optional<StandIn>> stand_ins;
  std::vector<DeclaredName> declared;
  for (const FunctionId id : full_.ids()) {
    const Function& function = profile_.functions[id];
    const std::string_view name = profile_.strings[full_[id]];
    const auto stand_in = function.from_call_graph ? parse_stand_in(name) : std::nullopt;
    declared.push_back({stand_in ? stand_in->original : name, function.line});
    stand_ins.push(stand_in);
  }
  IdVector<FunctionId, std::string> names;
  for (std::string& name : readable_names(declared)) {
    if (const auto& stand_in = stand_ins[FunctionId(names.size())])
      name = name_of({stand_in->kind, name, short_name(stand_in->other)}, NameStyle::kReadable);
    names.push(std::move(name));
  }
  return names;
}

void Spellings::apply(Profile& profile, NameStyle style) {
  if (std::exchange(applied_, style) == style) return;
  for (const FunctionId id : full_.ids()) {
    Function function = profile.functions[id];
    // One that has no linkage name goes by its full name.
    profile.set_linkage_name(id, profile.linkage_name_of(id));
    function.name = profile.strings.intern(of(id, style));
    profile.functions.replace(id, function);
  }
}

}  // namespace inlinegrind
