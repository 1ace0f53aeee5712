#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace re2 {
class RE2;
}

namespace inlinegrind {

/// A user's regular expression over function names, matched in linear time.
class NamePattern {
 public:
  /// Throws Error if the expression is not valid.
  explicit NamePattern(const std::string& expression);

  /// Searches the name both with and without its signature, so that "^f$" finds f(int).
  bool matches(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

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
