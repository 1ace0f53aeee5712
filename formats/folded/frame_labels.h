#pragma once

#include <absl/container/inlined_vector.h>

#include <span>
#include <string>
#include <vector>

#include "formats/format.h"

namespace inlinegrind {

struct FoldedOptions {
  bool mark_inlines = false;
  bool mark_kernel = false;
  bool mark_jit = false;
  bool show_pid = false;
  bool show_tid = false;
  bool show_addresses = false;
  bool show_lines = false;
};

/// The words of folded lines, spelled as users of stackcollapse-perf.pl know them.
class FrameLabels {
 public:
  FrameLabels(const Profile& profile, const FoldedOptions& options)
      : profile_(profile), options_(options) {}

  /// One for each frame, outermost first.
  std::span<const StringId> of_location(LocationId id, bool in_java);
  /// Null if the samples have no thread.
  StringId of_thread(const Labels& labels);
  bool is_java(const Labels& labels) const;

  /// For a sample with neither thread nor stack.
  StringId placeholder() { return words_.intern("[unknown]"); }

  const StringPool& words() const { return words_; }

 private:
  using Words = absl::InlinedVector<StringId, 4>;

  std::string label_of(const Location& location, FrameId id, bool in_java) const;

  const Profile& profile_;
  const FoldedOptions& options_;
  StringPool words_;
  std::array<IdVector<LocationId, Words>, 2> by_location_;
  absl::flat_hash_map<std::tuple<FunctionId, ModuleId, bool, bool>, StringId> by_function_;
};

}  // namespace inlinegrind
