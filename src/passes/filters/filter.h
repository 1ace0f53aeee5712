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
  /// The directories of --mine. Empty if find_own_code() is to guess them.
  std::vector<std::string> own_directories;
  /// With these, a source file matches by its recorded path or by its mapped one.
  NamePolicy names;
  bool collapses_recursion = false;
};

/// Keeps the stacks that have a `focus` frame and no `ignore` frame, then removes hidden frames and
/// gives their cost to their callers, then collapses recursion.
void filter_stacks(Profile& profile, const StackFilter& filter, Diagnostics& diagnostics);

}  // namespace inlinegrind
