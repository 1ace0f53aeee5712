#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "cli/options/settings.h"
#include "model/provenance.h"
#include "passes/compare/runs.h"
#include "passes/events/input_events.h"
#include "record/recorded_run.h"

namespace inlinegrind {

/// Reads the inputs of a run into one profile: first the named files or recordings, and then the
/// baseline. Each read throws Error if its side ends up with no samples.
class Inputs {
 public:
  Inputs(const Settings& settings, Profile& profile, BinaryStore& binaries, WorkerPool& pool,
         Diagnostics& diagnostics);

  /// Readers add the number of bytes that they have taken to `progress`.
  void count_bytes_in(std::atomic<uint64_t>* progress) { progress_ = progress; }

  void read_named_files();
  /// Each call reads one more run.
  void read_recording(RecordedRun& recorded);
  void read_baseline();
  /// Joins the inputs' events and chooses the default one, and returns what was read.
  Runs finish();

  /// Throws what reading the baseline would throw. A recording may be costly to make again, so this
  /// comes before it.
  static void try_baseline(const Settings& settings);

 private:
  /// Each file is one run, or as many as it holds.
  void read_runs(std::span<const std::string> paths, Side side);
  /// The files add up to one run, unless one of them holds several. Messages call them by their
  /// paths, unless they are `recorded`.
  void read_merged(std::span<const std::string> paths, Side side, bool recorded = false);
  void read_file(std::string path, const std::string& name, Side side);
  void read_live(const LiveInput& live);
  void end_input(const std::string& name, Side side);
  /// Lists the run or runs of the input that was just read, and returns how many there are.
  size_t take_runs(const std::string& name, Side side);
  /// Sets what was read since the last call apart, as the run of that number.
  void end_run(size_t run);
  ReadContext context_for(ProfileBuilder& builder) const;

  const Settings& settings_;
  Profile& profile_;
  BinaryStore& binaries_;
  WorkerPool& pool_;
  Diagnostics& diagnostics_;
  std::atomic<uint64_t>* progress_ = nullptr;
  InputEvents events_;
  Runs runs_;
  Provenance provenance_;
  /// How many of the profile's labels end_run() has seen.
  size_t ended_labels_ = 0;
  size_t recordings_ = 0;
  /// Several inputs are added up unless the base holds several runs, which shows only when that is
  /// read. Until then they are kept apart.
  bool is_sum_undecided_ = false;
};

/// 0 if the size of any of the files is not known.
uint64_t total_size(std::span<const std::string> paths);

}  // namespace inlinegrind
