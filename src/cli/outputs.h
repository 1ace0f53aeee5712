#pragma once

#include <deque>
#include <span>

#include "cli/output_requests.h"
#include "cli/progress.h"

namespace inlinegrind {

/// The results of a run. Each file is opened early, so that a bad path fails at once, and appears
/// only on commit().
class Outputs {
 public:
  explicit Outputs(std::span<const OutputRequest> requests);

  /// Writes those still unwritten whose needs the profile meets.
  void write_those_ready(const WriteContext& context, Progress& progress);
  bool all_written() const;
  void commit();
  /// Prints the names that the user did not choose.
  void print_default_names() const;

 private:
  struct Result {
    explicit Result(const OutputRequest& wanted) : request(wanted), output(wanted.path) {}
    const OutputRequest& request;
    Output output;
    bool written = false;
  };

  std::deque<Result> results_;
};

}  // namespace inlinegrind
