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

/// A name says most at its two ends.
std::string cut_in_middle(std::string_view text, size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  const size_t for_end = columns / 2;
  std::string_view end = text.substr(text.size() - std::min(text.size(), 4 * for_end));
  while (!end.empty() && ((end.front() & 0xc0) == 0x80 || columns_of(end) > for_end))
    end.remove_prefix(1);
  return cut(text, columns - columns_of(end)).append(end);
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
    const size_t for_name = room - std::min(room / 2, columns_of(shown_remark));
    // A name with its parameters has them to be told from another.
    if (columns_of(shown_name) > for_name && !shown_name.ends_with(')'))
      shown_name = short_name(shown_name);
    shown_name = cut_in_middle(shown_name, for_name);
    shown_remark = cut_in_middle(shown_remark, room - columns_of(shown_name));
  }
  const std::string_view colour = tone == Tone::kHot ? "31" : "32";
  output_.print("{}{}{}{}\n", painted(shown_figures, tone == Tone::kPlain ? "" : colour), indent,
                shown_name, painted(shown_remark, "2"));
}

}  // namespace inlinegrind
