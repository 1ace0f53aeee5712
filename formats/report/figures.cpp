#include "formats/report/figures.h"

#include "base/wording.h"
#include "model/units.h"

namespace inlinegrind {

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
  // It ends where the percentages do.
  const std::string example = cell(0, column);
  return fmt::format("{:{}}", fmt::format("{:>{}}", text, example.find('%') + 1), example.size());
}

std::string Figures::amount(Cost cost) const {
  if (is_measured(unit_)) return brief_quantity(cost, unit_);
  return with_commas(cost) + (unit_.empty() || unit_ == "count" ? "" : " " + unit_);
}

Screen::Tone Figures::tone(Cost cost, bool is_noise) const {
  /// A row above one part in so many of the total is coloured.
  constexpr Cost kHotShare = 10;
  if (is_noise) return Screen::Tone::kPlain;
  if (cost < 0) return Screen::Tone::kGood;
  return cost > (are_changes_ ? 0 : whole_ / kHotShare) ? Screen::Tone::kHot : Screen::Tone::kPlain;
}

}  // namespace inlinegrind
