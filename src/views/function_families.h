#pragma once

#include "model/profile.h"
#include "passes/filters/own_code.h"

namespace inlinegrind {

/// What a picture tells functions apart by.
enum class Family : uint8_t {
  kOwn,
  kLibrary,
  /// The user's or a library's, in a profile where those cannot be told apart.
  kProgram,
  kKernel,
  kWaiting,
  /// Code without a name, and the root of cut-off stacks.
  kUnknown,
};

IdVector<FunctionId, Family> function_families(const Profile& profile, const OwnCode& own);

/// As a legend has it: "your code".
std::string_view name_of(Family family);

}  // namespace inlinegrind
