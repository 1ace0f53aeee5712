#include "model/run_outcome.h"

#include <fmt/format.h>

#include "base/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::string_view kLostTopic = "Lost samples: ";
constexpr std::string_view kFailureTopic = "Failed: the program ";

}  // namespace

double RunOutcome::lost_share() const {
  const auto lost = static_cast<double>(lost_samples);
  return lost / std::max(static_cast<double>(all_samples), lost + 1);
}

void RunOutcome::include(const RunOutcome& other) {
  add_checked(lost_samples, other.lost_samples);
  add_checked(all_samples, other.all_samples);
  // Taking the least of several keeps the result independent of the inputs' order.
  if (failure.empty() || (!other.failure.empty() && other.failure < failure))
    failure = other.failure;
}

RunOutcome RunOutcome::take_from(Metadata& metadata) {
  RunOutcome outcome;
  std::erase_if(metadata.comments, [&](std::string_view comment) {
    if (consume_prefix(comment, kFailureTopic)) {
      outcome.include({.failure = std::string(comment)});
      return true;
    }
    if (!consume_prefix(comment, kLostTopic)) return false;
    const std::optional<Cost> lost = parse_number<Cost>(take_word(comment));
    take_word(comment);
    const std::optional<Cost> all = parse_number<Cost>(take_word(comment));
    if (!lost || !all || *lost < 0 || *all < *lost) return false;
    outcome.include({*lost, *all});
    return true;
  });
  return outcome;
}

void RunOutcome::add_to(Metadata& metadata) const {
  RunOutcome sum = take_from(metadata);
  sum.include(*this);
  if (sum.all_samples > 0)
    metadata.add_comment(fmt::format("{}{} of {}", kLostTopic, sum.lost_samples, sum.all_samples));
  if (!sum.failure.empty()) metadata.add_comment(fmt::format("{}{}", kFailureTopic, sum.failure));
}

}  // namespace inlinegrind
