#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/containers/id.h"
#include "base/text/wording.h"

// Builds the page's data from the inside out: each function returns one JSON value.
namespace inlinegrind {

struct Json {
  std::string text = "null";
};

inline void append_json(std::string& out, const Json& value) { out += value.text; }
inline void append_json(std::string& out, std::string_view value) { out += json_string(value); }

/// A truth value is 0 or 1.
template <class Number>
  requires std::is_integral_v<Number>
void append_json(std::string& out, Number value) {
  const fmt::format_int digits(static_cast<int64_t>(value));
  out.append(digits.data(), digits.size());
}

/// The null id is -1.
template <class Tag>
void append_json(std::string& out, Id<Tag> id) {
  append_json(out, id ? int64_t{id.index()} : -1);
}

template <class Range, class Projection = std::identity>
Json json_list(const Range& items, Projection project = {}) {
  Json list{"["};
  for (const auto& item : items) {
    if (list.text.size() > 1) list.text += ',';
    append_json(list.text, std::invoke(project, item));
  }
  list.text += ']';
  return list;
}

struct JsonMember {
  template <class Value>
  JsonMember(std::string_view name, const Value& value) : text(json_string(name) + ':') {
    append_json(text, value);
  }

  std::string text;
};

inline Json json_object(std::initializer_list<JsonMember> members) {
  Json object{"{"};
  for (const JsonMember& member : members)
    object.text.append(&member == members.begin() ? "" : ",").append(member.text);
  object.text += '}';
  return object;
}

}  // namespace inlinegrind
