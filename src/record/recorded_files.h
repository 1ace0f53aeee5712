#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/io/handles.h"
#include "base/process/signals.h"
#include "model/profile.h"
#include "record/recorder.h"

namespace inlinegrind {

/// The files of a recording's runs. A recording may be costly or impossible to make again, so it
/// goes only on discard(); however else the program ends, it stays and its path is printed.
///
/// Recorders write into a directory of their own, since their options decide whether a run makes a
/// file, several, or a directory.
class RecordedFiles {
 public:
  /// Throws Error if the recording could not be kept where `request` asks.
  explicit RecordedFiles(const RecordRequest& request);
  RecordedFiles(const RecordedFiles&) = delete;
  RecordedFiles& operator=(const RecordedFiles&) = delete;
  ~RecordedFiles();

  const std::filesystem::path& directory() const { return directory_; }
  /// How the paths of the current run's files begin.
  std::string path_for_run() const;
  FileDescriptor create_for_run() const;
  /// Removes the files of a run that did not begin.
  void drop_run() const;
  /// Gathers the files of a run that has ended, in the order of time, and goes on to the next.
  std::vector<std::string> collect_run();
  /// Removes the recording, unless the user gave --keep.
  void discard();

 private:
  std::vector<std::string> files_of_run() const;
  void update_kept_message();

  std::vector<std::string> keep_;
  std::filesystem::path directory_;
  size_t run_ = 0;
  std::vector<std::string> files_;
  std::string kept_message_;
  std::optional<TerminationHook> termination_hook_;
};

/// Where --keep puts each run: at its FILE, or at FILE.1, FILE.2 and so on. Empty without --keep.
std::vector<std::string> kept_paths(const RecordRequest& request);

/// The name under which an earlier file at `keep` survives, as with perf record itself.
inline std::string backup_of(const std::string& keep) { return keep + ".old"; }

/// Puts the profile's binaries into perf's build-id cache, so that a kept recording still converts
/// after a rebuild. Unless `all` is set, only those that have samples.
void cache_binaries(const Profile& profile, bool all);

}  // namespace inlinegrind
