#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "model/profile.h"

namespace inlinegrind {

/// Changes every set of labels, and adds up the samples that then no longer differ.
void relabel(Profile& profile, const std::function<void(Labels&)>& change);

/// Forgets which thread and process each sample is from.
void merge_threads(Profile& profile);

/// Precedes the command if the merged inputs ran different ones. Stored files hold these words.
constexpr std::string_view kSeveralCommands = "several commands, such as ";

/// Combines the commands, pids and counts in the headers of merged inputs. The result is the same
/// in any order, and also when merged files are merged again.
class MergedHeader {
 public:
  explicit MergedHeader(Metadata& metadata) : metadata_(metadata) {}

  /// Moves the header of the input that was just read out of the metadata.
  void end_input();
  /// Writes the combined header into the metadata.
  void finish();

 private:
  Metadata& metadata_;
  uint64_t inputs_ = 0;
  std::set<std::string> commands_;
  bool commands_differ_ = false;
  std::set<std::string> pids_;
};

}  // namespace inlinegrind
