#pragma once

#include <deque>
#include <string>
#include <vector>

#include "cli/progress.h"
#include "cli/settings.h"

namespace inlinegrind {

/// One run, from the inputs to the committed outputs.
class Conversion {
 public:
  Conversion(const Settings& settings, Diagnostics& diagnostics);

  /// Throws Error, and then leaves every output as it was.
  void run();

 private:
  void record();
  void read(const std::vector<std::string>& inputs);
  std::string name_of(const std::string& input) const;
  void resolve();
  void transform();
  void write(bool those_that_need_stacks);
  void print_summary();

  const Settings& settings_;
  Diagnostics& diagnostics_;
  std::deque<Output> outputs_;
  std::optional<TemporaryFile> recording_;
  std::optional<Progress> progress_;
  WorkerPool pool_;
  BinaryStore binaries_;
  Profile profile_;
  std::vector<std::string> totals_;
};

/// Prints the warnings and notes on standard error.
void print_diagnostics(const Diagnostics& diagnostics);

}  // namespace inlinegrind
