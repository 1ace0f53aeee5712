#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "base/id.h"

namespace inlinegrind {

using StringId = Id<struct StringTag>;
constexpr StringId kEmptyString(0);

/// Distinct strings. Their views stay valid for the pool's life.
class StringPool {
 public:
  StringPool() { intern(""); }
  StringPool(StringPool&&) = default;
  StringPool& operator=(StringPool&&) = default;

  StringId intern(std::string_view text) {
    if (const auto known = index_.find(text); known != index_.end()) return known->second;
    const StringId id(strings_.size());
    index_.emplace(strings_.emplace_back(text), id);
    return id;
  }

  std::string_view operator[](StringId id) const { return strings_[id.index()]; }
  size_t size() const { return strings_.size(); }

 private:
  std::deque<std::string> strings_;
  absl::flat_hash_map<std::string_view, StringId> index_;
};

}  // namespace inlinegrind
