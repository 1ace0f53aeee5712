#pragma once

#include <string>

#include "model/names.h"
#include "model/profile.h"

namespace inlinegrind {

/// The names of a profile's functions in every style. It knows only the functions that the profile
/// had, with their full names, when it was made.
class Spellings {
 public:
  explicit Spellings(const Profile& profile);

  /// Functions share a readable name only if they share their full one; FunctionNames tells those
  /// apart. All readable names are worked out when the first is asked for.
  std::string of(FunctionId function, NameStyle style) const;

  std::string_view linkage_name_of(FunctionId function) const {
    return profile_.linkage_name_of(function);
  }
  /// Renames the functions. Those that end up with one name stay different functions.
  void apply(Profile& profile, NameStyle style);

 private:
  IdVector<FunctionId, std::string> readable_names_of_all() const;

  const Profile& profile_;
  IdVector<FunctionId, StringId> full_;
  mutable IdVector<FunctionId, std::string> readable_;
  NameStyle applied_ = NameStyle::kFull;
};

}  // namespace inlinegrind
