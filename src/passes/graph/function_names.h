#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>

#include "model/names.h"
#include "model/profile.h"

namespace inlinegrind {

/// Names that tell a profile's functions apart. Viewers identify a function by its name and at most
/// the base names of its file and object, so namesakes get a suffix such as " [util.c]".
class FunctionNames {
 public:
  /// `style` is the one that the profile's names are in.
  explicit FunctionNames(const Profile& profile, NameStyle style = NameStyle::kFull);

  NameStyle style() const { return style_; }
  const std::string& full(FunctionId function) const { return full_[function]; }
  /// Without the signature, where that is still unique.
  std::string_view brief(FunctionId function) const { return brief_[function]; }
  bool is_taken(std::string_view name) const { return taken_.contains(name); }

 private:
  void tell_apart(const Profile& profile, std::vector<FunctionId>& namesakes);

  NameStyle style_;
  IdVector<FunctionId, std::string> full_;
  IdVector<FunctionId, std::string_view> brief_;
  absl::flat_hash_set<std::string_view> taken_;
};

}  // namespace inlinegrind
