// Builds JSON text from the inside out: each function returns one finished value.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/containers/id.h"

namespace inlinegrind {

struct Json {
  std::string text = "null";
};

/// The text between the items of a list or an object. By default there is no white space.
struct JsonLayout {
  std::string_view before_first;
  std::string_view between = ",";
  std::string_view after_last;
  std::string_view after_name = ":";
};

inline Json json_bool(bool value) { return {value ? "true" : "false"}; }

inline void append_json(std::string& out, const Json& value) { out += value.text; }
/// The text goes through printable() first, so the string holds no control characters.
void append_json(std::string& out, std::string_view value);

/// A bool is written as 0 or 1, which keeps long lists small. json_bool() gives the words.
void append_json(std::string& out, std::integral auto value) {
  const fmt::format_int digits(static_cast<int64_t>(value));
  out.append(digits.data(), digits.size());
}

/// The null id is written as -1.
template <class Tag>
void append_json(std::string& out, Id<Tag> id) {
  append_json(out, id ? int64_t{id.index()} : -1);
}

template <class Value>
void append_json(std::string& out, const std::optional<Value>& value) {
  value ? append_json(out, *value) : append_json(out, Json());
}

template <class Range, class Projection = std::identity>
Json json_list(const Range& items, Projection project = {}, const JsonLayout& layout = {}) {
  Json list{"["};
  for (const auto& item : items) {
    for (const char c : list.text.size() > 1 ? layout.between : layout.before_first) list.text += c;
    append_json(list.text, std::invoke(project, item));
  }
  list.text.append(list.text.size() > 1 ? layout.after_last : "") += ']';
  return list;
}

struct JsonMember {
  template <class Value>
  JsonMember(std::string_view key, const Value& value) : name(key) {
    append_json(text, value);
  }

  std::string_view name;
  std::string text;
};

Json json_object(std::span<const JsonMember> members, const JsonLayout& layout);
inline Json json_object(std::initializer_list<JsonMember> members, const JsonLayout& layout = {}) {
  return json_object(std::span(members), layout);
}

}  // namespace inlinegrind
