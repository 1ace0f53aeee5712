#pragma once

#include <memory>

#include "record/recorded_run.h"

namespace inlinegrind {

/// Starts the runs of one request. The first run decides which recorder makes them all.
class RecorderChoice {
 public:
  /// Throws Error if the program cannot be recorded, or the recording not be kept where it should.
  RecorderChoice(const RecordRequest& request, RecorderSetup setup, Diagnostics& diagnostics);

  /// Throws Error, with the remedy, if no recorder works.
  std::unique_ptr<RecordedRun> start_run();
  RecordedFiles& storage() { return storage_; }

 private:
  std::unique_ptr<RecordedRun> start_with(RecorderKind kind, std::string_view why);
  std::unique_ptr<RecordedRun> start(std::string announcement);

  const RecordRequest& request_;
  RecorderSetup setup_;
  Diagnostics& diagnostics_;
  RecordedFiles storage_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace inlinegrind
