#pragma once

#include <optional>
#include <string_view>

#include "model/selection.h"

namespace inlinegrind {

/// What --time asks for. An end may depend on when an input's samples begin and end.
class TimeSpan {
 public:
  /// Takes "FROM,TO", each empty, seconds on the clock, "+2s" or "+500ms" from the first sample, or
  /// "10%". Empty if it is malformed, or if ends of one kind are in the wrong order.
  static std::optional<TimeSpan> parse(std::string_view text);

  bool is_relative() const { return from_.kind != Kind::kClock || to_.kind != Kind::kClock; }
  /// On the clock of an input whose samples span `recorded`, which only a relative span needs.
  TimeRange within(TimeRange recorded) const;

 private:
  enum class Kind : uint8_t { kClock, kFromStart, kShare };
  struct End {
    Kind kind = Kind::kClock;
    /// Nanoseconds, or billionths of a percent.
    uint64_t value = 0;

    uint64_t within(TimeRange recorded) const;
  };

  static std::optional<End> parse_end(std::string_view text);

  End from_;
  End to_{.value = ~uint64_t{0}};
};

}  // namespace inlinegrind
