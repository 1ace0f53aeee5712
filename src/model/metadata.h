#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "model/cost_table.h"
#include "model/event_list.h"

namespace inlinegrind {

/// The comments that inlinegrind writes and acts on. Files carry them as text.
enum class KnownComment : uint8_t {
  kOther,
  kInliningResolved,
  /// Inlined functions were put into a call graph, with estimated call counts.
  kInliningEstimated,
  kInliningUnresolved,
  kStacksEstimated,
  /// Under --no-binaries.
  kBinariesUnread,
};

std::string_view text_of(KnownComment remark);
KnownComment known_comment_in(std::string_view comment);

/// What describes a profile as a whole.
struct Metadata {
  std::string command;
  std::string pid;
  /// "Topic: text" lines, which callgrind calls descriptions and pprof comments.
  std::vector<std::string> comments;
  /// Callgrind's derived events: "name = formula : description".
  std::vector<std::string> formulas;
  std::string default_event;
  /// How many samples of this run had a cut-off stack that gained callers from a fuller one.
  uint64_t joined_stacks = 0;
  /// Nanoseconds since the epoch at which the oldest input was written, or 0. No baseline counts.
  int64_t written = 0;

  // pprof's fields.
  Event period_type;
  int64_t period = 0;
  int64_t time_nanos = 0;
  int64_t duration_nanos = 0;
  std::string drop_frames;
  std::string keep_frames;
  std::string doc_url;

  void add_comment(std::string_view comment);
  void add(KnownComment remark) { add_comment(text_of(remark)); }
  void remove(KnownComment remark) { std::erase(comments, text_of(remark)); }
  bool has(KnownComment remark) const;
};

/// What makes a run's costs smaller than the program's true ones. It travels in a profile's
/// comments, so that a comparison knows it of a stored run too.
struct RunOutcome {
  /// The samples that the recorder lost, and those together with the ones that it kept.
  Cost lost_samples = 0;
  Cost all_samples = 0;
  /// How the program failed, as in "ended with status 1". Empty if it did not, or if that is
  /// unknown.
  std::string failure;

  /// From 0 to just under 1.
  double lost_share() const;
  /// Makes this the outcome of both runs merged.
  void include(const RunOutcome& other);

  /// Removes the comments that tell of an outcome, and returns what they said.
  static RunOutcome take_from(Metadata& metadata);
  /// Adds this to whatever outcome the comments already tell of.
  void add_to(Metadata& metadata) const;
};

}  // namespace inlinegrind
