#pragma once

#include <mutex>
#include <optional>

namespace inlinegrind {

/// A value that the first thread to need it makes, while the others wait.
template <class Value>
class Lazy {
 public:
  template <class Make>
  Value& get(Make make) {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

}  // namespace inlinegrind
