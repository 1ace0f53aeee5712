#include "formats/report/screen.h"

#include <cstdlib>

#include "base/text/wording.h"
#include "model/units.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

/// fmt knows the width of wide characters, and shows it in how much it pads.
size_t columns_of(std::string_view text) {
  const size_t field = text.size() + 1;
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

/// At most `columns` wide.
std::string cut(std::string_view text, size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  const std::string_view dots = std::string_view("...").substr(0, columns);
  text = text.substr(0, 4 * columns);
  while (!text.empty() && columns_of(text) + dots.size() > columns) {
    while (text.size() > 1 && (text.back() & 0xc0) == 0x80) text.remove_suffix(1);
    text.remove_suffix(1);
  }
  return std::string(text).append(dots);
}

std::string_view end_of(std::string_view text, size_t columns) {
  text = text.substr(text.size() - std::min(text.size(), 4 * columns));
  while (!text.empty() && ((text.front() & 0xc0) == 0x80 || columns_of(text) > columns))
    text.remove_prefix(1);
  return text;
}

/// Keeps both ends of a name, and more of the last, which says most about it.
std::string cut_in_middle(std::string_view text, size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  const std::string_view end = end_of(text, columns * 3 / 5);
  return cut(text, columns - columns_of(end)).append(end);
}

/// The part of a remark before its source position.
std::string_view marks_in(std::string_view remark) { return remark.substr(0, remark.find("  ")); }

/// A position keeps its end, which has the line number. It is dropped if too little would be left.
std::string cut_remark(std::string_view remark, size_t columns) {
  constexpr std::string_view kGap = "  ...";
  constexpr size_t kLeastOfPosition = 8;
  if (columns_of(remark) <= columns) return std::string(remark);
  const std::string_view marks = marks_in(remark);
  const size_t taken = columns_of(marks) + kGap.size();
  if (columns < taken + kLeastOfPosition) return cut(marks, columns);
  return fmt::format("{}{}{}", marks, kGap, end_of(remark, columns - taken));
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

Screen::Screen(Output& output) : output_(output), width_(output.terminal_width()) {
  const char* terminal = std::getenv("TERM");
  coloured_ = width_ != 0 && !is_set("NO_COLOR") &&
              (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string Screen::painted(std::string_view text, std::string_view colour) const {
  return coloured_ && !colour.empty() && !text.empty()
             ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text)
             : std::string(text);
}

void Screen::heading(std::string_view text) {
  const std::string safe = printable(text);
  output_.print("{}\n", painted(width_ != 0 ? cut(safe, width_) : safe, "1"));
}

void Screen::row(std::string_view figures, Tone tone, std::string_view indent,
                 std::string_view name, std::string_view remark) {
  std::string shown_figures(figures);
  std::string shown_name = printable(name);
  std::string shown_remark = printable(remark);
  if (width_ != 0) {
    shown_figures = cut(figures, width_);
    size_t room = width_ - shown_figures.size();
    indent = indent.substr(indent.size() - std::min(indent.size(), room / 3));
    room -= indent.size();
    // The name gets this many columns before the position gets any.
    constexpr size_t kLeastNameColumns = 44;
    const auto beside = [&](std::string_view text) {
      return room - std::min(room / 2, columns_of(text));
    };
    const size_t for_name =
        std::max(beside(shown_remark), std::min(kLeastNameColumns, beside(marks_in(shown_remark))));
    // A name that has parameters needs them to be told from another, so it keeps them.
    if (columns_of(shown_name) > for_name && !shown_name.ends_with(')'))
      shown_name = short_name(shown_name);
    shown_name = cut_in_middle(shown_name, for_name);
    shown_remark = cut_remark(shown_remark, room - columns_of(shown_name));
  }
  const std::string_view colour = tone == Tone::kHot ? "31" : "32";
  output_.print("{}{}{}{}\n", painted(shown_figures, tone == Tone::kPlain ? "" : colour), indent,
                shown_name, painted(shown_remark, "2"));
}

Figures::Figures(const Profile& profile, const Measure& measure, const Screen& screen)
    : unit_(profile.events()[measure.after].unit),
      whole_(measure.whole(profile)),
      are_changes_(measure.has_baseline(profile)),
      width_(screen.width()) {}

bool Figures::shows_amount(Column column) const {
  constexpr size_t kLeastWidthForOne = 60;
  constexpr size_t kLeastWidthForAll = 110;
  return width_ == 0 || width_ >= (column == Column::kMain ? kLeastWidthForOne : kLeastWidthForAll);
}

std::string Figures::cell(Cost cost, Column column, bool is_noise) const {
  const double share =
      whole_ == 0 ? 0 : 100 * static_cast<double>(cost) / static_cast<double>(whole_);
  std::string text =
      are_changes_ ? fmt::format("{:+6.1f}%{}", share, is_noise && cost != 0 ? kNoiseMark : ' ')
                   : fmt::format("{:5.1f}% ", share);
  if (!shows_amount(column)) return text;
  // "-1.25 ms", "-1.25 MiB"
  const size_t field = (units_per(unit_, "bytes") != 0 ? 8 : 7) + (are_changes_ ? 1 : 0);
  return fmt::format("{}{:>{}} ", text,
                     (are_changes_ && cost > 0 ? "+" : "") + brief_quantity(cost, unit_), field);
}

std::string Figures::title(std::string_view text, Column column) const {
  // The title is right-aligned with the percent signs.
  const std::string example = cell(0, column);
  return fmt::format("{:{}}", fmt::format("{:>{}}", text, example.find('%') + 1), example.size());
}

std::string Figures::amount(Cost cost) const {
  if (is_measured(unit_)) return brief_quantity(cost, unit_);
  return with_commas(cost) + (unit_.empty() || unit_ == "count" ? "" : " " + unit_);
}

Screen::Tone Figures::tone(Cost cost, bool is_noise) const {
  /// A row with more than a tenth of the total is coloured.
  constexpr Cost kHotShare = 10;
  if (is_noise) return Screen::Tone::kPlain;
  if (cost < 0) return Screen::Tone::kGood;
  return cost > (are_changes_ ? 0 : whole_ / kHotShare) ? Screen::Tone::kHot : Screen::Tone::kPlain;
}

}  // namespace inlinegrind
