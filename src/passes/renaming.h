#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

// Passes that change what locations are called, and move no cost between them.
namespace inlinegrind {

/// Leaves each location its outermost frame.
void drop_inlined_frames(Profile& profile);

/// Functions that end up with one name stay different functions.
void shorten_names(Profile& profile);

struct SourceMapping {
  std::string from;
  std::string to;
};
/// Replaces leading directories of source files. The first mapping that fits a file is used.
void map_sources(Profile& profile, const std::vector<SourceMapping>& mappings);
std::string mapped_source(std::string_view path, const std::vector<SourceMapping>& mappings);

}  // namespace inlinegrind
