#pragma once

#include <string>
#include <vector>

#include "formats/registry.h"

namespace inlinegrind {

struct OutputRequest {
  const Format* format = nullptr;
  Writer writer;
  std::string path;
  /// The user gave no name, so the one that was chosen is printed.
  bool is_default = false;
  /// A recording's default output never replaces an earlier one: it is numbered, as app, app-2 and
  /// so on. This is the part before the number. It is empty for any other output.
  std::string numbered_stem;
  NameStyle style = NameStyle::kFull;
  bool is_opened = false;

  /// The path of such an output, for the first recording in a directory, the second and so on.
  std::string numbered_path(size_t number) const;
};

/// The outputs named, or the default one, which is called after `source`. Throws UsageError.
std::vector<OutputRequest> output_requests(const OptionValues& options, std::string_view source,
                                           bool is_recorded);

/// The options that were given, and that only formats other than those of `outputs` heed.
std::vector<std::string_view> unheeded_options(const OptionValues& options,
                                               const std::vector<OutputRequest>& outputs);

}  // namespace inlinegrind
