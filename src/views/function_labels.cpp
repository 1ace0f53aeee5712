#include "views/function_labels.h"

#include <set>

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

/// The ways to spell a function, from the plainest.
enum class Spelling : uint8_t { kPlain, kSignature, kLinkageName, kWithModule };

std::string_view module_of(const Profile& profile, FunctionId id) {
  return base_name(profile.modules()[profile.functions[id].module].path);
}

std::string spelled(const Profile& profile, FunctionId id, Spelling spelling) {
  const std::string_view name = profile.name_of(id);
  switch (spelling) {
    case Spelling::kPlain:
      return std::string(without_signature(name));
    case Spelling::kSignature:
      return std::string(name);
    case Spelling::kLinkageName:
      return readable_name(profile.linkage_name_of(id));
    case Spelling::kWithModule:
      break;
  }
  return fmt::format("{} [{}]", without_signature(name), module_of(profile, id));
}

}  // namespace

IdVector<FunctionId, std::string> function_labels(const Profile& profile,
                                                  const FunctionTotals& totals, NameStyle style) {
  IdVector<FunctionId, std::string> labels(totals.size());
  absl::flat_hash_map<std::tuple<std::string, std::string, uint32_t>, std::vector<FunctionId>>
      alike;
  for (const FunctionId id : totals.ids()) {
    const Function& function = profile.functions[id];
    // A readable name has only what tells it from the others.
    labels[id] = spelled(profile, id,
                         style == NameStyle::kReadable ? Spelling::kSignature : Spelling::kPlain);
    const std::string place(function.file != kEmptyString
                                ? base_name(profile.strings[function.file])
                                : module_of(profile, id));
    if (totals[id].has_cost() && style != NameStyle::kShort)
      alike[{labels[id], place, function.line}].push_back(id);
  }
  for (const auto& [look, functions] : alike) {
    if (functions.size() == 1) continue;
    size_t most_apart = 1;
    for (const Spelling spelling :
         {Spelling::kSignature, Spelling::kLinkageName, Spelling::kWithModule}) {
      if (style == NameStyle::kReadable && spelling == Spelling::kSignature) continue;
      std::set<std::string> names;
      for (const FunctionId id : functions) names.insert(spelled(profile, id, spelling));
      if (names.size() <= most_apart) continue;
      most_apart = names.size();
      for (const FunctionId id : functions) labels[id] = spelled(profile, id, spelling);
    }
  }
  return labels;
}

}  // namespace inlinegrind
