#pragma once

#include <string>
#include <string_view>

#include "formats/report/screen.h"
#include "views/measure.h"

namespace inlinegrind {

/// Spells the costs at the start of a report's rows: a percentage, and the amount with its unit.
class Figures {
 public:
  Figures(const Profile& profile, const Measure& measure, const Screen& screen);

  /// A column of costs. A narrow terminal leaves out the amounts of a minor one.
  enum class Column : uint8_t { kMain, kMinor };

  /// Each ends in a blank. Noise is marked with kNoiseMark.
  std::string cell(Cost cost, Column column = Column::kMain, bool is_noise = false) const;
  std::string title(std::string_view text, Column column = Column::kMain) const;
  /// For running text: "1.25 ms", or for a count "1,250,000".
  std::string amount(Cost cost) const;
  Screen::Tone tone(Cost cost, bool is_noise = false) const;

  /// What 100% is.
  Cost whole() const { return whole_; }
  bool are_changes() const { return are_changes_; }

  static constexpr char kNoiseMark = '~';

 private:
  bool shows_amount(Column column) const;

  std::string unit_;
  Cost whole_;
  bool are_changes_;
  size_t width_;
};

}  // namespace inlinegrind
