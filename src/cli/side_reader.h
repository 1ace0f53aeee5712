#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>

#include "cli/settings.h"
#include "formats/format.h"
#include "passes/input_events.h"

namespace inlinegrind {

/// What messages call the input of --record and --attach.
inline const std::string kRecordingName = "the recording";

/// Reads the inputs of one side of a profile, one after another, and merges them. Throws Error if
/// the side ends up with no samples.
class SideReader {
 public:
  SideReader(const Settings& settings, const ReadContext& context, InputEvents& events,
             std::atomic<uint64_t>* progress)
      : settings_(settings), context_(context), events_(events), progress_(progress) {}

  void read_files(std::span<const std::string> paths) { read_each(paths, false); }
  /// The files that perf has just written for this run.
  void read_recorded(std::span<const std::string> paths) { read_each(paths, true); }
  /// A recording that `read` takes from perf as it comes.
  void read_live(const std::function<void()>& read);

 private:
  void read_each(std::span<const std::string> paths, bool recorded);
  void read_one(const std::string& path, const std::string& name);
  void end_input(const std::string& name);

  const Settings& settings_;
  const ReadContext& context_;
  InputEvents& events_;
  std::atomic<uint64_t>* progress_;
};

}  // namespace inlinegrind
