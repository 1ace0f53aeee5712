#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/escaping.h"

namespace inlinegrind {

/// Collects what the user should hear about a conversion that goes on. Thread-safe.
class Diagnostics {
 public:
  /// Something was lost or could not be used; `--strict` makes this a failure.
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    add(warnings_, printable(fmt::format(format, std::forward<Args>(args)...)));
  }
  /// A warning of several lines, whose names the caller has made printable.
  void warn_in_lines(std::string message) { add(warnings_, std::move(message)); }

  /// Something was estimated, or left out on request.
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    add(notes_, printable(fmt::format(format, std::forward<Args>(args)...)));
  }

  /// Sorted and distinct, so that the order of threads does not show.
  std::vector<std::string> warnings() const { return sorted(warnings_); }
  std::vector<std::string> notes() const { return sorted(notes_); }

 private:
  void add(std::vector<std::string>& messages, std::string message);
  std::vector<std::string> sorted(const std::vector<std::string>& messages) const;

  mutable std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::vector<std::string> notes_;
};

/// Warns of the first few bad places in one file, and then of how many more there were.
class PlaceWarnings {
 public:
  PlaceWarnings(Diagnostics& diagnostics, std::string file, std::string unit)
      : diagnostics_(diagnostics), file_(std::move(file)), unit_(std::move(unit)) {}

  void add(uint64_t place, std::string_view problem);
  void finish();

 private:
  static constexpr uint64_t kShown = 5;

  Diagnostics& diagnostics_;
  std::string file_;
  std::string unit_;
  uint64_t count_ = 0;
};

}  // namespace inlinegrind
