#pragma once

#include <optional>
#include <string>
#include <vector>
#include "base/diagnostics.h"
#include "model/profile.h"
#include "passes/filters/name_pattern.h"
#include "passes/renaming.h"

namespace inlinegrind {

struct StackFilter {
  bool drops_stacks() const { return focus || ignore; }
  bool hides_frames() const { return hide || show || hide_file || hide_module || mine; }
  /// Whether filter_stacks() has nothing to do.
  bool empty() const { return !drops_stacks() && !hides_frames() && !collapses_recursion; }

  std::optional<NamePattern> focus;
  std::optional<NamePattern> ignore;
  std::optional<NamePattern> hide;
  std::optional<NamePattern> show;
  std::optional<NamePattern> hide_file;
  std::optional<NamePattern> hide_module;
  bool mine = false;
  /// Empty if the user leaves it to find_own_code().
  std::vector<std::string> own_directories;
  /// A source file may be given as it was recorded, or as these map it.
  NamePolicy names;
  bool collapses_recursion = false;
};

/// Keeps the stacks that have a `focus` frame and no `ignore` frame, then folds hidden frames into
/// their callers, then collapses recursion.
void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics);

}  // namespace inlinegrind
