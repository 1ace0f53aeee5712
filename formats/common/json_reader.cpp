// RapidJSON pushes a whole value at a handler, and has no way to pull one token. So it is given one
// value at a time, and the commas and brackets round the values that a caller walks are passed
// here.
#include "formats/common/json_reader.h"

// RapidJSON 1.1 adds to a null pointer to find that its stack is empty, and lets an absurd exponent
// wrap. Neither does harm, but clang's sanitizer would stop there.
#ifdef __clang__
#pragma clang attribute push(                                                    \
    __attribute__((no_sanitize("pointer-overflow", "signed-integer-overflow"))), \
    apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"

namespace inlinegrind {

/// The text, as one of RapidJSON's streams. Past its end it shows a zero byte.
class JsonText {
 public:
  using Ch = char;

  explicit JsonText(Input& input) : input_(&input), block_(kBlockBytes) { refill(); }
  explicit JsonText(std::string_view text) : begin_(text.data()), next_(begin_) {
    end_ = begin_ + text.size();
    if (text.empty()) refill();
  }

  char Peek() const { return *next_; }
  char Take() {
    const char c = *next_;
    if (++next_ == end_) [[unlikely]]
      refill();
    return c;
  }
  size_t Tell() const { return passed_ + static_cast<size_t>(next_ - begin_); }
  // Only parsing in place would call these.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*c*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

  bool has_ended() const { return has_ended_; }
  /// RapidJSON collects a string whole, so the bytes between two calls of this are limited.
  void start_value() { blocks_in_value_ = 0; }

 private:
  static constexpr size_t kBlockBytes = unless_fuzzing<size_t>(64 << 10, 256);

  [[gnu::noinline]] void refill() {
    if (!has_ended_) passed_ = Tell();
    begin_ = next_;
    if (blocks_in_value_++ > kMaxLineBytes / kBlockBytes)
      throw Error("a value is longer than the limit of {} MiB", kMaxLineBytes >> 20);
    const size_t count = input_ != nullptr ? input_->read(block_.data(), block_.size()) : 0;
    has_ended_ = count == 0;
    begin_ = next_ = has_ended_ ? "" : block_.data();
    end_ = begin_ + (has_ended_ ? 1 : count);
  }

  Input* input_ = nullptr;
  std::vector<char> block_;
  const char* begin_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  size_t passed_ = 0;
  size_t blocks_in_value_ = 0;
  bool has_ended_ = false;
};

namespace {

constexpr size_t kMaxJsonDepth = 1'000;

size_t one_level_deeper(size_t depth) {
  if (depth == kMaxJsonDepth)
    throw Error("the JSON is nested deeper than the limit of {} levels", kMaxJsonDepth);
  return depth + 1;
}

// RapidJSON's handlers, which it calls by their static types.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)

struct JsonScalar : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonScalar> {
  bool Bool(bool value) { return Int64(value ? 1 : 0); }
  bool Int(int value) { return Int64(value); }
  bool Uint(unsigned value) { return Int64(value); }
  bool Uint64(uint64_t value) {
    return std::in_range<int64_t>(value) ? Int64(static_cast<int64_t>(value))
                                         : Double(static_cast<double>(value));
  }
  bool Int64(int64_t value) {
    integer = value;
    return Double(static_cast<double>(value));
  }
  bool Double(double value) {
    number = value;
    return true;
  }
  bool String(const char* begin, rapidjson::SizeType size, bool /*copy*/) {
    text->assign(begin, size);
    return true;
  }

  std::string* text = nullptr;
  std::optional<int64_t> integer;
  double number = 0;
};

struct JsonSkipper : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonSkipper> {
  bool Default() const {
    text->start_value();
    return true;
  }
  bool StartObject() {
    depth = one_level_deeper(depth);
    return Default();
  }
  bool EndObject(rapidjson::SizeType /*size*/) {
    --depth;
    return true;
  }
  bool StartArray() { return StartObject(); }
  bool EndArray(rapidjson::SizeType size) { return EndObject(size); }

  JsonText* text = nullptr;
  size_t depth = 0;
};

double finite_number(double value) {
  if (!std::isfinite(value)) throw Error("the number is too large");
  return value;
}

struct JsonNumbers : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonNumbers> {
  JsonNumbers(JsonText& source, absl::FunctionRef<void(double)> visitor)
      : text(source), visit(visitor) {}

  static bool Default() { throw Error("expected a number"); }
  bool StartArray() { return !std::exchange(is_open, true) || Default(); }
  static bool EndArray(rapidjson::SizeType /*size*/) { return true; }
  bool Null() { return pass(std::numeric_limits<double>::quiet_NaN()); }
  bool Int(int value) { return pass(value); }
  bool Uint(unsigned value) { return pass(value); }
  bool Int64(int64_t value) { return pass(static_cast<double>(value)); }
  bool Uint64(uint64_t value) { return pass(static_cast<double>(value)); }
  bool Double(double value) { return pass(finite_number(value)); }

  bool pass(double value) {
    if (text.has_ended()) throw JsonCut();
    text.start_value();
    visit(value);
    return true;
  }

  JsonText& text;
  absl::FunctionRef<void(double)> visit;
  bool is_open = false;
};

// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

class JsonReader::Parser {
 public:
  template <class Source>
  explicit Parser(Source& source) : text_(source) {}

  JsonText& text() { return text_; }
  std::string& last_string() { return last_string_; }

  /// The next character that is not white space.
  char next() {
    while (text_.Peek() <= ' ' && is_space(text_.Peek())) text_.Take();
    return text_.Peek();
  }

  JsonType peek() {
    switch (const char c = next()) {
      case '{':
        return JsonType::kObject;
      case '[':
        return JsonType::kList;
      case '"':
        return JsonType::kString;
      case 'n':
        return JsonType::kNull;
      case 't':
      case 'f':
        return JsonType::kBool;
      default:
        if (!is_digit(c) && c != '-') refuse("a value");
        return JsonType::kNumber;
    }
  }

  void expect(JsonType type) {
    constexpr std::array kNames = {"null",     "true or false", "a number",
                                   "a string", "a list",        "an object"};
    if (peek() != type) refuse(kNames[static_cast<size_t>(type)]);
  }

  template <class Handler>
  void parse(Handler& handler) {
    text_.start_value();
    if (reader_.Parse<rapidjson::kParseStopWhenDoneFlag>(text_, handler).IsError()) fail();
  }

  JsonScalar scalar(JsonType type, std::string* text = nullptr) {
    expect(type);
    JsonScalar value;
    value.text = text;
    parse(value);
    // More digits may have been to come.
    if (type == JsonType::kNumber && text_.has_ended() && depth_ > 0) throw JsonCut();
    return value;
  }

  /// Walks a list or an object, and calls `item` between the commas.
  template <class Item>
  void items(JsonType type, char closer, Item item) {
    expect(type);
    depth_ = one_level_deeper(depth_);
    text_.Take();
    if (!take(closer)) {
      do {
        item();
      } while (take(','));
      if (!take(closer)) refuse(fmt::format("',' or '{}'", closer));
    }
    --depth_;
  }

  /// Skips the next value unless `visit` reads it.
  template <class Visit>
  void offer(Visit visit) {
    peek();
    const size_t start = text_.Tell();
    visit();
    if (text_.Tell() != start) return;
    JsonSkipper skipper;
    skipper.text = &text_;
    skipper.depth = depth_;
    parse(skipper);
  }

  bool take(char c) { return next() == c && text_.Take() == c; }

  [[noreturn]] void refuse(std::string_view expected) const {
    if (text_.has_ended()) throw JsonCut();
    throw Error("expected {}", expected);
  }

 private:
  static bool is_space(char c) { return is_blank(c) || c == '\n' || c == '\r'; }

  [[noreturn]] void fail() const {
    if (text_.has_ended()) throw JsonCut();
    std::string_view cause = rapidjson::GetParseError_En(reader_.GetParseErrorCode());
    consume_suffix(cause, ".");
    throw Error("the JSON is damaged ({})", cause);
  }

  JsonText text_;
  rapidjson::Reader reader_;
  std::string last_string_;
  size_t depth_ = 0;
};

JsonType JsonReader::peek() { return parser_.peek(); }

bool JsonReader::take_null() {
  if (peek() != JsonType::kNull) return false;
  parser_.scalar(JsonType::kNull);
  return true;
}

bool JsonReader::boolean() { return parser_.scalar(JsonType::kBool).integer == 1; }

double JsonReader::number() { return finite_number(parser_.scalar(JsonType::kNumber).number); }

int64_t JsonReader::integer() {
  const JsonScalar value = parser_.scalar(JsonType::kNumber);
  if (value.integer) return *value.integer;
  if (std::abs(value.number) >= 0x1p63) throw Error("the number is too large");
  if (value.number != std::floor(value.number)) throw Error("expected a whole number");
  return static_cast<int64_t>(value.number);
}

std::string_view JsonReader::string() {
  parser_.scalar(JsonType::kString, &parser_.last_string());
  return parser_.last_string();
}

void JsonReader::object(absl::FunctionRef<void(std::string_view name)> visit) {
  std::string name;
  parser_.items(JsonType::kObject, '}', [&] {
    parser_.scalar(JsonType::kString, &name);
    if (!parser_.take(':')) parser_.refuse("':'");
    parser_.offer([&] { visit(name); });
  });
}

void JsonReader::list(absl::FunctionRef<void()> visit) {
  parser_.items(JsonType::kList, ']', [&] { parser_.offer(visit); });
}

void JsonReader::numbers(absl::FunctionRef<void(double)> visit) {
  parser_.expect(JsonType::kList);
  JsonNumbers handler(parser_.text(), visit);
  parser_.parse(handler);
}

void read_json(Input& input, absl::FunctionRef<void(JsonReader&)> read) {
  JsonReader::Parser parser(input);
  JsonReader json(parser);
  try {
    parser.offer([&] { read(json); });
    parser.next();
    if (!parser.text().has_ended())
      throw Error("more follows the end of the JSON; give each profile as a file of its own");
  } catch (Error& error) {
    error.add_place(fmt::format("offset {}", parser.text().Tell()));
    throw;
  }
}

namespace {

void find_json_member(JsonReader& json, std::span<const std::string_view> path, bool& found) {
  if (path.empty()) {
    found = true;
  } else if (json.peek() == JsonType::kList) {
    json.list([&] { find_json_member(json, path, found); });
  } else if (json.peek() == JsonType::kObject) {
    json.object([&](std::string_view name) {
      if (name == path.front()) find_json_member(json, path.subspan(1), found);
    });
  }
}

}  // namespace

bool has_json_member(std::string_view head, std::initializer_list<std::string_view> path) {
  JsonReader::Parser parser(head);
  JsonReader json(parser);
  bool found = false;
  try {
    if (parser.next() == '{' || parser.next() == '[') find_json_member(json, path, found);
  } catch (const Error&) {
    return found;
  }
  return found;
}

}  // namespace inlinegrind
