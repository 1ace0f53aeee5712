#include "model/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::array<std::pair<KnownComment, std::string_view>, 5> kKnownComments = {{
    {KnownComment::kInliningResolved, "Inlining: resolved where the binaries were at hand"},
    {KnownComment::kInliningEstimated,
     "Inlining: resolved; call counts of inlined functions are estimates"},
    {KnownComment::kInliningUnresolved, "Inlining: left unresolved"},
    {KnownComment::kBinariesUnread, "Inlining: only what the input names; no binary was read"},
    {KnownComment::kStacksEstimated,
     "Stacks: estimates, from the edges of a call graph; self costs are exact"},
}};

// Stored files hold these words, so they may never change.
constexpr std::string_view kLostTopic = "Lost samples: ";
constexpr std::string_view kFailureTopic = "Failed: the program ";

}  // namespace

std::string_view text_of(KnownComment known) {
  for (const auto& [listed, text] : kKnownComments) {
    if (listed == known) return text;
  }
  return {};
}

KnownComment known_comment_in(std::string_view comment) {
  for (const auto& [known, text] : kKnownComments) {
    if (text == comment) return known;
  }
  return KnownComment::kOther;
}

void Metadata::add_comment(std::string_view comment) {
  if (std::find(comments.begin(), comments.end(), comment) == comments.end())
    comments.emplace_back(comment);
}

bool Metadata::has(KnownComment known) const {
  return std::find(comments.begin(), comments.end(), text_of(known)) != comments.end();
}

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
