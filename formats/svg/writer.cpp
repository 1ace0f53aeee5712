#include <algorithm>
#include <cmath>
#include <set>

#include "formats/svg/drawing.h"
#include "formats/svg/layout.h"
#include "formats/svg/svg.h"
#include "model/units.h"
#include "views/noise.h"
#include "views/profiled_command.h"

namespace inlinegrind {
namespace {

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
    if (profile_.metadata.has(Remark::kStacksEstimated))
      text += " The stacks are estimated from a call graph.";
    if (layout_.folds_recursion) text += " Recursive calls are drawn as the first.";
    if (layout_.is_cut) text += " The deepest calls are left out.";
    return text;
  }

  std::string amounts_of(const BoxCosts& costs) const {
    std::string after = brief_quantity(costs.after, event().unit);
    if (!measure_.before) return after;
    return fmt::format("{} before, {} after", brief_quantity(costs.before, event().unit), after);
  }

  /// As the report has it.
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
    if (is_too_long()) name = short_name(name);
    for (size_t end = 0;
         is_too_long() && (end = name.find("::")) != std::string::npos && name[end + 2] != '{';)
      name.erase(0, end + 2);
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

  /// Only what the picture has.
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
