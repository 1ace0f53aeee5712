// What the page knows of the program: its functions, lines and frames, and excerpts of its source.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "formats/common/json.h"
#include "formats/format.h"
#include "views/frame_tree.h"
#include "views/function_totals.h"
#include "views/line_costs.h"

namespace inlinegrind {

/// The functions, source lines and frames that some sample has, numbered for the page. Hidden
/// frames are not among them.
class CodeTables {
 public:
  using FunctionNumber = Id<struct FunctionNumberTag>;
  using FileNumber = Id<struct FileNumberTag>;
  using LineNumber = Id<struct LineNumberTag>;

  struct Line {
    StringId file;
    uint32_t number = 0;

    auto key() const { return std::tie(file, number); }
    bool operator==(const Line&) const = default;
  };

  CodeTables(const WriteContext& context, const SampleTree& tree,
             IdVector<FunctionId, Family> families);

  const Interner<FunctionNumber, FunctionId>& functions() const { return functions_; }
  const Interner<LineNumber, Line>& lines() const { return lines_; }
  FileNumber number_of(StringId file) const { return files_.find(file); }
  /// Whether the user's own code has lines in it.
  bool is_own(StringId file) const { return own_files_.contains(file); }

  Json json() const;

 private:
  Json functions_json() const;
  Json places_json() const;

  const WriteContext& context_;
  const Profile& profile_;
  const SampleTree& tree_;
  IdVector<FunctionId, Family> families_;
  Interner<FunctionNumber, FunctionId> functions_;
  Interner<FileNumber, StringId> files_;
  Interner<LineNumber, Line> lines_;
  absl::flat_hash_set<StringId> own_files_;
};

/// Chooses the source text that goes into the page: the user's hot files whole, and of libraries
/// and very long files the stretches around the lines that have a cost.
/// `costs` has the files of each event that is no baseline. Tells the user what was embedded.
Json source_excerpts(const WriteContext& context, const CodeTables& code,
                     const std::map<EventId, std::span<const FileCosts>>& costs);

}  // namespace inlinegrind
