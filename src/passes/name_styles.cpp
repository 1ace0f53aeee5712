#include "passes/name_styles.h"

#include "passes/readable/readable_names.h"

namespace inlinegrind {

IdVector<FunctionId, std::string> readable_names_of(const Profile& profile) {
  std::vector<DeclaredName> declared;
  declared.reserve(profile.functions.size());
  for (const Function& function : profile.functions)
    declared.push_back({profile.strings[function.name], function.line});
  IdVector<FunctionId, std::string> names;
  for (std::string& name : readable_names(declared)) names.push(std::move(name));
  return names;
}

}  // namespace inlinegrind
