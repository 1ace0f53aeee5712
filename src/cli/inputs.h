#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/record/live_recording.h"
#include "cli/record/recorded_files.h"
#include "cli/record/rescuer.h"
#include "cli/settings.h"
#include "passes/compare/runs.h"

namespace inlinegrind {

/// What a run reads: the files that were named or a recording made for it, and the baseline.
class Inputs {
 public:
  /// Makes the recording that is asked for or, if it can be read as it is made, starts it.
  Inputs(const Settings& settings, Diagnostics& diagnostics);

  bool is_live() const { return live_.has_value(); }
  /// 0 if it is not known.
  uint64_t size() const;
  /// Throws Error if either side ends up with no samples. If the run fails before release(), a live
  /// recording is saved, as `name_addresses` and then `save(path)` leave it.
  Runs read(ReadContext context, std::atomic<uint64_t>* progress,
            const std::function<void()>& name_addresses,
            const std::function<void(const std::string&)>& save);
  /// The outputs are safe, so a recording is no longer needed.
  void release();

 private:
  /// Throws what reading the base would throw, while no recording is at stake.
  void try_base(const std::string& path) const;
  std::string failure() const { return live_ ? live_->failure() : failure_; }
  void record(const RecordRequest& request, Diagnostics& diagnostics);

  const Settings& settings_;
  std::optional<RecordedFiles> recording_;
  std::optional<LiveRecording> live_;
  std::optional<Rescuer> rescuer_;
  std::vector<std::string> paths_;
  /// How the program of a recording that is not live failed, if it did.
  std::string failure_;
};

}  // namespace inlinegrind
