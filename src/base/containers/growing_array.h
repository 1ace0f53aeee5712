// A profile's tables grow to many megabytes. When std::vector grows, it copies them into new pages,
// each of which the kernel must clear first, and for that moment holds both. realloc() lets the
// kernel move the old pages.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace inlinegrind {

/// The part of std::vector that the tables use, for values that may be moved as bytes.
template <class Value>
class GrowingArray {
 public:
  GrowingArray() = default;
  GrowingArray(size_t size, const Value& value) {
    reserve(size);
    std::uninitialized_fill_n(values_, size_ = size, value);
  }
  GrowingArray(const GrowingArray& other) {
    reserve(other.size_);
    std::uninitialized_copy_n(other.values_, size_ = other.size_, values_);
  }
  GrowingArray(GrowingArray&& other) noexcept { swap(other); }
  GrowingArray& operator=(GrowingArray other) noexcept {
    swap(other);
    return *this;
  }
  ~GrowingArray() { std::free(static_cast<void*>(values_)); }

  void reserve(size_t count) {
    if (count <= capacity_) return;
    void* moved = ::reallocarray(static_cast<void*>(values_), count, sizeof(Value));
    if (moved == nullptr) throw std::bad_alloc();
    values_ = static_cast<Value*>(moved);
    capacity_ = count;
  }
  void push_back(Value value) {
    if (size_ == capacity_) make_room(size_ + 1);
    std::construct_at(values_ + size_++, value);
  }
  void resize(size_t size) {
    if (size > capacity_) make_room(size);
    if (size > size_) std::uninitialized_value_construct(values_ + size_, values_ + size);
    size_ = size;
  }

  Value& operator[](size_t index) { return values_[checked(index)]; }
  const Value& operator[](size_t index) const { return values_[checked(index)]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Value* begin() { return values_; }
  Value* end() { return values_ + size_; }
  const Value* begin() const { return values_; }
  const Value* end() const { return values_ + size_; }

 private:
  void make_room(size_t count) { reserve(std::max(count, 2 * capacity_)); }
  void swap(GrowingArray& other) noexcept {
    std::swap(values_, other.values_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  size_t checked(size_t index) const {
#ifdef _GLIBCXX_ASSERTIONS
    if (index >= size_) std::abort();
#endif
    return index;
  }

  Value* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

template <class Value>
using TableOf =
    std::conditional_t<std::is_trivially_copyable_v<Value> && !std::is_same_v<Value, bool>,
                       GrowingArray<Value>, std::vector<Value>>;

}  // namespace inlinegrind
