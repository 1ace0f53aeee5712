#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "cli/options/settings.h"
#include "passes/compare/runs.h"
#include "passes/events/input_events.h"
#include "record/recorder.h"

namespace inlinegrind {

/// Reads the inputs of a run into one profile: first the named files or a recording, and then the
/// baseline. Each read throws Error if its side ends up with no samples.
class Inputs {
 public:
  Inputs(const Settings& settings, Profile& profile, BinaryStore& binaries, WorkerPool& pool,
         Diagnostics& diagnostics);

  /// Readers add the number of bytes that they have taken to `progress`.
  void count_bytes_in(std::atomic<uint64_t>* progress) { progress_ = progress; }

  void read_named_files();
  void read_recording(Recorder& recorder);
  void read_baseline();
  /// Joins the inputs' events and chooses the default one, and returns what was read.
  Runs finish();

  /// Throws what reading the baseline would throw. A recording may be costly to make again, so this
  /// comes before it.
  static void try_baseline(const Settings& settings);

 private:
  /// Each file is one run.
  void read_runs(std::span<const std::string> paths, Side side);
  /// The files add up to one run. Messages call them by their paths, unless they are `recorded`.
  void read_merged(std::span<const std::string> paths, Side side, bool recorded = false);
  void read_file(std::string path, const std::string& name, Side side);
  void read_live(const LiveInput& live);
  void end_input(const std::string& name, Side side);
  void end_run(std::string name, Side side);
  ReadContext context_for(ProfileBuilder& builder) const;

  const Settings& settings_;
  Profile& profile_;
  BinaryStore& binaries_;
  WorkerPool& pool_;
  Diagnostics& diagnostics_;
  std::atomic<uint64_t>* progress_ = nullptr;
  InputEvents events_;
  Runs runs_;
};

/// 0 if the size of any of the files is not known.
uint64_t total_size(std::span<const std::string> paths);

}  // namespace inlinegrind
