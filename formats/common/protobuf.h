#pragma once

#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "base/io/byte_cursor.h"
#include "base/limits.h"

namespace inlinegrind {

/// One field of a message. protozero only asserts the wire type, so this checks it.
class Field {
 public:
  explicit Field(protozero::pbf_reader& message) {
    if (message.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = message.get_view();
      bytes_ = std::string_view(view.data(), view.size());
    } else if (message.wire_type() == protozero::pbf_wire_type::varint) {
      number_ = message.get_uint64();
    } else {
      message.skip();
    }
  }

  uint64_t number() const {
    if (!number_) throw Error("a field that should be a number is not");
    return *number_;
  }
  int64_t signed_number() const { return static_cast<int64_t>(number()); }
  std::string_view bytes() const {
    if (!bytes_) throw Error("a field that should be a message is not");
    return *bytes_;
  }

  /// A repeated number may come packed or one at a time.
  template <class Number>
  void append_to(std::vector<Number>& numbers) const {
    const auto append = [&](uint64_t value) {
      // A stack is the longest list that a profile has.
      if (numbers.size() == kMaxStackDepth)
        throw Error("a stack or another list is longer than the limit of {}", kMaxStackDepth);
      numbers.push_back(static_cast<Number>(value));
    };
    if (!bytes_) return append(number());
    for (ByteCursor packed(*bytes_); !packed.empty();) append(packed.uleb());
  }

 private:
  std::optional<uint64_t> number_;
  std::optional<std::string_view> bytes_;
};

template <class Tag, class Visit>
void for_each_field(std::string_view bytes, Visit visit) {
  try {
    for (protozero::pbf_reader message(bytes.data(), bytes.size()); message.next();) {
      const auto tag = static_cast<Tag>(message.tag());
      visit(tag, Field(message));
    }
  } catch (const protozero::exception&) {
    throw Error("the protocol buffer is damaged or cut short");
  }
}

}  // namespace inlinegrind
