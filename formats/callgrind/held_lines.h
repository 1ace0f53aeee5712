#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

/// Lines that can be read only when the end of their file has been seen. They are kept compressed,
/// so that a small compressed file stays small in memory too.
class HeldLines {
 public:
  bool empty() const { return open_block_.empty() && packed_blocks_.empty(); }
  void add(std::string_view line, bool has_newline);
  /// Calls `visit(line, has_newline)` for each, in order.
  void for_each(const std::function<void(std::string_view, bool)>& visit) const;

 private:
  std::vector<std::string> packed_blocks_;
  std::string open_block_;
};

}  // namespace inlinegrind
