#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

/// What an input knows about where and when a sample was taken.
struct SampleOrigin {
  std::optional<std::string_view> thread;
  std::optional<int32_t> pid;
  std::optional<int32_t> tid;
  std::optional<int32_t> cpu;
  std::optional<uint64_t> time;
};

/// Nanoseconds on a recording's clock, both ends included. It starts out empty.
struct TimeRange {
  uint64_t first = ~uint64_t{0};
  uint64_t last = 0;

  bool empty() const { return first > last; }
};

/// Which samples to read. An empty list accepts all.
struct Selection {
  std::vector<std::string> threads;
  std::vector<int32_t> pids;
  std::vector<int32_t> tids;
  std::vector<int32_t> cpus;
  /// Nanoseconds on the recording's clock, both inclusive.
  std::optional<uint64_t> from;
  std::optional<uint64_t> to;
  /// If set, threads whose names it accepts are selected in addition to those in `threads`.
  std::function<bool(std::string_view)> takes_thread;

  bool empty() const {
    return threads.empty() && !takes_thread && pids.empty() && tids.empty() && cpus.empty() &&
           !from && !to;
  }

  /// Throws Error if the user selects by something that `origin` lacks.
  bool accepts(const SampleOrigin& origin) const;
};

/// The span that --time asks for. Its ends may be relative to an input's first and last sample.
class TimeSpan {
 public:
  /// Takes "FROM,TO", each empty, seconds on the clock, "+2s" or "+500ms" from the first sample, or
  /// "10%". Empty if it is malformed, or if ends of one kind are in the wrong order.
  static std::optional<TimeSpan> parse(std::string_view text);

  bool is_relative() const { return from_.kind != Kind::kClock || to_.kind != Kind::kClock; }
  /// The span on an input's clock. A relative span needs `recorded`, the range of its samples.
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

/// The events that --wall adds, in nanoseconds. The first includes the second.
constexpr std::string_view kWallEvent = "wall";
constexpr std::string_view kOffCpuEvent = "off-cpu";

/// `perf record --off-cpu` gives its summed waits false times, at the end of the clock's range.
constexpr bool is_real_time(uint64_t time) { return time < ~uint64_t{0} << 32; }

}  // namespace inlinegrind
