// The report has a title, any tables of threads and waits, the top functions by self and by
// inclusive cost, and then either the callers of each top function or one tree from the roots.
#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/report/heap_opening.h"
#include "formats/report/report.h"
#include "formats/report/screen.h"
#include "views/compare/noise.h"
#include "views/function_totals.h"
#include "views/line_costs.h"
#include "views/trees/cost_tree.h"
#include "views/waits.h"

namespace inlinegrind {
namespace {

void write_change(const WriteContext& context, const Figures& figures, Screen& screen) {
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  screen.heading(context.noise->summary());
  screen.heading(fmt::format("{} before, {} after; shares are of the first; {} is within noise",
                             figures.amount(profile.total(measure.before)),
                             figures.amount(profile.total(measure.after)), Figures::kNoiseMark));
}

/// Such as "12.5% of the recording". Empty if the filters took nothing from this event.
std::string share_left(const Profile& profile, EventId event, std::string_view whole) {
  if (!event || profile.filtered_out(event) == 0) return {};
  Cost all = profile.total(event);
  add_checked(all, profile.filtered_out(event));
  return fmt::format("{} of the {}", percent(profile.total(event), all), whole);
}

void write_share_left(const Profile& profile, const Measure& measure, Screen& screen) {
  const std::string after = share_left(profile, measure.after, "recording");
  const std::string before = share_left(profile, measure.before, "base");
  if (after.empty() && before.empty()) return;
  screen.heading(fmt::format("The filters leave {}{}{}; shares are of what is left", after,
                             after.empty() || before.empty() ? "" : " and ", before));
}

/// The report's first lines: the total, and what has to be known to read the figures.
void write_title(const WriteContext& context, const Figures& figures, Screen& screen) {
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  if (measure.before) {
    write_change(context, figures, screen);
  } else {
    const Cost total = profile.total(measure.after);
    const EventId count = profile.events().sample_count_of(measure.after);
    screen.heading(
        fmt::format("{}: {}{}", profile.events()[measure.after].name, figures.amount(total),
                    count && count != measure.after
                        ? fmt::format(" in {} samples", with_commas(profile.total(count)))
                        : ""));
    if (figures.whole() != std::abs(total)) {
      screen.heading(fmt::format("Shares are of {}, {}", figures.amount(figures.whole()),
                                 figures.are_changes()
                                     ? "the total of the profile's own base"
                                     : "the sum of the costs without their signs"));
    }
  }
  if (!measure.before && profile.metadata.averaged_runs > 1)
    screen.heading(fmt::format("Costs are the mean of {} runs", profile.metadata.averaged_runs));
  write_share_left(profile, measure, screen);
  if (profile.metadata.has(KnownComment::kStacksEstimated))
    screen.heading(text_of(KnownComment::kStacksEstimated));
}

using Column = Figures::Column;

constexpr size_t kMostGroupRows = 25;
constexpr size_t kBarCells = 20;

struct Noun {
  std::string_view one;
  std::string_view many;
};

/// In the order of Grouping.
constexpr std::array<Noun, 5> kNouns = {{{"thread", "threads"},
                                         {"process", "processes"},
                                         {"program", "programs"},
                                         {"module", "modules"},
                                         {"input", "inputs"}}};

Noun noun_of(Grouping grouping) { return kNouns[static_cast<size_t>(grouping)]; }

/// One character for each span of time. A blank stands for no cost, and '#' for the cost `most`.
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

/// The report's tables by thread, process, program, module and input.
class GroupTables {
 public:
  /// `labels` has a name for each function. Spreads under `least` are left out, and so are such
  /// groups after the first 25.
  GroupTables(const WriteContext& context, const Figures& figures,
              const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen)
      : profile_(context.profile),
        measure_(context.measure()),
        figures_(figures),
        labels_(labels),
        least_(std::max<Cost>(least, 1)),
        screen_(screen) {}

  void write(Grouping grouping) {
    // The two sides of a comparison have code in common, but not threads, processes or inputs.
    const bool is_code = grouping == Grouping::kModule || grouping == Grouping::kProgram;
    if (measure_.before && !is_code)
      throw Error("--by {} cannot be compared with a base", noun_of(grouping).one);
    const std::vector<Group> groups = groups_of(profile_, measure_, grouping);
    write_groups(grouping, groups);
    if (is_code || groups.size() < 2) return;
    const std::string across =
        fmt::format("across {} {}, the most uneven first", groups.size(), noun_of(grouping).many);
    write_spreads("Self cost " + across, self_spreads(profile_, measure_, groups), groups);
    // Threads start in different functions, and those would fill this table.
    if (grouping != Grouping::kThread) {
      write_spreads("Inclusive cost " + across, inclusive_spreads(profile_, measure_, groups),
                    groups);
    }
  }

  /// For several inputs, or else several threads, says how uneven they are.
  void write_summary() {
    if (measure_.before) return;
    const bool has_inputs = profile_.inputs().size() > 1 && profile_.metadata.averaged_runs == 1;
    const Grouping grouping = has_inputs ? Grouping::kInput : Grouping::kThread;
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
    // Equal totals can hide uneven work, as when MPI ranks spin at a barrier. A function that some
    // group never runs is a different job, not an imbalance.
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

 private:
  void write_groups(Grouping grouping, std::span<const Group> groups) {
    const auto is_shown = [&](const Group& group) { return std::abs(group.cost) >= least_; };
    const size_t count = std::min(
        groups.size(), std::max<size_t>(kMostGroupRows, std::ranges::count_if(groups, is_shown)));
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
      screen_.row(
          figures_.cell(group.cost) + ' ' + (most == 0 ? "" : bar_of(activity[index], most)),
          figures_.tone(group.cost), "", group.name, hottest ? "  " + labels_[hottest] : "");
    }
    Cost rest = 0;
    for (const Group& group : groups.subspan(count)) rest += group.cost;
    if (count < groups.size()) {
      screen_.row(figures_.cell(rest) + ' ', Screen::Tone::kPlain, "", "",
                  fmt::format("and {} more", groups.size() - count));
    }
  }

  void write_spreads(std::string_view title, std::span<const Spread> spreads,
                     std::span<const Group> groups) {
    screen_.blank_line();
    screen_.heading(title);
    screen_.heading(figures_.title("least", Column::kMinor) +
                    figures_.title("mean", Column::kMinor) + figures_.title("most") +
                    " function, and who has the most");
    size_t rows = 0;
    for (const Spread& spread : spreads) {
      // The limit applies to one group's part of the total, or a thousand inputs would leave no
      // row.
      if (spread.greatest < least_ / static_cast<Cost>(groups.size())) continue;
      if (least_ > 1 && ++rows > kMostGroupRows) break;
      screen_.row(figures_.cell(spread.least, Column::kMinor) +
                      figures_.cell(spread.mean, Column::kMinor) + figures_.cell(spread.greatest) +
                      ' ',
                  Screen::Tone::kPlain, "", labels_[spread.function],
                  "  " + groups[spread.greatest_in].name);
    }
  }

  const Profile& profile_;
  Measure measure_;
  const Figures& figures_;
  const IdVector<FunctionId, std::string>& labels_;
  Cost least_;
  Screen& screen_;
};

std::string threads_at(const Profile& profile, const WaitSite& site) {
  if (!site.thread) return "";
  return fmt::format("{}{}: ", profile.strings[site.thread],
                     site.thread_count > 1 ? fmt::format(" ({} threads)", site.thread_count) : "");
}

/// Says who waited most and where, if the measured event has any waits. `labels` has a name for
/// each function. Rows under `least` are left out.
void write_wait_table(const WriteContext& context, const Figures& figures,
                      const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen) {
  constexpr size_t kMostRows = 10;
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  if (measure.before) return;
  std::vector<WaitSite> sites = wait_sites(profile, measure.after, context.own_directories);
  std::erase_if(sites, [&](const WaitSite& site) { return site.cost < least; });
  if (sites.empty()) return;
  sites.resize(std::min(sites.size(), kMostRows));

  screen.blank_line();
  screen.heading("Who waited most");
  screen.heading(figures.title("waited") + " thread, and the line that it waited at");
  for (const WaitSite& site : sites) {
    const Frame& call = site.call;
    std::string remark = fmt::format("  {}", profile.name_of(site.reason));
    if (call.line != 0)
      remark += fmt::format(" at {}:{}", base_name(profile.strings[call.file]), call.line);
    screen.row(figures.cell(site.cost) + ' ', figures.tone(site.cost), "",
               threads_at(profile, site) + (call.function ? labels[call.function] : "(no stack)"),
               remark);
  }
  screen.row("", Screen::Tone::kPlain, "", "",
             "Leave out idle threads with --ignore FUNCTION, or choose with --only-comm NAME");
}

constexpr size_t kMostFunctions = 25;
constexpr size_t kMostCallerRows = 80;

struct ReportOptions {
  bool top_down = false;
  double limit_percent = 1;
  std::vector<Grouping> groupings;
};

class Report {
 public:
  Report(const WriteContext& context, const ReportOptions& options, Output& output)
      : context_(context),
        profile_(context.profile),
        options_(options),
        screen_(output),
        measure_(context.measure()),
        figures_(profile_, measure_, screen_),
        samples_(measure_.samples_with_cost(profile_)),
        totals_(function_totals(profile_, measure_, samples_)),
        labels_(function_labels(profile_, totals_, context.style)) {}

  void write() {
    const auto least =
        static_cast<Cost>(options_.limit_percent * static_cast<double>(figures_.whole()) / 100);
    GroupTables groups(context_, figures_, labels_, least, screen_);
    write_heap_opening(context_, options_.limit_percent, screen_);
    write_title(context_, figures_, screen_);
    if (options_.groupings.empty()) groups.write_summary();
    for (const Grouping grouping : options_.groupings) groups.write(grouping);
    write_wait_table(context_, figures_, labels_, least, screen_);
    write_functions();
  }

 private:
  void write_functions() {
    const auto has_row = [&](const FunctionCosts& costs) {
      return is_shown(costs.self) || is_shown(costs.inclusive);
    };
    if (measure_.before && !options_.top_down && std::ranges::none_of(totals_, has_row)) {
      screen_.blank_line();
      return screen_.heading(
          options_.limit_percent > 0
              ? fmt::format("No function changed by {}% or more", options_.limit_percent)
              : "No function changed");
    }
    const std::vector<FunctionId> by_self = write_table(&FunctionCosts::self, "self");
    write_table(&FunctionCosts::inclusive, "inclusive");
    if (options_.top_down) return write_top_down();

    const auto ending_in = samples_by_leaf(profile_, samples_);
    screen_.blank_line();
    screen_.heading("Callers of the top functions, by self cost");
    std::vector<CostTree> trees;
    trees.reserve(by_self.size());
    for (const FunctionId function : by_self)
      trees.push_back(shown_part_of(caller_tree(profile_, measure_, ending_in[function])));
    if (is_brief()) shorten_caller_trees(trees, kMostCallerRows);
    for (size_t index = 0; index < trees.size(); ++index)
      write_callers(trees[index], ending_in[by_self[index]]);
  }

  /// The cost by which a row was chosen, which also decides its colour.
  struct Subject {
    Cost cost;
    bool is_noise = false;
  };

  /// A user who lowers --limit asks for every row above it.
  bool is_brief() const { return options_.limit_percent >= 1; }

  bool is_shown(Cost cost) const {
    return cost != 0 && 100 * std::abs(static_cast<double>(cost)) >=
                            options_.limit_percent * static_cast<double>(figures_.whole());
  }

  Subject self_of(FunctionId function, Cost before, Cost cost) const {
    return {cost,
            context_.noise != nullptr && context_.noise->explains_self(function, before, cost)};
  }
  Subject inclusive_of(FunctionId function, Cost before, Cost cost) const {
    return {cost, context_.noise != nullptr &&
                      context_.noise->explains_inclusive(function, before, cost)};
  }
  std::string cell(Subject subject, bool is_main = true) const {
    return figures_.cell(subject.cost, is_main ? Column::kMain : Column::kMinor, subject.is_noise);
  }

  std::string position_text(StringId file, uint32_t line) const {
    return fmt::format("{}{}", base_name(profile_.strings[file]),
                       line != 0 ? fmt::format(":{}", line) : "");
  }

  void row(const std::string& cells, Subject subject, std::string_view indent,
           const TreeFrame& frame, const CostTree::Totals& node = {},
           std::string_view relation = "") {
    std::string remark = frame.inlined ? " (inlined)" : "";
    if (frame.restored) remark += " (restored)";
    if (node.skips_recursion) remark += " (recursive)";
    if (frame.file != kEmptyString) {
      remark += fmt::format("  {}{}", relation, position_text(frame.file, frame.line));
    } else if (const Function& function = profile_.functions[frame.function];
               function.module != kUnknownModule && !function.is_unresolved()) {
      remark += fmt::format("  {}", base_name(profile_.modules()[function.module].path));
    }
    if (node.has_pruned_children) remark += " <- ...";
    screen_.row(cells + ' ', figures_.tone(subject.cost, subject.is_noise), indent,
                labels_[frame.function], remark);
  }

  std::vector<FunctionId> write_table(Cost FunctionCosts::* order, std::string_view title) {
    std::vector<FunctionId> top;
    for (const FunctionId function : totals_.ids()) {
      if (is_shown(totals_[function].*order)) top.push_back(function);
    }
    std::ranges::sort(top, {}, [&](FunctionId id) {
      return std::tuple(-std::abs(totals_[id].*order), profile_.name_of(id), id);
    });
    if (is_brief()) top.resize(std::min(top.size(), kMostFunctions));

    const bool by_self = order == &FunctionCosts::self;
    screen_.blank_line();
    screen_.heading(fmt::format(
        "{} by {} cost", figures_.are_changes() ? "Largest changes" : "Top functions", title));
    screen_.heading(figures_.title("self", by_self ? Column::kMain : Column::kMinor) +
                    figures_.title("incl.", by_self ? Column::kMinor : Column::kMain) +
                    " function");
    for (const FunctionId id : top) {
      const Function& function = profile_.functions[id];
      const FunctionCosts& costs = totals_[id];
      const Subject self = self_of(id, costs.self_before, costs.self);
      const Subject inclusive = inclusive_of(id, costs.inclusive_before, costs.inclusive);
      row(cell(self, by_self) + cell(inclusive, !by_self), by_self ? self : inclusive, "",
          {id, function.file, function.line, !costs.has_own_frame, !costs.was_recorded});
    }
    return top;
  }

  void write_top_down() {
    screen_.blank_line();
    screen_.heading("Calls from the roots, each with the line that makes it");
    screen_.heading(figures_.title("incl.") + figures_.title("self", Column::kMinor) + " function");
    const CostTree tree = shown_part_of(top_down_tree(profile_, measure_, samples_));
    visit_below(
        tree, FrameTree::kRoot,
        [&](const TreeFrame& frame, const CostTree::Totals& node, const std::string& indent) {
          const Subject inclusive =
              inclusive_of(frame.function, node.inclusive_before, node.inclusive);
          row(cell(inclusive) + cell(self_of(frame.function, node.self_before, node.self), false),
              inclusive, indent, frame, node, "from ");
        });
  }

  void write_callers(const CostTree& tree, std::span<const SampleId> samples) {
    /// A line stands beside its function's cost only if it has nearly all of it.
    constexpr double kNearlyAll = 0.95;
    TreeFrame leaf = tree.frame_of(CostTree::kCallee);
    const CostTree::Totals& totals = tree.totals[CostTree::kCallee];
    const FunctionId function = leaf.function;
    const std::vector<LeafLine> lines = leaf_lines(profile_, measure_.after, samples);
    const bool has_one_line =
        !lines.empty() &&
        std::abs(static_cast<double>(lines[0].cost)) >=
            kNearlyAll * std::abs(static_cast<double>(totals.inclusive_before + totals.inclusive));
    leaf.file = profile_.functions[function].file;
    if (has_one_line || (leaf.file == kEmptyString && !lines.empty())) leaf.file = lines[0].file;
    if (has_one_line) leaf.line = lines[0].line;

    const auto write_node = [&](const TreeFrame& frame, const CostTree::Totals& node,
                                const std::string& indent) {
      const Subject subject = self_of(function, node.inclusive_before, node.inclusive);
      row(cell(subject), subject, indent, frame, node);
    };
    screen_.blank_line();
    write_node(leaf, totals, "");
    if (!has_one_line && !measure_.before) write_lines(lines);
    visit_below(tree, CostTree::kCallee,
                [&](const TreeFrame& frame, const CostTree::Totals& node,
                    const std::string& indent) { write_node(frame, node, indent + " <- "); });
  }

  void write_lines(std::span<const LeafLine> lines) {
    constexpr size_t kMostLines = 5;
    for (const auto& [file, line, cost] : lines.first(std::min(lines.size(), kMostLines))) {
      if (line != 0 && is_shown(cost)) {
        screen_.row(figures_.cell(cost) + ' ', Screen::Tone::kPlain, "", "",
                    " at " + position_text(file, line));
      }
    }
  }

  CostTree shown_part_of(CostTree tree) const {
    keep_largest(tree, [&](Cost cost) { return is_shown(cost); });
    return tree;
  }

  template <class Visit>
  static void visit_below(const CostTree& tree, TreeNodeId top, Visit visit) {
    constexpr uint32_t kDeepestIndent = 200;
    const IdVector<TreeNodeId, uint32_t> depths = depths_in(tree);
    for (TreeNodeId node = top; (node = FrameTree::after(node)) < tree.nodes[top].end;) {
      const uint32_t indent = std::min(depths[node] - depths[top] - 1, kDeepestIndent);
      visit(tree.frame_of(node), tree.totals[node], std::string(indent, ' '));
    }
  }

  const WriteContext& context_;
  const Profile& profile_;
  const ReportOptions& options_;
  Screen screen_;
  Measure measure_;
  Figures figures_;
  std::vector<SampleId> samples_;
  FunctionTotals totals_;
  IdVector<FunctionId, std::string> labels_;
};

}  // namespace

Writer configure_report(const OptionValues& options) {
  const ReportOptions chosen{options.has(option::kTopDown), options.get(option::kLimit).value_or(1),
                             options.get_all(option::kBy)};
  return {[chosen](const WriteContext& context, Output& output) {
            Report(context, chosen, output).write();
          },
          {.time = chosen.groupings.empty() ? TimeDetail::kNone : TimeDetail::kBuckets,
           .inputs = true}};
}

}  // namespace inlinegrind
