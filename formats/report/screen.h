#pragma once

#include <string>
#include <string_view>

#include "base/output.h"

namespace inlinegrind {

/// Prints rows that fit a terminal. Elsewhere nothing is cut or coloured.
class Screen {
 public:
  explicit Screen(Output& output);

  enum class Tone : uint8_t { kPlain, kHot, kGood };

  void heading(std::string_view text);
  /// What follows two blanks in `remark` is the first to give way to the name.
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

}  // namespace inlinegrind
