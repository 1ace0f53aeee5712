#include "formats/report/screen.h"

#include <cstdlib>

#include "base/escaping.h"
#include "model/names.h"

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

/// A name says most at its two ends, and more at the last.
std::string cut_in_middle(std::string_view text, size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  const std::string_view end = end_of(text, columns * 3 / 5);
  return cut(text, columns - columns_of(end)).append(end);
}

/// A remark is marks such as " (inlined)", then two blanks and a place.
std::string_view marks_in(std::string_view remark) { return remark.substr(0, remark.find("  ")); }

/// A place keeps its end, which has the line, and goes where too little of it would be left.
std::string cut_remark(std::string_view remark, size_t columns) {
  constexpr std::string_view kGap = "  ...";
  constexpr size_t kLeastOfPlace = 8;
  if (columns_of(remark) <= columns) return std::string(remark);
  const std::string_view marks = marks_in(remark);
  const size_t taken = columns_of(marks) + kGap.size();
  if (columns < taken + kLeastOfPlace) return cut(marks, columns);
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
    // So much of a name goes before its place.
    constexpr size_t kTellingColumns = 44;
    const auto beside = [&](std::string_view text) {
      return room - std::min(room / 2, columns_of(text));
    };
    const size_t for_name =
        std::max(beside(shown_remark), std::min(kTellingColumns, beside(marks_in(shown_remark))));
    // A name with its parameters has them to be told from another.
    if (columns_of(shown_name) > for_name && !shown_name.ends_with(')'))
      shown_name = short_name(shown_name);
    shown_name = cut_in_middle(shown_name, for_name);
    shown_remark = cut_remark(shown_remark, room - columns_of(shown_name));
  }
  const std::string_view colour = tone == Tone::kHot ? "31" : "32";
  output_.print("{}{}{}{}\n", painted(shown_figures, tone == Tone::kPlain ? "" : colour), indent,
                shown_name, painted(shown_remark, "2"));
}

}  // namespace inlinegrind
