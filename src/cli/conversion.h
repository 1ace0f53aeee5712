#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/gate.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "model/invariants.h"
#include "views/noise.h"

namespace inlinegrind {

/// One run, from the inputs to the committed outputs.
class Conversion {
 public:
  Conversion(const Settings& settings, Diagnostics& diagnostics);

  /// Returns the verdict of --fail-above. An Error before the commit leaves every output as it was.
  Verdict::Kind run();
  /// The file that --open is to show.
  const std::string& opened_path() const { return opened_path_; }

 private:
  /// Run `pass(profile, arguments...)`, and in test builds check the invariants afterwards. Only a
  /// pass under recount() may change the events or their totals.
  template <class Pass, class... Args>
  void apply(Pass pass, Args&&... arguments) {
    pass(profile_, std::forward<Args>(arguments)...);
    check(InvariantCheck::Totals::kConserved);
  }
  template <class Pass, class... Args>
  void recount(Pass pass, Args&&... arguments) {
    pass(profile_, std::forward<Args>(arguments)...);
    check(InvariantCheck::Totals::kMayChange);
  }
  void check(InvariantCheck::Totals totals);

  void read(Inputs& inputs, Progress& progress);
  void symbolize();
  void review();
  void transform();
  void compare();
  void filter();
  void write(Outputs& outputs, Progress& progress);
  WriteContext context_in(NameStyle style, Spellings& spellings);
  Verdict judge();
  void print_summary(const std::vector<std::string>& totals, const Progress& progress) const;

  const Settings& settings_;
  Diagnostics& diagnostics_;
  WorkerPool pool_;
  BinaryStore binaries_;
  Profile profile_;
  InvariantCheck invariants_;
  Runs runs_;
  std::optional<Noise> noise_;
  std::string opened_path_;
};

}  // namespace inlinegrind
