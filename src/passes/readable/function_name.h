#pragma once

#include <optional>
#include <string_view>

#include "passes/readable/name_tree.h"

namespace inlinegrind {

/// The name of a C++ or Rust function, without its return type. It points into the parsed text.
struct FunctionName {
  /// As in "non-virtual thunk to ".
  std::string_view prefix;
  NameTree path;
  std::optional<NameList> parameters;
  /// As in "@plt" or " [clone .cold]".
  std::string_view remark;
};

/// Nothing for a name that is not a path in either language, such as Go's, Java's or a script's.
std::optional<FunctionName> parse_function_name(std::string_view text);

}  // namespace inlinegrind
