#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "base/interner.h"

namespace inlinegrind {

using StringId = Id<struct StringTag>;
constexpr StringId kEmptyString(0);

/// Distinct strings. Their views stay valid for the pool's life.
class StringPool {
 public:
  StringPool() { intern(""); }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a deque allocates
  StringPool(StringPool&&) = default;
  StringPool& operator=(StringPool&&) = default;

  StringId intern(std::string_view text) {
    return views_.intern(text, [&] { return std::string_view(strings_.emplace_back(text)); });
  }

  std::string_view operator[](StringId id) const { return views_[id]; }
  size_t size() const { return views_.size(); }

 private:
  std::deque<std::string> strings_;
  Interner<StringId, std::string_view> views_;
};

}  // namespace inlinegrind
