#include "formats/report/group_tables.h"

#include <algorithm>
#include <array>

#include "base/text/wording.h"

namespace inlinegrind {
namespace {

using Column = Figures::Column;

constexpr size_t kMostRows = 25;
constexpr size_t kBarCells = 20;

struct Noun {
  std::string_view one;
  std::string_view many;
};

/// In the order of Grouping.
constexpr std::array<Noun, 4> kNouns = {
    {{"thread", "threads"}, {"process", "processes"}, {"module", "modules"}, {"input", "inputs"}}};

Noun noun_of(Grouping grouping) { return kNouns[static_cast<size_t>(grouping)]; }

/// A blank is no cost at all, and the last mark is `most`.
std::string bar_of(std::span<const Cost> activity, Cost most) {
  constexpr std::string_view kMarks = " .:=+*#";
  constexpr double kLevels = kMarks.size() - 1;
  std::string bar;
  for (const Cost cost : activity) {
    const double level =
        std::round(kLevels * static_cast<double>(cost) / static_cast<double>(most));
    bar += kMarks[cost > 0 ? std::max<size_t>(1, static_cast<size_t>(level)) : 0];
  }
  return fmt::format("|{}| ", bar);
}

}  // namespace

GroupTables::GroupTables(const WriteContext& context, const Figures& figures,
                         const IdVector<FunctionId, std::string>& labels, Cost least,
                         Screen& screen)
    : profile_(context.profile),
      measure_(context.measure()),
      figures_(figures),
      labels_(labels),
      least_(std::max<Cost>(least, 1)),
      screen_(screen) {}

void GroupTables::write(Grouping grouping) {
  // Of a comparison, only modules are on both sides.
  const bool is_module = grouping == Grouping::kModule;
  if (measure_.before && !is_module)
    throw Error("--by {} cannot be compared with a base", noun_of(grouping).one);
  const std::vector<Group> groups = groups_of(profile_, measure_, grouping);
  write_groups(grouping, groups);
  if (is_module || groups.size() < 2) return;
  const std::string across =
      fmt::format("across {} {}, the most uneven first", groups.size(), noun_of(grouping).many);
  write_spreads("Self cost " + across, self_spreads(profile_, measure_, groups), groups);
  // Threads start in different functions, and those would fill this table.
  if (grouping != Grouping::kThread) {
    write_spreads("Inclusive cost " + across, inclusive_spreads(profile_, measure_, groups),
                  groups);
  }
}

void GroupTables::write_groups(Grouping grouping, std::span<const Group> groups) {
  const auto is_shown = [&](const Group& group) { return std::abs(group.cost) >= least_; };
  const size_t count =
      std::min(groups.size(), std::max<size_t>(kMostRows, std::ranges::count_if(groups, is_shown)));
  const auto activity =
      activity_of(profile_, measure_.after, groups.first(count), measure_.before ? 0 : kBarCells);
  Cost most = 0;
  for (const std::vector<Cost>& row : activity) {
    for (const Cost cost : row) most = std::max(most, cost);
  }

  screen_.blank_line();
  screen_.heading(
      fmt::format("{} by {}", measure_.before ? "Change" : "Cost", noun_of(grouping).one));
  const std::string bar_title =
      most == 0 ? "" : fmt::format("{:{}}", " over time", activity[0].size() + 3);
  screen_.heading(fmt::format("{} {}{}, and its hottest function", figures_.title("cost"),
                              bar_title, noun_of(grouping).one));
  for (size_t index = 0; index < count; ++index) {
    const Group& group = groups[index];
    const FunctionId hottest = hottest_in(profile_, measure_, group);
    screen_.row(figures_.cell(group.cost) + ' ' + (most == 0 ? "" : bar_of(activity[index], most)),
                figures_.tone(group.cost), "", group.name, hottest ? "  " + labels_[hottest] : "");
  }
  Cost rest = 0;
  for (const Group& group : groups.subspan(count)) rest += group.cost;
  if (count < groups.size()) {
    screen_.row(figures_.cell(rest) + ' ', Screen::Tone::kPlain, "", "",
                fmt::format("and {} more", groups.size() - count));
  }
}

void GroupTables::write_spreads(std::string_view title, std::span<const Spread> spreads,
                                std::span<const Group> groups) {
  screen_.blank_line();
  screen_.heading(title);
  screen_.heading(figures_.title("least", Column::kMinor) + figures_.title("mean", Column::kMinor) +
                  figures_.title("most") + " function, and who has the most");
  size_t rows = 0;
  for (const Spread& spread : spreads) {
    // The limit is a share of what one of them costs, or a thousand inputs would leave no row.
    if (spread.greatest < least_ / static_cast<Cost>(groups.size())) continue;
    if (least_ > 1 && ++rows > kMostRows) break;
    screen_.row(
        figures_.cell(spread.least, Column::kMinor) + figures_.cell(spread.mean, Column::kMinor) +
            figures_.cell(spread.greatest) + ' ',
        Screen::Tone::kPlain, "", labels_[spread.function], "  " + groups[spread.greatest_in].name);
  }
}

void GroupTables::write_summary() {
  if (measure_.before) return;
  const Grouping grouping = profile_.inputs().size() > 1 ? Grouping::kInput : Grouping::kThread;
  const std::vector<Group> groups = groups_of(profile_, measure_, grouping);
  if (groups.size() < 2) return;
  const auto share = [&](Cost cost) { return percent(cost, figures_.whole()); };
  const Noun noun = noun_of(grouping);
  screen_.blank_line();
  screen_.row(
      "", Screen::Tone::kPlain, "",
      fmt::format("{} {} have from {} to {} of the cost; --by {} lists them", groups.size(),
                  noun.many, share(groups.back().cost), share(groups.front().cost), noun.one),
      "");
  // Equal totals can hide uneven work, as when ranks spin at a barrier. What one alone does is
  // another job, and no imbalance.
  const std::vector<Spread> spreads = self_spreads(profile_, measure_, groups);
  const auto worst = std::ranges::find_if(spreads, [&](const Spread& spread) {
    return spread.least > 0 && !is_mark_kind(profile_.functions[spread.function].kind);
  });
  if (worst == spreads.end() || worst->excess() < least_) return;
  screen_.row("Most uneven: ", Screen::Tone::kPlain, "", labels_[worst->function],
              fmt::format(", {:.1f} times the mean in {}",
                          static_cast<double>(worst->greatest) / static_cast<double>(worst->mean),
                          groups[worst->greatest_in].name));
}

}  // namespace inlinegrind
