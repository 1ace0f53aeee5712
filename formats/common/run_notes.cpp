#include "formats/common/run_notes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::string_view kRunsOpening = "Runs: ";
constexpr std::string_view kRunsEnding = ", told apart by the label run";
constexpr std::string_view kOneRunOpening = "Run ";

}  // namespace

void check_run_count(size_t runs) {
  if (runs > kMaxRuns) throw Error("one file may hold at most {} runs", kMaxRuns);
}

void add_run_notes(Metadata& metadata) {
  if (metadata.runs.empty()) return;
  check_run_count(metadata.runs.size());
  metadata.comments.push_back(
      fmt::format("{}{}{}", kRunsOpening, metadata.runs.size(), kRunsEnding));
  const bool has_losses = std::ranges::any_of(metadata.runs, &RunOutcome::lost_samples);
  size_t number = 0;
  for (RunOutcome outcome : metadata.runs) {
    ++number;
    if (!has_losses) outcome.all_samples = 0;
    Metadata of_run;
    outcome.add_to(of_run);
    for (const std::string& comment : of_run.comments)
      metadata.comments.push_back(fmt::format("{}{}: {}", kOneRunOpening, number, comment));
  }
}

std::optional<NotedRuns> take_run_notes(Metadata& metadata) {
  const auto counts_runs = [](std::string_view comment) {
    return comment.starts_with(kRunsOpening) && comment.ends_with(kRunsEnding);
  };
  if (std::erase_if(metadata.comments, counts_runs) == 0) return std::nullopt;
  RunOutcome::take_from(metadata);  // It is the sum of those below.
  NotedRuns runs;
  std::erase_if(metadata.comments, [&](std::string_view comment) {
    if (!consume_prefix(comment, kOneRunOpening)) return false;
    const std::optional<int64_t> number = parse_number<int64_t>(take_until(comment, ':'));
    if (!number) return false;
    Metadata of_run;
    of_run.add_comment(trim(comment));
    runs[*number].include(RunOutcome::take_from(of_run));
    return of_run.comments.empty();
  });
  return runs;
}

}  // namespace inlinegrind
