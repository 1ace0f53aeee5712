#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/cost_table.h"
#include "model/event_list.h"

namespace inlinegrind {

/// The comments that inlinegrind writes into its outputs, and acts on when it reads them back.
enum class KnownComment : uint8_t {
  kOther,
  kInliningResolved,
  /// Inlined functions were put into a call graph, with estimated call counts.
  kInliningEstimated,
  kInliningUnresolved,
  kStacksEstimated,
  /// The file was written with --no-binaries.
  kBinariesUnread,
};

std::string_view text_of(KnownComment known);
KnownComment known_comment_in(std::string_view comment);

struct Metadata;

/// Lost samples and a failure of the program, either of which makes a run look cheaper than it is.
/// They are stored in the profile's comments, so that a later comparison knows of them too.
struct RunOutcome {
  /// How many samples the recorder lost, and how many there were with those that it kept.
  Cost lost_samples = 0;
  Cost all_samples = 0;
  /// How the program failed, as in "ended with status 1". Empty if it did not, or if that is
  /// unknown.
  std::string failure;

  /// From 0 to just under 1.
  double lost_share() const;
  /// Adds the outcome of another run that is merged with this one.
  void include(const RunOutcome& other);

  /// Removes the comments that record an outcome, and returns that outcome.
  static RunOutcome take_from(Metadata& metadata);
  /// Stores this outcome in the comments, added to any that they already record.
  void add_to(Metadata& metadata) const;
};

/// What describes a profile as a whole.
struct Metadata {
  std::string command;
  std::string pid;
  /// "Topic: text" lines, which callgrind calls descriptions and pprof comments.
  std::vector<std::string> comments;
  /// Callgrind's derived events: "name = formula : description".
  std::vector<std::string> formulas;
  std::string default_event;
  /// How many samples of this run had a cut-off stack that was completed from a fuller stack.
  uint64_t joined_stacks = 0;
  /// When the oldest current input was written, in nanoseconds since the epoch, or 0.
  int64_t written = 0;
  /// One for each run that Labels::run tells apart. Empty if there is only one, or their mean.
  std::vector<RunOutcome> runs;
  /// How many runs the current side's costs are the mean of.
  size_t averaged_runs = 1;

  // pprof's fields.
  Event period_type;
  int64_t period = 0;
  int64_t time_nanos = 0;
  int64_t duration_nanos = 0;
  std::string drop_frames;
  std::string keep_frames;
  std::string doc_url;

  void add_comment(std::string_view comment);
  void add(KnownComment known) { add_comment(text_of(known)); }
  void remove(KnownComment known) { std::erase(comments, text_of(known)); }
  bool has(KnownComment known) const;
};

}  // namespace inlinegrind
