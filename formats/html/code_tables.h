// What the page knows of the program: its functions, lines and frames, and excerpts of its source.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>

#include "formats/common/json.h"
#include "formats/format.h"
#include "formats/html/machine_code.h"
#include "views/function_totals.h"
#include "views/line_costs.h"
#include "views/trees/frame_tree.h"

namespace inlinegrind {

/// The functions, source lines and frames that some sample has, numbered for the page. Hidden
/// frames are not among them.
class CodeTables {
 public:
  using FunctionNumber = Id<struct FunctionNumberTag>;
  using FileNumber = Id<struct FileNumberTag>;
  using LineNumber = Id<struct LineNumberTag>;

  struct Line {
    FileNumber file;
    uint32_t number = 0;

    auto key() const { return std::tie(file, number); }
    bool operator==(const Line&) const = default;
  };

  /// The page's places are the frames of `trees`, one tree after the other.
  CodeTables(const WriteContext& context, std::span<const FrameTree* const> trees,
             const MachineCode& machine_code, IdVector<FunctionId, Family> families);

  const Interner<FunctionNumber, FunctionId>& functions() const { return functions_; }
  size_t line_count() const { return lines_.size(); }
  /// Null for a file or a line that the page lacks.
  FileNumber number_of(StringId file) const;
  LineNumber number_of(StringId file, uint32_t line) const {
    return lines_.find({number_of(file), line});
  }
  const MachineCode& machine_code() const { return machine_code_; }
  /// Whether the user's own code has lines in it.
  bool is_own(StringId file) const { return own_files_.contains(file); }

  Json json() const;

 private:
  FileNumber add_file(std::string_view path);
  Json functions_json() const;
  Json places_json() const;

  const WriteContext& context_;
  const Profile& profile_;
  const MachineCode& machine_code_;
  std::vector<TreeFrame> places_;
  IdVector<FunctionId, Family> families_;
  Interner<FunctionNumber, FunctionId> functions_;
  IdVector<FileNumber, std::string> files_;
  Interner<FileNumber, std::string> normal_paths_;
  absl::flat_hash_map<StringId, FileNumber> file_numbers_;
  Interner<LineNumber, Line> lines_;
  absl::flat_hash_set<StringId> own_files_;
  Json machine_json_;
};

/// Chooses the source text that goes into the page: the user's hot files whole, and of libraries
/// and very long files the stretches around the lines that have a cost.
/// `costs` has the files of each event that is no baseline. Tells the user what was embedded,
/// machine code included.
Json source_excerpts(const WriteContext& context, const CodeTables& code,
                     const std::map<EventId, std::span<const FileCosts>>& costs);

}  // namespace inlinegrind
