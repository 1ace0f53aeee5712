#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/process/signals.h"

namespace inlinegrind {

/// The files that perf writes for one run. A recording may be costly or impossible to make again,
/// so it goes only on discard(); however else the program ends, it stays and its path is printed.
///
/// perf writes into a directory of its own, since its options decide whether it makes a file,
/// several, or a directory.
class RecordedFiles {
 public:
  /// `keep` is where the recording is to stay, or empty. Throws Error if it could not go there.
  explicit RecordedFiles(std::string keep);
  RecordedFiles(const RecordedFiles&) = delete;
  RecordedFiles& operator=(const RecordedFiles&) = delete;
  ~RecordedFiles();

  const std::filesystem::path& directory() const { return directory_; }
  std::string path_for_perf() const;
  /// Gathers what perf has written, once it has ended.
  void collect();
  /// In the order of time; empty if perf wrote nothing.
  const std::vector<std::string>& files() const { return files_; }
  /// Removes the recording, unless the user gave --keep.
  void discard();

 private:
  void update_kept_message();

  std::string keep_;
  std::filesystem::path directory_;
  std::vector<std::string> files_;
  std::string kept_message_;
  std::optional<TerminationHook> termination_hook_;
};

/// The name under which an earlier file at `keep` survives, as with perf record itself.
inline std::string backup_of(const std::string& keep) { return keep + ".old"; }

}  // namespace inlinegrind
