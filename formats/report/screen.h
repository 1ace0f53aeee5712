// The layout of the report's rows: fitting them to a terminal, colours, and the figures.
#pragma once

#include <string>
#include <string_view>

#include "base/io/output.h"
#include "views/measure.h"

namespace inlinegrind {

/// Prints rows that fit a terminal. Elsewhere nothing is cut or coloured.
class Screen {
 public:
  explicit Screen(Output& output);

  enum class Tone : uint8_t { kPlain, kHot, kGood };

  void heading(std::string_view text);
  /// `remark` is marks such as " (inlined)", then two blanks and a source position or a module. In
  /// a narrow terminal, that last part is cut first.
  void row(std::string_view figures, Tone tone, std::string_view indent, std::string_view name,
           std::string_view remark);
  void blank_line() { output_.write("\n"); }
  /// 0 if there is no limit.
  size_t width() const { return width_; }

 private:
  std::string painted(std::string_view text, std::string_view colour) const;

  Output& output_;
  size_t width_;
  bool coloured_;
};

/// Spells the costs at the start of a report's rows: a percentage, and the amount with its unit.
class Figures {
 public:
  Figures(const Profile& profile, const Measure& measure, const Screen& screen);

  /// A column of costs. A narrow terminal leaves out the amounts of a minor one.
  enum class Column : uint8_t { kMain, kMinor };

  /// A cell and its title are equally wide and end in a blank. Noise is marked with kNoiseMark.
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
