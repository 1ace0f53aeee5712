#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "passes/renaming.h"

namespace re2 {
class RE2;
}

namespace inlinegrind {

/// A user's regular expression over names or paths, matched in linear time.
class NamePattern {
 public:
  /// Throws Error if the expression is not valid.
  explicit NamePattern(const std::string& expression);

  /// Searches each spelling of the name, so that "^f$" finds f(int) and Valgrind's int f(int)'2.
  bool matches(const Spellings& spellings, FunctionId function) const;
  /// Searches the path both whole and without its directories.
  bool matches_path(std::string_view path) const;
  bool is_found_in(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

/// The value of `option`, if it was given. Throws UsageError.
std::optional<NamePattern> pattern_of(const OptionValues& options, const TextOption& option);

}  // namespace inlinegrind
