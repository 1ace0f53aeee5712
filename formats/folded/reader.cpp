// Reads lines such as "main;work;leaf 12": a stack from the root down, and its weight.
#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/fractions.h"
#include "formats/folded/folded.h"
#include "model/sample_batch.h"

namespace inlinegrind {
namespace {

struct FoldedLine {
  std::string_view stack;
  /// Rounded down.
  Cost weight;
  double fraction;
};

/// As flamegraph.pl reads it: the stack may be empty, and the weight may have decimals.
std::optional<FoldedLine> parse_folded_line(std::string_view line) {
  line = trim_right(line);
  const size_t blank = line.find_last_of(" \t");
  if (blank == std::string_view::npos) return std::nullopt;
  std::string_view decimals = line.substr(blank + 1);
  const std::string_view whole = take_until(decimals, '.');
  std::optional<Cost> weight = parse_number<Cost>(whole);
  if (!weight || !std::ranges::all_of(decimals, is_digit)) return std::nullopt;
  constexpr double kBase = 10;
  double fraction = 0;
  for (auto digit = decimals.rbegin(); digit != decimals.rend(); ++digit)
    fraction = (fraction + (*digit - '0')) / kBase;
  if (whole.starts_with('-') && fraction != 0) {
    add_checked(*weight, -1);
    fraction = 1 - fraction;
  }
  return FoldedLine{trim_right(line.substr(0, blank)), *weight, fraction};
}

/// Whether the stack, too, ends in a count.
bool has_two_counts(const FoldedLine& line) {
  const size_t blank = line.stack.find_last_of(" \t");
  return blank != std::string_view::npos && parse_number<Cost>(line.stack.substr(blank + 1));
}

/// A single frame that is indented or has columns is more likely a row of some table.
bool is_table_row(const FoldedLine& line) {
  return !contains(line.stack, ";") &&
         (line.stack.starts_with(' ') || contains(line.stack, "  ") || contains(line.stack, "\t"));
}

bool is_skipped(std::string_view line) {
  return trim(line).empty() || line.starts_with("# ") ||
         (line.starts_with('#') && !parse_folded_line(line));
}

/// Turns stacks of names into locations. Lines are mostly sorted, so the frames that a stack shares
/// with the one before are not looked up again.
class FoldedStacks {
 public:
  explicit FoldedStacks(Profile& profile) : profile_(profile) {}

  /// Valid until the next call.
  std::span<const LocationId> leaf_first(std::string_view stack) {
    const auto same_bytes =
        static_cast<size_t>(std::ranges::mismatch(stack, last_).in1 - stack.begin());
    while (!frames_.empty() && frames_.back().end >= same_bytes) frames_.pop_back();
    last_ = stack;
    size_t at = frames_.empty() ? 0 : frames_.back().end + 1;
    names_.clear();
    for (std::string_view rest = stack.substr(at); !rest.empty();) {
      by_name_.prefetch(names_.emplace_back(take_until(rest, ';')));
      check_stack_depth(frames_.size() + names_.size());
    }
    for (const std::string_view name : names_) {
      frames_.push_back({location_of(name), at + name.size()});
      at += name.size() + 1;
    }
    locations_.resize(frames_.size());
    std::ranges::transform(frames_, locations_.rbegin(), &FoldedFrame::location);
    return locations_;
  }

 private:
  struct FoldedFrame {
    LocationId location;
    /// Where its name ends in the stack's text.
    size_t end = 0;
  };

  LocationId location_of(std::string_view name) {
    if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
    const LocationId location = profile_.named_location(name.empty() ? "[unknown]" : name);
    return by_name_[profile_.strings[profile_.strings.intern(name)]] = location;
  }

  Profile& profile_;
  absl::flat_hash_map<std::string_view, LocationId, ValueHash> by_name_;
  /// The stack before, and its frames from the root down.
  std::string last_;
  std::vector<FoldedFrame> frames_;
  std::vector<std::string_view> names_;
  std::vector<LocationId> locations_;
};

}  // namespace

bool is_folded(std::string_view head) {
  // Most lines must fit. The last may be cut off where the head ends.
  constexpr size_t kLinesJudged = 100;
  size_t fitting = 0;
  size_t others = 0;
  bool has_stacks = false;
  const bool ends_in_newline = head.ends_with('\n');
  while (!head.empty() && fitting + others < kLinesJudged) {
    const std::string_view line = take_line(head);
    if (is_skipped(line) || (head.empty() && !ends_in_newline && fitting > 0)) continue;
    const std::optional<FoldedLine> parsed = parse_folded_line(line);
    const bool fits = parsed && !is_table_row(*parsed) && !contains(line, {"\0", 1});
    ++(fits ? fitting : others);
    has_stacks = has_stacks || (fits && contains(line, ";"));
  }
  // Many lines of any text end in a number, so without a ';' it takes a clear majority.
  return fitting > 0 && fitting >= (has_stacks ? 1 : 3) * others;
}

void read_folded(Input& input, const ReadContext& context) {
  Profile& profile = context.profile;
  context.builder.refuse_selection();
  const EventId event = context.builder.add_event({.name = "samples", .unit = "count"});
  const LabelsId labels = profile.labels.intern({});
  PositionWarnings warnings(context.diagnostics, input.name(), "line");
  SampleBatch samples(context.builder, {event});
  FoldedStacks stacks(profile);
  bool all_have_two_counts = true;
  bool has_lines = false;
  Fractions fractions;
  double whole_parts = 0;

  for_each_line(input, [&](std::string_view line, uint64_t number, bool) {
    if (is_skipped(line)) return;
    const std::optional<FoldedLine> parsed = parse_folded_line(line);
    if (!parsed) {
      return warnings.add(
          number, fmt::format("{} does not end in a number, and is skipped", excerpt(line)));
    }
    has_lines = true;
    all_have_two_counts = all_have_two_counts && has_two_counts(*parsed);
    samples.add(stacks.leaf_first(parsed->stack), labels, {&parsed->weight, 1});
    if (parsed->fraction != 0) fractions.add(samples.flush(), parsed->fraction);
    whole_parts += std::abs(static_cast<double>(parsed->weight));
  });
  samples.flush();
  fractions.round(profile, event, whole_parts, input.name(), context.diagnostics,
                  "scale them first with awk '{ $NF *= 1000 } 1'");
  warnings.finish();
  // A name may end in a blank and a number, but not every last name of a file.
  if (has_lines && all_have_two_counts) {
    throw Error(
        "every line has two counts, as in a comparison; keep the second with sed -E 's/ [0-9]+( "
        "[0-9]+)$/\\1/'");
  }
}

}  // namespace inlinegrind
