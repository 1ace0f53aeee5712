#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/wording.h"
#include "formats/report/cost_trees.h"
#include "formats/report/report.h"
#include "formats/report/screen.h"
#include "model/names.h"
#include "passes/stack_walk.h"

namespace inlinegrind {
namespace {

constexpr size_t kMostFunctions = 25;

class Report {
 public:
  Report(const WriteContext& context, Output& output)
      : profile_(context.profile),
        options_(context.options),
        screen_(output),
        event_(context.shown_event()),
        baseline_(profile_.baseline_of(event_)) {
    for (const SampleId sample : profile_.samples().ids()) {
      weights_.push(profile_.cost(sample, event_));
      if (baseline_) add_checked(weights_[sample], -profile_.cost(sample, baseline_));
      if (weights_[sample] != 0) samples_.push_back(sample);
    }
    total_ =
        std::abs(profile_.total(baseline_ && profile_.total(baseline_) != 0 ? baseline_ : event_));
  }

  void write() {
    write_title();
    FunctionTotals totals{profile_, weights_};
    walk_stacks(profile_, samples_, totals);
    const std::vector<FunctionId> by_self = write_table(totals.costs, &FunctionCosts::self, "self");
    write_table(totals.costs, &FunctionCosts::inclusive, "inclusive");
    if (options_.top_down) return write_top_down();
    IdVector<FunctionId, std::vector<SampleId>> ending_in(profile_.functions.size());
    for (const SampleId sample : samples_) {
      if (const StackId stack = profile_.samples()[sample].stack)
        ending_in[profile_.innermost_function(profile_.stacks[stack].location)].push_back(sample);
    }
    screen_.blank_line();
    screen_.heading("Callers of the top functions, by self cost");
    for (const FunctionId function : by_self) write_callers(ending_in[function]);
  }

 private:
  bool is_shown(Cost cost) const {
    return cost != 0 && 100 * std::abs(static_cast<double>(cost)) >=
                            options_.limit_percent * static_cast<double>(total_);
  }

  std::string figure(Cost cost) const {
    const double share =
        total_ == 0 ? 0 : 100 * static_cast<double>(cost) / static_cast<double>(total_);
    return baseline_ ? fmt::format("{:+7.2f}% ", share) : fmt::format("{:7.2f}% ", share);
  }

  void row(std::string figures, Cost cost, std::string_view indent, const FrameTree::Node& node,
           std::string_view relation = "") {
    std::string remark = node.inlined ? " (inlined)" : "";
    if (node.file != kEmptyString) {
      remark += fmt::format("  {}{}", relation, base_name(profile_.strings[node.file]));
      if (node.line != 0) remark += fmt::format(":{}", node.line);
    } else if (const Function& function = profile_.functions[node.function];
               function.module != kUnknownModule && !function.unresolved) {
      remark += fmt::format("  {}", base_name(profile_.modules()[function.module].path));
    }
    Screen::Tone tone =
        cost > total_ / 10 || (baseline_ && cost > 0) ? Screen::Tone::kHot : Screen::Tone::kPlain;
    if (cost < 0) tone = Screen::Tone::kGood;
    screen_.row(figures += ' ', tone, indent,
                without_signature(readable_name(profile_.name_of(node.function))), remark);
  }

  void write_title() {
    const Event& event = profile_.events()[event_];
    const std::string unit = event.unit.empty() || event.unit == "count" ? "" : " " + event.unit;
    if (baseline_) {
      screen_.heading(fmt::format("{}: {}{} before, {} after", event.name,
                                  with_commas(profile_.total(baseline_)), unit,
                                  with_commas(profile_.total(event_))));
    } else {
      const EventId count = profile_.sample_count_of(event_);
      screen_.heading(
          fmt::format("{}: {}{}{}", event.name, with_commas(profile_.total(event_)), unit,
                      count && count != event_
                          ? fmt::format(" in {} samples", with_commas(profile_.total(count)))
                          : ""));
    }
    for (const std::string& comment : profile_.metadata.comments) {
      if (comment.starts_with("Stacks:")) screen_.heading(comment);
    }
  }

  std::vector<FunctionId> write_table(const IdVector<FunctionId, FunctionCosts>& costs,
                                      Cost FunctionCosts::*order, std::string_view title) {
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
        fmt::format("{} by {} cost", baseline_ ? "Largest changes" : "Top functions", title));
    screen_.heading("    self    incl.  function");
    for (const FunctionId id : top) {
      const Function& function = profile_.functions[id];
      row(figure(costs[id].self) + figure(costs[id].inclusive), costs[id].*order, "",
          {id, function.file, function.line, !costs[id].has_own_frame});
    }
    return top;
  }

  void write_callers(const std::vector<SampleId>& samples) {
    std::map<std::pair<StringId, uint32_t>, Cost> lines;
    FrameTree tree(profile_);
    for (const SampleId sample : samples) {
      uint32_t node = 0;
      for (StackId stack = profile_.samples()[sample].stack; stack;
           stack = profile_.stacks[stack].caller) {
        for (FrameId at = profile_.locations[profile_.stacks[stack].location].frame; at;
             at = profile_.frames[at].inlined_into) {
          const Frame& frame = profile_.frames[at];
          node = tree.child(node, frame.function, node == 0 ? FrameId() : at,
                            node != 0 && frame.inlined_into);
          if (node != 1) continue;
          lines[{frame.file, frame.line}] += std::abs(weights_[sample]);
          if (frame.inlined_into) tree.nodes[1].inlined = true;
        }
      }
      tree.nodes[node].self += weights_[sample];
    }
    // The function itself stands with its hottest line.
    const auto hottest = std::max_element(
        lines.begin(), lines.end(),
        [](const auto& left, const auto& right) { return left.second < right.second; });
    std::tie(tree.nodes[1].file, tree.nodes[1].line) = hottest->first;
    screen_.blank_line();
    write_tree(tree, false);
  }

  void write_top_down() {
    FrameTree tree(profile_);
    TopDownCollector collector{profile_, weights_, tree};
    walk_stacks(profile_, samples_, collector);
    screen_.blank_line();
    screen_.heading("Calls from the roots, each with the line that makes it");
    screen_.heading("   incl.     self  function");
    write_tree(tree, true);
  }

  void write_tree(FrameTree& tree, bool top_down) {
    constexpr size_t kDeepestIndent = 200;
    std::vector<FrameTree::Node>& nodes = tree.nodes;
    for (size_t index = nodes.size(); index-- > 0;) {  // Children come after their parents.
      FrameTree::Node& node = nodes[index];
      node.inclusive = node.self;
      for (const uint32_t child : node.children) node.inclusive += nodes[child].inclusive;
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
      const FrameTree::Node& node = nodes[index];
      const std::string indent =
          std::string(std::min(depth, kDeepestIndent), ' ') + (top_down || depth == 0 ? "" : "<- ");
      row(figure(node.inclusive) + (top_down ? figure(node.self) : ""), node.inclusive, indent,
          node, top_down ? "from " : "");
      for (const uint32_t child : node.children) pending.emplace_back(child, depth + 1);
    }
  }

  const Profile& profile_;
  const WriteOptions& options_;
  Screen screen_;
  EventId event_;
  EventId baseline_;
  IdVector<SampleId, Cost> weights_;
  std::vector<SampleId> samples_;
  Cost total_ = 0;
};

}  // namespace

void write_report(const WriteContext& context, Output& output) { Report(context, output).write(); }

}  // namespace inlinegrind
