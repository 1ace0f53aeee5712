#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace inlinegrind {

/// Unusable input or a failed write. Each layer that knows more about the place adds to the front
/// of the message, so that it ends up as "file: line 7: cause".
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

  void add_place(std::string_view place) {
    std::runtime_error::operator=(std::runtime_error(fmt::format("{}: {}", place, what())));
  }
};

/// The input is in a known format, but holds nothing to convert.
class NoSamples : public Error {
 public:
  explicit NoSamples(std::string_view why) : Error("no samples: {}", why) {}
};

inline std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace inlinegrind
