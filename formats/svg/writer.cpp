// The frame tree keeps calls from different lines apart, and a flame graph does not. So a box is a
// set of the tree's nodes, and its callees are their children grouped by function. Callees are
// worked out only for boxes that are wide enough to draw.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/text/wording.h"
#include "formats/svg/svg.h"
#include "model/units.h"
#include "views/compare/noise.h"
#include "views/function_totals.h"
#include "views/profiled_command.h"
#include "views/trees/frame_tree.h"

namespace inlinegrind {
namespace {

/// The sums behind a box of a flame graph.
struct BoxCosts {
  Cost after = 0;
  Cost before = 0;
  /// What the box's width stands for. It adds both sides' absolute costs, so that a function that
  /// vanished still shows.
  double weight = 0;

  BoxCosts& operator+=(const BoxCosts& other) {
    after += other.after;
    before += other.before;
    weight += other.weight;
    return *this;
  }
};

/// All frames of one function under one box.
struct FlameBox {
  /// Null for the root.
  FunctionId function;
  uint32_t depth = 0;
  /// The weight to its left.
  double start = 0;
  BoxCosts costs;
  /// The parts of its weight in which it was inlined, and restored.
  double inlined = 0;
  double restored = 0;

  bool is_mostly(double part) const { return 2 * part > costs.weight; }
};

struct FlameLayout {
  /// The root first. The widest of a box's callees is leftmost.
  std::vector<FlameBox> boxes;
  /// The stacks were too deep to draw, so each function is drawn once on each.
  bool merges_recursion = false;
  /// They were still too deep, and the rows below some depth are left out.
  bool is_cut = false;
};

struct MergedNodes {
  FlameBox box;
  std::vector<TreeNodeId> nodes;
};

std::vector<MergedNodes> callees_of(const MergedNodes& caller, const SampleTree& tree,
                                    const IdVector<TreeNodeId, BoxCosts>& sums) {
  std::map<FunctionId, MergedNodes> by_function;
  for (const TreeNodeId node : caller.nodes) {
    tree.for_each_child(node, [&](TreeNodeId child) {
      const TreeFrame& frame = tree.frame_of(child);
      auto& [box, nodes] = by_function[frame.function];
      box.function = frame.function;
      box.depth = caller.box.depth + 1;
      box.costs += sums[child];
      if (frame.inlined) box.inlined += sums[child].weight;
      if (frame.restored) box.restored += sums[child].weight;
      nodes.push_back(child);
    });
  }
  std::vector<MergedNodes> callees;
  callees.reserve(by_function.size());
  for (auto& [function, group] : by_function) callees.push_back(std::move(group));
  std::ranges::stable_sort(callees, std::greater(),
                           [](const MergedNodes& group) { return group.box.costs.weight; });
  return callees;
}

/// A box of this share is about half a pixel wide.
constexpr double kLeastBoxShare = 0.0005;
/// These keep the file under a megabyte, and the picture within a few screens.
constexpr size_t kMostBoxes = 3000;
constexpr uint32_t kMostRows = 150;

FlameLayout lay_out(const Profile& profile, const Measure& measure, const SampleTree& tree) {
  const auto sums = subtree_sums(tree, [&](SampleId sample) {
    const Cost after = profile.cost(sample, measure.after);
    const Cost before = measure.before ? profile.cost(sample, measure.before) : 0;
    return BoxCosts{after, before,
                    std::abs(static_cast<double>(after)) + std::abs(static_cast<double>(before))};
  });
  const double least_weight = kLeastBoxShare * sums[FrameTree::kRoot].weight;

  // The widest box that is not yet drawn comes next, and of equal ones the nearest to the root.
  const auto rank = [](const MergedNodes& group) {
    return std::tuple(group.box.costs.weight, ~group.box.depth, -group.box.start);
  };
  FlameLayout layout;
  std::vector<MergedNodes> heap = {{{.costs = sums[FrameTree::kRoot]}, {FrameTree::kRoot}}};
  while (!heap.empty() && layout.boxes.size() < kMostBoxes) {
    std::ranges::pop_heap(heap, {}, rank);
    const MergedNodes caller = std::move(heap.back());
    heap.pop_back();
    if (caller.box.depth == kMostRows) {
      layout.is_cut = true;
      continue;
    }
    layout.boxes.push_back(caller.box);
    double start = caller.box.start;
    for (MergedNodes& callee : callees_of(caller, tree, sums)) {
      if (callee.box.costs.weight <= least_weight) break;
      callee.box.start = std::exchange(start, start + callee.box.costs.weight);
      heap.push_back(std::move(callee));
      std::ranges::push_heap(heap, {}, rank);
    }
  }
  return layout;
}

/// The widest boxes that a picture has room for.
FlameLayout lay_out_flames(const Profile& profile, const Measure& measure) {
  SampleTree tree = sample_tree(profile);
  FlameLayout layout = lay_out(profile, measure, tree);
  if (layout.is_cut && merge_recursion(tree)) {
    layout = lay_out(profile, measure, tree);
    layout.merges_recursion = true;
  }
  return layout;
}

// The shapes and colours match those of the web page's light theme.
constexpr double kPictureWidth = 1200;
constexpr double kRowHeight = 18;
/// The width of one letter in the picture's fixed-width font.
constexpr double kLetterWidth = 6.65;

/// How a box is drawn. Each mark changes its outline or texture, so none depends on seeing colour.
struct Look {
  uint32_t colour = 0;
  Family family = Family::kProgram;
  bool inlined = false;
  bool restored = false;
};

constexpr double kBoxHeight = kRowHeight - 1;
/// From the top of a row to the baseline of its text.
constexpr double kBaseline = 12.5;

constexpr std::string_view kSvgOpening = R"svg(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" version="1.1" width="{0}" height="{1}" viewBox="0 0 {0} {1}"
 font-family="DejaVu Sans Mono, Menlo, monospace" font-size="11" fill="#1d2430">
<title>{2}</title>
<defs>
<pattern id="dots" width="4" height="4" patternUnits="userSpaceOnUse">
<circle cx="2" cy="2" r="0.8" opacity="0.25"/></pattern>
<pattern id="stripes" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="2" height="6" opacity="0.17"/></pattern>
</defs>
<rect width="{0}" height="{1}" fill="#ffffff"/>
)svg";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '&' || c == '<' || c == '>') {
      result += c == '&' ? "&amp;" : (c == '<' ? "&lt;" : "&gt;");
    } else {
      result += c;
    }
  }
  return result;
}

constexpr double kPadding = 4;

/// Empty if too little would be left to read.
std::string fitted(std::string_view text, double width) {
  constexpr size_t kLeastLetters = 3;
  const auto room = static_cast<size_t>(std::max(width, 0.0) / kLetterWidth);
  if (room < kLeastLetters) return "";
  // fmt cuts between characters.
  const std::string whole = printable(text);
  const bool fits = fmt::format("{:.{}}", whole, room).size() == whole.size();
  return escaped(fits ? whole : fmt::format("{:.{}}\u2026", whole, room - 1));
}

uint32_t blend(uint32_t from, uint32_t to, double share) {
  uint32_t colour = 0;
  for (const uint32_t shift : {0U, 8U, 16U}) {
    const double level = std::lerp(from >> shift & 0xff, to >> shift & 0xff, share);
    colour |= static_cast<uint32_t>(std::lround(level)) << shift;
  }
  return colour;
}

/// `shade` is any number; neighbours that differ in it are easier to tell apart.
uint32_t family_colour(Family family, size_t shade = 0) {
  constexpr size_t kShades = 5;
  // For each Family, the two ends of its range of colours.
  constexpr std::array<std::pair<uint32_t, uint32_t>, 6> kRanges = {{{0xfba666, 0xfbcf6f},
                                                                     {0xa9c8e2, 0xc2dde6},
                                                                     {0xfba666, 0xfbcf6f},
                                                                     {0xcdb9ec, 0xddc8ee},
                                                                     {0xa9dcc3, 0xa9dcc3},
                                                                     {0xd8dbe0, 0xd8dbe0}}};
  const auto [from, to] = kRanges.at(static_cast<size_t>(family));
  return blend(from, to, static_cast<double>(shade % kShades) / (kShades - 1));
}

/// Grey for no change, and fully red or blue from a doubling or a halving on.
uint32_t change_colour(Cost before, Cost after) {
  constexpr uint32_t kSame = 0xe2e4e8;
  constexpr uint32_t kMore = 0xf7867a;
  constexpr uint32_t kLess = 0x72b1f2;
  if (before == after) return kSame;
  const auto then = static_cast<double>(before);
  const auto now = static_cast<double>(after);
  const double change = std::abs(now - then) / std::max(std::abs(now), std::abs(then));
  return blend(kSame, after > before ? kMore : kLess, std::min(2 * change, 1.0));
}

/// Opens the document, and closes it in finish().
class Drawing {
 public:
  Drawing(Output& output, double height, std::string_view title) : output_(output) {
    output_.print(kSvgOpening, kPictureWidth, height, escaped(title));
  }

  /// How many letters of a label a box of this width shows.
  static size_t letters_in(double width) {
    return static_cast<size_t>(std::max(width - 2 * kPadding, 0.0) / kLetterWidth);
  }

  /// The label is cut to fit. Without a tooltip the box is only a sample, as in a legend.
  void box(double x, double y, double width, const Look& look, std::string_view label = {},
           std::span<const std::string> tooltip = {}) {
    output_.write("<g>");
    if (!tooltip.empty()) {
      output_.write("<title>");
      for (const std::string& line : tooltip)
        output_.print("{}{}", &line == tooltip.data() ? "" : "\n", escaped(line));
      output_.write("</title>");
    }
    const double gap = std::min(1.0, width / 4);
    const std::string shape =
        fmt::format(R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" rx="{}")", x, y,
                    width - gap, kBoxHeight, look.inlined ? kBoxHeight / 2 : 1);
    output_.print(
        R"({} fill="#{:06x}"{}/>)", shape, look.colour,
        look.restored && width > kPadding ? R"( stroke="#1d2430" stroke-dasharray="3 2")" : "");
    if (look.family == Family::kKernel || look.family == Family::kWaiting) {
      output_.print(R"-({} fill="url(#{})"/>)-", shape,
                    look.family == Family::kKernel ? "dots" : "stripes");
    }
    if (const std::string text = fitted(label, width - 2 * kPadding); !text.empty()) {
      output_.print(R"(<text x="{:.2f}" y="{}"{}>{}</text>)", x + kPadding, y + kBaseline,
                    look.inlined ? R"( font-style="italic")" : "", text);
    }
    output_.write("</g>\n");
  }

  void heading(double x, double y, std::string_view text) {
    constexpr double kScale = 14.0 / 11;
    output_.print(R"(<text x="{}" y="{}" font-size="14" font-weight="bold">{}</text>)"
                  "\n",
                  x, y + kBaseline, fitted(text, (kPictureWidth - x) / kScale));
  }

  void remark(double x, double y, std::string_view text) {
    output_.print(R"(<text x="{:.2f}" y="{}" fill="#5b6575">{}</text>)"
                  "\n",
                  x, y + kBaseline, fitted(text, kPictureWidth - x));
  }

  void finish() { output_.write("</svg>\n"); }

 private:
  Output& output_;
};

constexpr double kMargin = 12;
constexpr double kGraphWidth = kPictureWidth - 2 * kMargin;
/// The heading, the totals and the legend stand above the graph.
constexpr double kHeadRow = 22;
constexpr double kGraphTop = kMargin + 3 * kHeadRow + 4;

class Picture {
 public:
  Picture(const WriteContext& context, Output& output)
      : profile_(context.profile),
        measure_(context.measure()),
        noise_(context.noise),
        whole_(static_cast<double>(measure_.whole(profile_))),
        families_(function_families(profile_, find_own_code(profile_, context.own_directories))),
        layout_(lay_out_flames(profile_, measure_)),
        drawing_(
            output,
            kGraphTop +
                (std::ranges::max(layout_.boxes, {}, &FlameBox::depth).depth + 1) * kRowHeight +
                kMargin,
            title()) {}

  void draw() {
    drawing_.heading(kMargin, kMargin, title());
    drawing_.remark(kMargin, kMargin + kHeadRow, explanation());
    draw_legend();
    const double whole = layout_.boxes.front().costs.weight;
    for (const FlameBox& box : layout_.boxes) {
      const double width = box.function ? kGraphWidth * box.costs.weight / whole : kGraphWidth;
      drawing_.box(kMargin + (box.function ? kGraphWidth * box.start / whole : 0),
                   kGraphTop + box.depth * kRowHeight, width, look_of(box), label_of(box, width),
                   tooltip_of(box));
    }
    drawing_.finish();
  }

 private:
  const Event& event() const { return profile_.events()[measure_.after]; }

  std::string title() const {
    return profile_.metadata.command.empty() ? "Flame graph"
                                             : std::string(profiled_command(profile_));
  }

  std::string explanation() const {
    std::string text = fmt::format("{}: {}. Callers are above what they call, and width is {}.",
                                   noise_ != nullptr ? noise_->summary() : event().name,
                                   amounts_of(layout_.boxes.front().costs),
                                   measure_.before ? "the cost of both runs" : "cost");
    if (!measure_.before && profile_.metadata.averaged_runs > 1)
      text += fmt::format(" Costs are the mean of {} runs.", profile_.metadata.averaged_runs);
    if (profile_.metadata.has(KnownComment::kStacksEstimated))
      text += " The stacks are estimated from a call graph.";
    if (layout_.merges_recursion) text += " Recursive calls are drawn as the first.";
    if (layout_.is_cut) text += " The deepest calls are left out.";
    return text;
  }

  std::string amounts_of(const BoxCosts& costs) const {
    std::string after = brief_quantity(costs.after, event().unit);
    if (!measure_.before) return after;
    return fmt::format("{} before, {} after", brief_quantity(costs.before, event().unit), after);
  }

  /// The percentage that the report would give.
  std::string share_of(const BoxCosts& costs) const {
    const double change = static_cast<double>(costs.after) - static_cast<double>(costs.before);
    const double share = whole_ == 0 ? 0 : 100 * change / whole_;
    return measure_.before ? fmt::format("{:+.2f}%", share) : fmt::format("{:.2f}%", share);
  }

  Look look_of(const FlameBox& box) const {
    const Family family = box.function ? families_[box.function] : Family::kUnknown;
    return {measure_.before ? change_colour(box.costs.before, box.costs.after)
                            : family_colour(family, box.function.index()),
            family, box.is_mostly(box.inlined), box.is_mostly(box.restored)};
  }

  std::string name_in(const FlameBox& box) const {
    return std::string(box.function ? profile_.name_of(box.function) : "all");
  }

  /// A name says most in its last part, so a narrow box gives up the others first.
  std::string label_of(const FlameBox& box, double width) const {
    const bool has_changed = measure_.before && box.costs.before != box.costs.after;
    const std::string change = has_changed ? share_of(box.costs) + ' ' : "";
    std::string name = name_in(box);
    const auto is_too_long = [&] {
      return change.size() + name.size() > Drawing::letters_in(width);
    };
    if (is_too_long()) {
      for (std::string& shorter : shorter_names(name)) {
        if (is_too_long()) name = std::move(shorter);
      }
    }
    return is_too_long() ? name : change + name;
  }

  std::vector<std::string> tooltip_of(const FlameBox& box) const {
    std::vector<std::string> lines = {
        name_in(box), fmt::format("{}, {}", share_of(box.costs), amounts_of(box.costs))};
    const auto add_mark = [&](std::string_view mark, double part) {
      if (part == 0) return;
      const double share = 100 * part / box.costs.weight;
      lines.push_back(std::round(share) == 100
                          ? std::string(mark)
                          : fmt::format("{} in {:.0f}% of it", mark, std::max(share, 1.0)));
    };
    add_mark("inlined", box.inlined);
    add_mark("restored", box.restored);
    const Family family = look_of(box).family;
    if (family == Family::kKernel || family == Family::kWaiting)
      lines.emplace_back(name_of(family));
    return lines;
  }

  /// The legend lists only the looks that occur in the picture.
  std::vector<std::pair<std::string_view, Look>> legend() const {
    std::set<Family> families;
    bool inlined = false;
    bool restored = false;
    for (const FlameBox& box : std::span(layout_.boxes).subspan(1)) {
      const Look look = look_of(box);
      families.insert(look.family);
      inlined = inlined || look.inlined;
      restored = restored || look.restored;
    }

    const uint32_t plain = change_colour(0, 0);
    std::vector<std::pair<std::string_view, Look>> entries;
    if (measure_.before)
      entries = {{"costs more", {change_colour(0, 1)}}, {"costs less", {change_colour(1, 0)}}};
    for (const Family family : families) {
      if (!measure_.before) {
        entries.push_back({name_of(family), {family_colour(family), family}});
      } else if (family == Family::kKernel || family == Family::kWaiting) {
        entries.push_back({name_of(family), {plain, family}});
      }
    }
    if (inlined) entries.push_back({"inlined", {.colour = plain, .inlined = true}});
    if (restored) entries.push_back({"restored", {.colour = plain, .restored = true}});
    return entries;
  }

  void draw_legend() {
    constexpr double kSampleWidth = 30;
    constexpr double kTop = kMargin + 2 * kHeadRow;
    double x = kMargin;
    for (const auto& [name, look] : legend()) {
      drawing_.box(x, kTop, kSampleWidth, look);
      x += kSampleWidth + kLetterWidth;
      drawing_.remark(x, kTop, name);
      x += kLetterWidth * static_cast<double>(name.size() + 3);
    }
  }

  const Profile& profile_;
  Measure measure_;
  const Noise* noise_;
  double whole_;
  IdVector<FunctionId, Family> families_;
  FlameLayout layout_;
  Drawing drawing_;
};

}  // namespace

Writer configure_svg(const OptionValues& /*options*/) {
  return {[](const WriteContext& context, Output& output) { Picture(context, output).draw(); },
          {.readable_names = true}};
}

}  // namespace inlinegrind
