#pragma once

#include <memory_resource>
#include <string_view>

namespace inlinegrind {

/// Keeps copies of many short texts in a few blocks, which are freed together.
class TextArena {
 public:
  /// The copy is valid for the arena's life.
  std::string_view keep(std::string_view text) {
    char* copy = static_cast<char*>(blocks_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

 private:
  std::pmr::monotonic_buffer_resource blocks_;
};

}  // namespace inlinegrind
