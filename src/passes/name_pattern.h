#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"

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

/// The value of `option`, if it was given. Throws UsageError.
std::optional<NamePattern> pattern_of(const OptionValues& options, std::string_view option);

}  // namespace inlinegrind
