#pragma once

#include <string>
#include <vector>

#include "formats/registry.h"

namespace inlinegrind {

struct OutputRequest {
  const Format* format = nullptr;
  Writer writer;
  std::string path;
  /// The name was chosen here, and so is printed.
  bool is_default = false;
};

/// The outputs named, or the default one, which is called after `source`. Throws UsageError if one
/// is given twice or is among `inputs`.
std::vector<OutputRequest> output_requests(const OptionValues& options, std::string_view source,
                                           const std::vector<std::string>& inputs);

}  // namespace inlinegrind
