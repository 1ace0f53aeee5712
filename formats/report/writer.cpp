#include <algorithm>

#include "base/text.h"
#include "base/wording.h"
#include "formats/report/report.h"
#include "formats/report/screen.h"
#include "model/names.h"
#include "views/frame_tree.h"
#include "views/function_totals.h"

namespace inlinegrind {
namespace {

constexpr size_t kMostFunctions = 25;

/// A row above one part in so many of the total is coloured.
constexpr Cost kHotShare = 10;

struct ReportOptions {
  bool top_down = false;
  double limit_percent = 1;
};

class Report {
 public:
  Report(const WriteContext& context, const ReportOptions& options, Output& output)
      : profile_(context.profile),
        options_(options),
        screen_(output),
        measure_(context.measure()),
        samples_(measure_.samples_in(profile_)),
        total_(measure_.whole(profile_)) {}

  void write() {
    write_title();
    const FunctionTotals totals = function_totals(profile_, measure_, samples_);
    const std::vector<FunctionId> by_self = write_table(totals, &FunctionCosts::self, "self");
    write_table(totals, &FunctionCosts::inclusive, "inclusive");
    if (options_.top_down) return write_top_down();

    const auto ending_in = samples_by_leaf(profile_, samples_);
    screen_.blank_line();
    screen_.heading("Callers of the top functions, by self cost");
    for (const FunctionId function : by_self) {
      screen_.blank_line();
      write_tree(caller_tree(profile_, measure_, ending_in[function]), false);
    }
  }

 private:
  bool is_shown(Cost cost) const {
    return cost != 0 && 100 * std::abs(static_cast<double>(cost)) >=
                            options_.limit_percent * static_cast<double>(total_);
  }

  std::string figure(Cost cost) const {
    const double share =
        total_ == 0 ? 0 : 100 * static_cast<double>(cost) / static_cast<double>(total_);
    return measure_.before ? fmt::format("{:+7.2f}% ", share) : fmt::format("{:7.2f}% ", share);
  }

  void row(std::string figures, Cost cost, std::string_view indent, const FrameNode& node,
           std::string_view relation = "") {
    std::string remark = node.inlined ? " (inlined)" : "";
    if (node.file != kEmptyString) {
      remark += fmt::format("  {}{}", relation, base_name(profile_.strings[node.file]));
      if (node.line != 0) remark += fmt::format(":{}", node.line);
    } else if (const Function& function = profile_.functions[node.function];
               function.module != kUnknownModule && !function.is_unresolved()) {
      remark += fmt::format("  {}", base_name(profile_.modules()[function.module].path));
    }
    Screen::Tone tone = cost > total_ / kHotShare || (measure_.before && cost > 0)
                            ? Screen::Tone::kHot
                            : Screen::Tone::kPlain;
    if (cost < 0) tone = Screen::Tone::kGood;
    screen_.row(figures += ' ', tone, indent,
                without_signature(readable_name(profile_.name_of(node.function))), remark);
  }

  void write_title() {
    const Event& event = profile_.events()[measure_.after];
    const std::string unit = event.unit.empty() || event.unit == "count" ? "" : " " + event.unit;
    if (measure_.before) {
      screen_.heading(fmt::format("{}: {}{} before, {} after", event.name,
                                  with_commas(profile_.total(measure_.before)), unit,
                                  with_commas(profile_.total(measure_.after))));
    } else {
      const EventId count = profile_.events().sample_count_of(measure_.after);
      screen_.heading(
          fmt::format("{}: {}{}{}", event.name, with_commas(profile_.total(measure_.after)), unit,
                      count && count != measure_.after
                          ? fmt::format(" in {} samples", with_commas(profile_.total(count)))
                          : ""));
    }
    if (profile_.metadata.has(Remark::kStacksEstimated))
      screen_.heading(text_of(Remark::kStacksEstimated));
  }

  std::vector<FunctionId> write_table(const FunctionTotals& costs, Cost FunctionCosts::*order,
                                      std::string_view title) {
    std::vector<FunctionId> top;
    for (const FunctionId function : costs.ids()) {
      if (is_shown(costs[function].*order)) top.push_back(function);
    }
    const auto rank = [&](FunctionId id) {
      return std::tuple(-std::abs(costs[id].*order), profile_.name_of(id), id);
    };
    std::sort(top.begin(), top.end(),
              [&](FunctionId left, FunctionId right) { return rank(left) < rank(right); });
    if (options_.limit_percent >= 1) top.resize(std::min(top.size(), kMostFunctions));
    screen_.blank_line();
    screen_.heading(
        fmt::format("{} by {} cost", measure_.before ? "Largest changes" : "Top functions", title));
    screen_.heading("    self    incl.  function");
    for (const FunctionId id : top) {
      const Function& function = profile_.functions[id];
      row(figure(costs[id].self) + figure(costs[id].inclusive), costs[id].*order, "",
          {id, function.file, function.line, !costs[id].has_own_frame});
    }
    return top;
  }

  void write_top_down() {
    screen_.blank_line();
    screen_.heading("Calls from the roots, each with the line that makes it");
    screen_.heading("   incl.     self  function");
    write_tree(top_down_tree(profile_, measure_, samples_), true);
  }

  void write_tree(FrameTree nodes, bool top_down) {
    constexpr size_t kDeepestIndent = 200;
    for (size_t index = nodes.size(); index-- > 0;) {  // Children come after their parents.
      FrameNode& node = nodes[index];
      // Changes below a node may cancel out in it.
      std::erase_if(node.children, [&](uint32_t child) {
        return !is_shown(nodes[child].inclusive) && nodes[child].children.empty();
      });
      std::stable_sort(node.children.begin(), node.children.end(),
                       [&](uint32_t left, uint32_t right) {
                         return std::abs(nodes[left].inclusive) < std::abs(nodes[right].inclusive);
                       });
    }
    std::vector<std::pair<uint32_t, size_t>> pending;
    for (const uint32_t root : nodes[0].children) pending.emplace_back(root, 0);
    while (!pending.empty()) {
      const auto [index, depth] = pending.back();
      pending.pop_back();
      const FrameNode& node = nodes[index];
      const std::string indent =
          std::string(std::min(depth, kDeepestIndent), ' ') + (top_down || depth == 0 ? "" : "<- ");
      row(figure(node.inclusive) + (top_down ? figure(node.self) : ""), node.inclusive, indent,
          node, top_down ? "from " : "");
      for (const uint32_t child : node.children) pending.emplace_back(child, depth + 1);
    }
  }

  const Profile& profile_;
  const ReportOptions& options_;
  Screen screen_;
  Measure measure_;
  std::vector<SampleId> samples_;
  Cost total_;
};

}  // namespace

Writer configure_report(const OptionValues& options) {
  const ReportOptions chosen{options.has("top-down"), options.percentage("limit", 1)};
  return {[chosen](const WriteContext& context, Output& output) {
    Report(context, chosen, output).write();
  }};
}

}  // namespace inlinegrind
