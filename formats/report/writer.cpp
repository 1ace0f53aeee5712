#include <algorithm>
#include <string>
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/format.h"
#include "formats/report/group_tables.h"
#include "formats/report/report.h"
#include "formats/report/screen.h"
#include "views/compare/noise.h"
#include "views/frame_tree.h"
#include "views/function_totals.h"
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
  write_share_left(profile, measure, screen);
  if (profile.metadata.has(KnownComment::kStacksEstimated))
    screen.heading(text_of(KnownComment::kStacksEstimated));
}

std::string threads_at(const Profile& profile, const WaitSite& place) {
  if (!place.thread) return "";
  return fmt::format(
      "{}{}: ", profile.strings[place.thread],
      place.thread_count > 1 ? fmt::format(" ({} threads)", place.thread_count) : "");
}

/// Says who waited most and where, if the measured event has any waits. `labels` has a name for
/// each function. Rows under `least` are left out.
void write_wait_table(const WriteContext& context, const Figures& figures,
                      const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen) {
  constexpr size_t kMostRows = 10;
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  if (measure.before) return;
  std::vector<WaitSite> places = wait_sites(profile, measure.after, context.own_directories);
  std::erase_if(places, [&](const WaitSite& place) { return place.cost < least; });
  if (places.empty()) return;
  places.resize(std::min(places.size(), kMostRows));

  screen.blank_line();
  screen.heading("Who waited most");
  screen.heading(figures.title("waited") + " thread, and the line that it waited at");
  for (const WaitSite& place : places) {
    const Frame& call = place.call;
    std::string remark = fmt::format("  {}", profile.name_of(place.reason));
    if (call.line != 0)
      remark += fmt::format(" at {}:{}", base_name(profile.strings[call.file]), call.line);
    screen.row(figures.cell(place.cost) + ' ', figures.tone(place.cost), "",
               threads_at(profile, place) + (call.function ? labels[call.function] : "(no stack)"),
               remark);
  }
  screen.row("", Screen::Tone::kPlain, "", "",
             "Leave out idle threads with --ignore FUNCTION, or choose with --only-comm NAME");
}

constexpr size_t kMostFunctions = 25;
constexpr size_t kMostCallerRows = 80;

using Column = Figures::Column;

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
    std::vector<FrameTree> trees;
    trees.reserve(by_self.size());
    for (const FunctionId function : by_self)
      trees.push_back(pruned(caller_tree(profile_, measure_, ending_in[function])));
    if (is_brief()) shorten_caller_trees(trees, kMostCallerRows);
    for (FrameTree& tree : trees) write_callers(tree, ending_in[tree[1].function]);
  }

  /// The cost that a row is there for.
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

  std::string place_of(StringId file, uint32_t line) const {
    return fmt::format("{}{}", base_name(profile_.strings[file]),
                       line != 0 ? fmt::format(":{}", line) : "");
  }

  void row(const std::string& cells, Subject subject, std::string_view indent,
           const FrameNode& node, std::string_view relation = "") {
    std::string remark = node.inlined ? " (inlined)" : "";
    if (node.restored) remark += " (restored)";
    if (node.skips_recursion) remark += " (recursive)";
    if (node.file != kEmptyString) {
      remark += fmt::format("  {}{}", relation, place_of(node.file, node.line));
    } else if (const Function& function = profile_.functions[node.function];
               function.module != kUnknownModule && !function.is_unresolved()) {
      remark += fmt::format("  {}", base_name(profile_.modules()[function.module].path));
    }
    if (node.has_hidden_children) remark += " <- ...";
    screen_.row(cells + ' ', figures_.tone(subject.cost, subject.is_noise), indent,
                labels_[node.function], remark);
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
    const FrameTree tree = pruned(top_down_tree(profile_, measure_, samples_));
    visit_below(tree, 0, [&](const FrameNode& node, const std::string& indent) {
      const Subject inclusive = inclusive_of(node.function, node.inclusive_before, node.inclusive);
      row(cell(inclusive) + cell(self_of(node.function, node.self_before, node.self), false),
          inclusive, indent, node, "from ");
    });
  }

  void write_callers(FrameTree& tree, std::span<const SampleId> samples) {
    /// A line stands beside its function's cost only if it has nearly all of it.
    constexpr double kNearlyAll = 0.95;
    FrameNode& leaf = tree[1];
    const FunctionId function = leaf.function;
    const std::vector<LeafLine> lines = leaf_lines(profile_, measure_.after, samples);
    const bool has_one_line =
        !lines.empty() &&
        std::abs(static_cast<double>(lines[0].cost)) >=
            kNearlyAll * std::abs(static_cast<double>(leaf.inclusive_before + leaf.inclusive));
    leaf.file = profile_.functions[function].file;
    if (has_one_line || (leaf.file == kEmptyString && !lines.empty())) leaf.file = lines[0].file;
    if (has_one_line) leaf.line = lines[0].line;

    const auto write_node = [&](const FrameNode& node, const std::string& indent) {
      const Subject subject = self_of(function, node.inclusive_before, node.inclusive);
      row(cell(subject), subject, indent, node);
    };
    screen_.blank_line();
    write_node(leaf, "");
    if (!has_one_line && !measure_.before) write_lines(lines);
    visit_below(tree, 1, [&](const FrameNode& node, const std::string& indent) {
      write_node(node, indent + " <- ");
    });
  }

  void write_lines(std::span<const LeafLine> lines) {
    constexpr size_t kMostLines = 5;
    for (const auto& [file, line, cost] : lines.first(std::min(lines.size(), kMostLines))) {
      if (line != 0 && is_shown(cost)) {
        screen_.row(figures_.cell(cost) + ' ', Screen::Tone::kPlain, "", "",
                    " at " + place_of(file, line));
      }
    }
  }

  /// Leaves out what is too small, and puts each node's children in rising order.
  FrameTree pruned(FrameTree nodes) const {
    for (size_t index = nodes.size(); index-- > 0;) {  // Children come after their parents.
      FrameNode& node = nodes[index];
      // Changes below a node may cancel out in it.
      std::erase_if(node.children, [&](uint32_t child) {
        return !is_shown(nodes[child].inclusive) && nodes[child].children.empty();
      });
      std::ranges::stable_sort(node.children, {},
                               [&](uint32_t child) { return std::abs(nodes[child].inclusive); });
    }
    return nodes;
  }

  template <class Visit>
  static void visit_below(const FrameTree& nodes, uint32_t root, Visit visit) {
    constexpr size_t kDeepestIndent = 200;
    std::vector<std::pair<uint32_t, size_t>> pending;
    for (const uint32_t child : nodes[root].children) pending.emplace_back(child, 0);
    while (!pending.empty()) {
      const auto [index, depth] = pending.back();
      pending.pop_back();
      visit(nodes[index], std::string(std::min(depth, kDeepestIndent), ' '));
      for (const uint32_t child : nodes[index].children) pending.emplace_back(child, depth + 1);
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
