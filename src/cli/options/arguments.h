#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace inlinegrind {

/// A command line, checked against the option table.
struct Arguments {
  /// Throws UsageError, with the nearest right spelling where there is one.
  explicit Arguments(const std::vector<std::string>& words);

  OptionValues options;
  /// The inputs or, with --record, the command.
  std::vector<std::string> operands;
};

}  // namespace inlinegrind
