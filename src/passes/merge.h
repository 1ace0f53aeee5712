#pragma once

#include <cstdint>
#include <set>
#include <string>
#include "model/metadata.h"
#include "model/profile.h"

namespace inlinegrind {

/// Forgets which thread and process each sample is from.
void merge_threads(Profile& profile);

/// Goes before the command of inputs that differ in theirs. Stored files hold these words.
constexpr std::string_view kSeveralCommands = "several commands, such as ";

/// Makes the header of merged inputs speak for all of them. The result is the same in any order,
/// and also when merged files are merged again.
class MergedHeader {
 public:
  explicit MergedHeader(Metadata& metadata) : metadata_(metadata) {}

  /// Takes what the input that was just read has said of itself.
  void end_input();
  /// Puts back what is true of all.
  void finish();

 private:
  Metadata& metadata_;
  uint64_t inputs_ = 0;
  std::set<std::string> commands_;
  bool commands_differ_ = false;
  std::set<std::string> pids_;
};

}  // namespace inlinegrind
