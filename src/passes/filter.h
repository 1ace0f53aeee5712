#pragma once

#include <optional>

#include "base/diagnostics.h"
#include "model/profile.h"
#include "passes/name_pattern.h"

namespace inlinegrind {

struct StackFilter {
  std::optional<NamePattern> focus;
  std::optional<NamePattern> ignore;
  std::optional<NamePattern> hide;

  bool empty() const { return !focus && !ignore && !hide; }
};

/// Keeps the stacks that have a `focus` frame and no `ignore` frame, then folds `hide` frames into
/// their callers.
void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics);

}  // namespace inlinegrind
