#pragma once

#include <span>
#include <string>
#include <vector>

#include "binary/resolver.h"
#include "model/profile.h"

// Passes that change what locations are called, and move no cost between them.
namespace inlinegrind {

struct SourceMapping {
  std::string from;
  std::string to;
};

/// Which frames an address has, and how their paths are spelled. The passes apply it to
/// the profile, and a writer to what it asks the binaries itself.
struct NamePolicy {
  InlineSource inline_source = InlineSource::kAuto;
  bool inlines = true;
  /// Replaces leading directories of source files. The first mapping that fits a file is used.
  std::vector<SourceMapping> source_map;

  /// `frames` are outermost first.
  std::span<const SourceFrame> shown(std::span<const SourceFrame> frames) const {
    return inlines || frames.empty() ? frames : frames.first(1);
  }
  std::string path(std::string_view recorded) const;
};

/// Leaves each location its outermost frame.
void drop_inlined_frames(Profile& profile);

void map_sources(Profile& profile, const NamePolicy& policy);

}  // namespace inlinegrind
