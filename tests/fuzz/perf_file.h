#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

/// A perf.data of this machine's byte order, taken apart so that its pieces can change their size.
struct PerfFile {
  /// Empty for other bytes. What follows a damaged record is dropped.
  static std::optional<PerfFile> parse(std::string_view bytes);
  /// Every size and offset is made to fit.
  std::string bytes() const;

  struct Piece {
    uint32_t type = 0;
    uint16_t misc = 0;
    std::string body;
  };

  /// The header, and in a file the events' attributes and ids.
  std::string head;
  std::vector<Piece> records;
  /// Of a file: one for each bit that the header sets.
  std::vector<std::string> features;
};

}  // namespace inlinegrind
