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
  /// For a recording's default output, which replaces no earlier one: what the name is made from.
  std::string numbered_stem;
  NameStyle style = NameStyle::kFull;

  /// That name for the first recording, the second and so on.
  std::string numbered_path(size_t number) const;
};

/// The outputs named, or the default one, which is called after `source`. Throws UsageError.
std::vector<OutputRequest> output_requests(const OptionValues& options, std::string_view source,
                                           bool is_recorded);

/// The options that were given, and that only formats other than those of `outputs` heed.
std::vector<std::string_view> unheeded_options(const OptionValues& options,
                                               const std::vector<OutputRequest>& outputs);

}  // namespace inlinegrind
