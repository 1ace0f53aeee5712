#include "base/line_reader.h"
#include "base/text.h"
#include "base/wording.h"
#include "formats/folded/folded.h"
#include "model/stack_builder.h"

namespace inlinegrind {
namespace {

struct FoldedLine {
  std::string_view stack;
  Cost weight;
};

std::optional<FoldedLine> parse_folded_line(std::string_view line) {
  line = trim_right(line);
  const size_t blank = line.find_last_of(" \t");
  if (blank == std::string_view::npos) return std::nullopt;
  const auto weight = parse_number<Cost>(line.substr(blank + 1));
  return weight ? std::optional<FoldedLine>({trim_right(line.substr(0, blank)), *weight})
                : std::nullopt;
}

bool is_skipped(std::string_view line) {
  return trim(line).empty() || line.starts_with("# ") ||
         (line.starts_with('#') && !parse_folded_line(line));
}

}  // namespace

bool is_folded(std::string_view head) {
  // Most lines must fit. The last may be cut off where the head ends.
  constexpr size_t kLinesJudged = 100;
  size_t fitting = 0;
  size_t others = 0;
  const bool ends_in_newline = head.ends_with('\n');
  while (!head.empty() && fitting + others < kLinesJudged) {
    const std::string_view line = take_line(head);
    if (is_skipped(line) || (head.empty() && !ends_in_newline && fitting > 0)) continue;
    ++(parse_folded_line(line) && !contains(line, {"\0", 1}) ? fitting : others);
  }
  return fitting > 0 && fitting >= others;
}

void read_folded(Input& input, const ReadContext& context) {
  Profile& profile = context.profile;
  context.selection.accepts({});
  const EventId event =
      profile.add_event({.name = "samples", .unit = "count", .side = context.side});
  const LabelsId labels = profile.labels.intern({});
  PlaceWarnings warnings(context.diagnostics, input.name(), "line");
  StackBuilder stacks(profile);
  absl::flat_hash_map<std::string_view, LocationId> by_name;
  std::vector<LocationId> frames;
  bool all_have_two_counts = true;
  bool has_lines = false;

  for_each_line(input, [&](std::string_view line, uint64_t number, bool) {
    if (is_skipped(line)) return;
    const std::optional<FoldedLine> parsed = parse_folded_line(line);
    if (!parsed) {
      return warnings.add(
          number, fmt::format("{} does not end in a whole number, and is skipped", excerpt(line)));
    }
    has_lines = true;
    all_have_two_counts = all_have_two_counts && parse_folded_line(parsed->stack);
    frames.clear();
    for (std::string_view rest = parsed->stack; !rest.empty();) {
      const std::string_view name = take_until(rest, ';');
      auto known = by_name.find(name);
      if (known == by_name.end()) {
        known = by_name
                    .emplace(profile.strings[profile.strings.intern(name)],
                             profile.named_location(name.empty() ? "[unknown]" : name))
                    .first;
      }
      frames.push_back(known->second);
      check_stack_depth(frames.size());
    }
    std::reverse(frames.begin(), frames.end());
    profile.add_cost(profile.add_sample({stacks.intern(frames), labels}), event, parsed->weight);
  });
  warnings.finish();
  // A name may end in a blank and a number, but not every last name of a file.
  if (has_lines && all_have_two_counts) {
    throw Error(
        "every line has two counts, as in a comparison; keep the second with sed -E 's/ [0-9]+( "
        "[0-9]+)$/\\1/'");
  }
}

}  // namespace inlinegrind
