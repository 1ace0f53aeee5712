#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/io/output.h"
#include "views/function_families.h"

// The shapes and colours of the picture. They match those of the web page's light theme.
namespace inlinegrind {

constexpr double kPictureWidth = 1200;
constexpr double kRowHeight = 18;
/// Of the picture's fixed-width font.
constexpr double kLetterWidth = 6.65;

/// How a box is drawn. Each mark changes its outline or its texture, so none rests on colour.
struct Look {
  uint32_t colour = 0;
  Family family = Family::kProgram;
  bool inlined = false;
  bool restored = false;
};

/// `shade` is any number; neighbours that differ in it are easier to tell apart.
uint32_t family_colour(Family family, size_t shade = 0);
/// Grey for no change, and fully red or blue from a doubling or a halving on.
uint32_t change_colour(Cost before, Cost after);

/// Opens the document, and closes it in finish().
class Drawing {
 public:
  Drawing(Output& output, double height, std::string_view title);

  /// How many letters of a label a box of this width shows.
  static size_t letters_in(double width);

  /// The label is cut to fit. Without a tooltip the box is only a sample, as in a legend.
  void box(double x, double y, double width, const Look& look, std::string_view label = {},
           std::span<const std::string> tooltip = {});
  void heading(double x, double y, std::string_view text);
  void remark(double x, double y, std::string_view text);
  void finish();

 private:
  Output& output_;
};

}  // namespace inlinegrind
