#include "formats/svg/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/wording.h"

namespace inlinegrind {
namespace {

constexpr double kBoxHeight = kRowHeight - 1;
/// From the top of a row to the baseline of its text.
constexpr double kBaseline = 12.5;

constexpr std::string_view kOpening = R"svg(<?xml version="1.0" encoding="UTF-8"?>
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

}  // namespace

uint32_t family_colour(Family family, size_t shade) {
  constexpr size_t kShades = 5;
  // By Family: the two ends of its range.
  constexpr std::array<std::pair<uint32_t, uint32_t>, 6> kRanges = {{{0xfba666, 0xfbcf6f},
                                                                     {0xa9c8e2, 0xc2dde6},
                                                                     {0xfba666, 0xfbcf6f},
                                                                     {0xcdb9ec, 0xddc8ee},
                                                                     {0xa9dcc3, 0xa9dcc3},
                                                                     {0xd8dbe0, 0xd8dbe0}}};
  const auto [from, to] = kRanges.at(static_cast<size_t>(family));
  return blend(from, to, static_cast<double>(shade % kShades) / (kShades - 1));
}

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

Drawing::Drawing(Output& output, double height, std::string_view title) : output_(output) {
  output_.print(kOpening, kPictureWidth, height, escaped(title));
}

size_t Drawing::letters_in(double width) {
  return static_cast<size_t>(std::max(width - 2 * kPadding, 0.0) / kLetterWidth);
}

void Drawing::box(double x, double y, double width, const Look& look, std::string_view label,
                  std::span<const std::string> tooltip) {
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

void Drawing::heading(double x, double y, std::string_view text) {
  constexpr double kScale = 14.0 / 11;
  output_.print(R"(<text x="{}" y="{}" font-size="14" font-weight="bold">{}</text>)"
                "\n",
                x, y + kBaseline, fitted(text, (kPictureWidth - x) / kScale));
}

void Drawing::remark(double x, double y, std::string_view text) {
  output_.print(R"(<text x="{:.2f}" y="{}" fill="#5b6575">{}</text>)"
                "\n",
                x, y + kBaseline, fitted(text, kPictureWidth - x));
}

void Drawing::finish() { output_.write("</svg>\n"); }

}  // namespace inlinegrind
