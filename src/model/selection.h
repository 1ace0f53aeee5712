#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

/// What an input knows of where and when a sample was taken.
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
  /// If set, no sample is accepted, and this grows to hold the times of all.
  TimeRange* survey = nullptr;
  /// If set, the threads whose names it takes are wanted besides those in `threads`.
  std::function<bool(std::string_view)> takes_thread;

  bool empty() const {
    return threads.empty() && !takes_thread && pids.empty() && tids.empty() && cpus.empty() &&
           !from && !to && survey == nullptr;
  }

  /// Throws Error if `origin` lacks something that is selected on.
  bool accepts(const SampleOrigin& origin) const;
};

}  // namespace inlinegrind
