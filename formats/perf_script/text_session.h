// The last step of reading perf script's text: replays its samples and its side-band lines, which
// are those that perf prints for mappings, forks and context switches.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/perf_script/printed_stacks.h"
#include "model/provenance.h"
#include "replay/stream/branch_counter.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {

/// Counts the lost samples and trace errors that the text reports.
class TextLosses {
 public:
  /// "instruction trace error type 1 ... code 8: Lost trace data"
  void add_trace_error(std::string_view line);
  /// Takes any "PERF_RECORD_..." text, and counts those of --show-lost-events.
  void add_side_band(std::string_view record);

  /// `samples` is how many the text holds.
  void report(const std::string& input, Cost samples, Metadata& metadata,
              Diagnostics& diagnostics) const;

 private:
  uint64_t trace_errors_ = 0;
  /// The first few.
  std::set<std::string> causes_;
  Cost lost_samples_ = 0;
};

/// Sends a text's samples down the stream, from the processes that its side-band lines describe.
class TextSession {
 public:
  TextSession(const ReadContext& context, const std::string& input);

  /// Numbers the lines that add() takes.
  PrintedStacks& lines() { return printed_; }
  const PrintedStacks& lines() const { return printed_; }

  TextLosses& losses() { return losses_; }

  /// Takes any comment line, and heeds those of perf script --header.
  void read_comment(std::string_view line);
  void apply_side_band(const HeaderLine& line);
  bool has_mappings() const { return last_mapped_pid_.has_value(); }

  /// Takes the next sample's thread, event and period. False if the selection leaves it out.
  bool begin(const HeaderLine& header);
  void add(std::span<const PrintedFrame> frames, std::span<const PrintedBranch> branches,
           Cost repeats);

  /// Adds what the branches counted, and says what was lost.
  void finish(const std::string& input);

 private:
  /// What a sample's header says.
  struct Heading {
    LabelsId labels;
    std::optional<uint64_t> time;
    std::string event_name;
    /// Null until a sample of this event is added.
    std::optional<SampledEvent> event;
    std::optional<Cost> period;
  };
  /// A sample that waits for its user stack.
  struct Deferred {
    Heading heading;
    std::vector<PrintedFrame> frames;
    std::vector<PrintedBranch> branches;
  };

  LabelsId labels_of(const HeaderLine& header);
  SampledEvent event_of(const Heading& heading);
  void complete_deferred(uint64_t cookie, std::span<const PrintedFrame> user_frames);
  void send(Heading& heading, std::span<const PrintedFrame> frames,
            std::span<const PrintedBranch> branches, Cost repeats);
  int32_t process_of(const Labels& labels, std::span<const PrintedFrame> frames,
                     std::span<const PrintedBranch> branches);

  const ReadContext& context_;
  Profile& profile_;
  Tasks tasks_;
  Locator locator_;
  PrintedStacks printed_;
  std::unique_ptr<SampleSink> stream_;
  BranchCounter branch_counter_;
  TextLosses losses_;
  Provenance provenance_;
  /// Without the lines of --show-task-events, an exec cannot be seen.
  bool has_task_events_ = false;
  Cost samples_ = 0;
  absl::flat_hash_map<std::string, SampledEvent> events_;
  /// By thread and cookie.
  std::map<std::pair<std::optional<int32_t>, uint64_t>, std::vector<Deferred>> deferred_;

  // For samples that name no process.
  std::optional<int32_t> last_mapped_pid_;
  RangeMap<RuntimeAddress, int32_t> last_mappers_;
  bool has_several_processes_ = false;
  uint64_t guessed_process_ = 0;

  // The sample begun. Labels and event mostly stay as they are.
  Labels labels_;
  Heading heading_;
  std::optional<uint64_t> deferred_cookie_;
  std::vector<Branch> branches_;
  std::vector<LocationId> locations_;
};

}  // namespace inlinegrind
