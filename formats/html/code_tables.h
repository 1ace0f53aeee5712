#pragma once

#include <absl/container/flat_hash_set.h>

#include "formats/format.h"
#include "formats/html/json_text.h"
#include "views/function_families.h"
#include "views/place_tree.h"

namespace inlinegrind {

/// The functions, source lines and places that some sample has, numbered for the page. What a
/// filter took out of the stacks is not among them.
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

  CodeTables(const WriteContext& context, const PlaceTree& tree,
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
  const PlaceTree& tree_;
  IdVector<FunctionId, Family> families_;
  Interner<FunctionNumber, FunctionId> functions_;
  Interner<FileNumber, StringId> files_;
  Interner<LineNumber, Line> lines_;
  absl::flat_hash_set<StringId> own_files_;
};

}  // namespace inlinegrind
