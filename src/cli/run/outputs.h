#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "cli/options/output_requests.h"
#include "cli/terminal/progress.h"
#include "views/trees/arc_tree.h"

namespace inlinegrind {

/// The results of a run. Each file is opened early, so that a bad path fails at once, and appears
/// only on commit().
class Outputs {
 public:
  /// With `pages`, text for a terminal is held back until show_held(), which may start the pager.
  Outputs(std::span<const OutputRequest> requests, bool pages);

  /// Writes each output that is still unwritten and whose format can show the profile as it is now.
  void write_those_ready(const Profile& profile,
                         const std::function<WriteContext(NameStyle)>& context_in,
                         Progress& progress);
  bool all_written() const;
  /// Keeps a call graph's arcs for the unwritten outputs that show them. Returns whether all do.
  bool keep_arcs(const Profile& profile);
  /// Throws, before any file appears, if one would replace something that has been read.
  void commit();
  /// Where one of the requests went.
  const std::string& path_of(size_t request) const { return results_[request].path; }
  void show_held() const;
  /// Prints the names that the user did not choose.
  void print_default_names() const;

 private:
  struct Result {
    explicit Result(const OutputRequest& wanted)
        : request(wanted), path(wanted.path), output(path) {}
    const OutputRequest& request;
    std::string path;
    Output output;
    bool written = false;
  };

  std::deque<Result> results_;
  std::optional<ArcTree> arcs_;
};

}  // namespace inlinegrind
