#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"
#include "formats/perf_script/header_line.h"
#include "formats/perf_script/printed_stacks.h"
#include "replay/branch_counter.h"
#include "replay/sample_stream.h"

namespace inlinegrind {

/// Sends a text's samples down the stream, from the processes that its side-band lines describe.
class TextSession {
 public:
  explicit TextSession(const ReadContext& context);

  /// Numbers the lines that add() takes.
  PrintedStacks& lines() { return printed_; }
  const PrintedStacks& lines() const { return printed_; }

  void apply_side_band(const HeaderLine& line);
  bool has_mappings() const { return last_mapped_pid_.has_value(); }

  /// Takes the next sample's thread, event and period. False if the selection leaves it out.
  bool begin(const HeaderLine& header);
  void add(std::span<const PrintedFrame> frames, std::span<const PrintedBranch> branches,
           Cost repeats);

  /// Adds what the branches counted, and says what was lost.
  void finish(const std::string& input);

 private:
  int32_t process_of(std::span<const PrintedFrame> frames, std::span<const PrintedBranch> branches);

  const ReadContext& context_;
  Profile& profile_;
  Tasks tasks_;
  Locator locator_;
  PrintedStacks printed_;
  std::unique_ptr<SampleSink> stream_;
  BranchCounter branch_counter_;

  // For samples that name no process.
  std::optional<int32_t> last_mapped_pid_;
  RangeMap<RuntimeAddress, int32_t> last_mappers_;
  bool has_several_processes_ = false;
  uint64_t guessed_process_ = 0;

  // The sample begun. Labels and event mostly stay as they are.
  Labels labels_;
  LabelsId labels_id_;
  std::string event_name_;
  std::optional<SampledEvent> event_;
  Cost period_ = 1;
  std::optional<uint64_t> time_;
  std::vector<Branch> branches_;
  std::vector<LocationId> locations_;
};

}  // namespace inlinegrind
