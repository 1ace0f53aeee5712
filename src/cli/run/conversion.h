#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/settings.h"
#include "cli/run/gate.h"
#include "cli/run/inputs.h"
#include "cli/run/outputs.h"
#include "cli/terminal/progress.h"
#include "model/invariants.h"
#include "record/recorder_choice.h"
#include "record/rescuer.h"
#include "views/compare/noise.h"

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
  /// Both run `pass(profile, arguments...)`, and in test builds check the invariants afterwards. A
  /// pass under apply() has to conserve every event's total. One under recount() need not.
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

  void read(Progress& progress);
  void record(Inputs& inputs);
  void read_run(RecordedRun& run, Inputs& inputs);
  Rescuer::Steps steps_of_rescue(Inputs& inputs);
  void discard_recording();
  void symbolize(BinaryStore& binaries);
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
  std::optional<RecorderChoice> recorder_;
  std::optional<Rescuer> rescuer_;
  Runs runs_;
  std::optional<Noise> noise_;
  std::string opened_path_;
};

}  // namespace inlinegrind
