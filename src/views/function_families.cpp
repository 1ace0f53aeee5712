#include "views/function_families.h"

#include <array>

namespace inlinegrind {
namespace {

Family family_of(const Profile& profile, const OwnCode& own, FunctionId id) {
  const Function& function = profile.functions[id];
  if (own.functions[id]) return Family::kOwn;
  if (function.kind == FunctionKind::kWait) return Family::kWaiting;
  if (is_kernel(profile.modules()[function.module].kind)) return Family::kKernel;
  if (function.kind != FunctionKind::kCode) return Family::kUnknown;
  return own.description.empty() ? Family::kProgram : Family::kLibrary;
}

}  // namespace

IdVector<FunctionId, Family> function_families(const Profile& profile, const OwnCode& own) {
  IdVector<FunctionId, Family> families;
  for (const FunctionId id : profile.functions.ids()) families.push(family_of(profile, own, id));
  return families;
}

std::string_view name_of(Family family) {
  constexpr std::array<std::string_view, 6> kNames = {"your code", "library", "program",
                                                      "kernel",    "waiting", "unknown"};
  return kNames.at(static_cast<size_t>(family));
}

}  // namespace inlinegrind
