#pragma once

#include <map>
#include <set>

#include "formats/html/code_tables.h"
#include "views/line_costs.h"

namespace inlinegrind {

/// Chooses the source text that goes into the page: the user's hot files whole, and of libraries
/// and very long files the stretches around the lines that have a cost.
class SourceExcerpts {
 public:
  SourceExcerpts(const Profile& profile, const CodeTables& code) : profile_(profile), code_(code) {}

  /// Takes the costs of one event.
  void consider(std::span<const FileCosts> files, EventId event);

  /// Reads the files, and tells the user that they are embedded.
  Json json(const WriteContext& context) const;

 private:
  struct Candidate {
    /// The largest of any event.
    double share = 0;
    std::set<uint32_t> lines;
  };

  std::vector<StringId> hot_files() const;

  const Profile& profile_;
  const CodeTables& code_;
  std::map<StringId, Candidate> candidates_;
};

}  // namespace inlinegrind
