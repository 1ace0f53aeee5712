#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "binary/binary.h"

namespace inlinegrind {

/// Reads each source file once.
class SourceFiles {
 public:
  explicit SourceFiles(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// With tabs expanded, and safe for a terminal. Empty if the file is missing. Warns if it is
  /// newer than `binary`, which was built from it and may be null.
  std::span<const std::string> lines(const std::string& path, const Binary* binary);

 private:
  Diagnostics& diagnostics_;
  std::map<std::pair<std::string, const Binary*>, std::vector<std::string>> files_;
};

}  // namespace inlinegrind
