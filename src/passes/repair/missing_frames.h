#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "passes/repair/program_code.h"

namespace inlinegrind {

/// Two neighbours on a recorded stack: where the caller's call leads, and where the callee was.
struct Gap {
  ModuleCode* caller = nullptr;
  Destination call;
  ModuleCode* callee = nullptr;
  /// Null for code of unknown extent.
  Routine* goal = nullptr;
  /// The callee is part of lazy binding, to which any stub of the PLT may lead.
  bool goal_binds = false;
  /// A chain of frame pointers may have passed over calls as well.
  bool may_skip_calls = false;

  auto key() const { return std::tie(caller, call, callee, goal, goal_binds, may_skip_calls); }
  bool operator==(const Gap&) const = default;
};

struct MissingFrame {
  const Routine* routine = nullptr;
  /// Of the jump or call by which it was left. Unknown if several can have been.
  ElfAddress address;

  bool operator==(const MissingFrame&) const = default;
};

/// The functions that must have run in the gap, outermost first. Nothing if the code has no way
/// from the call to the callee.
std::optional<std::vector<MissingFrame>> missing_frames(ProgramCode& program, const Gap& gap);

}  // namespace inlinegrind
