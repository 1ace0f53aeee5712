#pragma once

#include <cstdint>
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

/// Which samples to read. An empty list accepts all.
struct Selection {
  std::vector<std::string> threads;
  std::vector<int32_t> pids;
  std::vector<int32_t> tids;
  std::vector<int32_t> cpus;
  /// Nanoseconds on the recording's clock, both inclusive.
  std::optional<uint64_t> from;
  std::optional<uint64_t> to;

  bool empty() const {
    return threads.empty() && pids.empty() && tids.empty() && cpus.empty() && !from && !to;
  }

  /// Throws Error if `origin` lacks something that is selected on.
  bool accepts(const SampleOrigin& origin) const;
};

}  // namespace inlinegrind
