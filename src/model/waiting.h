#pragma once

#include <cstdint>
#include <string_view>

namespace inlinegrind {

/// The events that --wall adds, in nanoseconds. The first includes the second.
constexpr std::string_view kWallEvent = "wall";
constexpr std::string_view kOffCpuEvent = "off-cpu";

/// `perf record --off-cpu` stamps its sums of waits with the last seconds that the clock can show.
constexpr bool is_real_time(uint64_t time) { return time < ~uint64_t{0} << 32; }

}  // namespace inlinegrind
