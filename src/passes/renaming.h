#pragma once

// Passes that change what locations are called, and move no cost between them.

#include <span>
#include <string>
#include <vector>

#include "binary/resolver.h"
#include "model/profile.h"
#include "names/names.h"

namespace inlinegrind {

struct SourceMapping {
  std::string from;
  std::string to;
};

/// Whether inlined frames are shown, and how source paths are mapped. The passes apply it to the
/// profile. A writer that asks the binaries itself applies it to their answers.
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

/// Leaves each location only the frame of its outer function.
void drop_inlined_frames(Profile& profile);

void map_sources(Profile& profile, const NamePolicy& policy);

/// The names of a profile's functions in every style. It knows only the functions that the profile
/// had, with their full names, when it was made.
class Spellings {
 public:
  explicit Spellings(const Profile& profile);

  /// Functions share a readable name only if they share their full one; FunctionNames tells those
  /// apart. All readable names are worked out when the first is asked for.
  std::string of(FunctionId function, NameStyle style) const;

  std::string_view linkage_name_of(FunctionId function) const {
    return profile_.linkage_name_of(function);
  }
  /// Renames the functions. Those that end up with one name stay different functions.
  void apply(Profile& profile, NameStyle style);

 private:
  IdVector<FunctionId, std::string> readable_names_of_all() const;

  const Profile& profile_;
  IdVector<FunctionId, StringId> full_;
  mutable IdVector<FunctionId, std::string> readable_;
  NameStyle applied_ = NameStyle::kFull;
};

}  // namespace inlinegrind
