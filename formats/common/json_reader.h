// Reads JSON as a stream: the caller asks for each value as the type that it expects, and what it
// does not ask for is skipped. Only one block of the text is in memory at a time.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/error.h"
#include "base/io/input.h"

namespace inlinegrind {

/// The text ends inside a value. Every value that was returned before was whole.
class JsonCut : public Error {
 public:
  JsonCut() : Error("the file is cut short") {}
};

enum class JsonType : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };

/// Each call reads the next value, and throws Error if that is of another type.
class JsonReader {
 public:
  class Parser;
  explicit JsonReader(Parser& parser) : parser_(parser) {}

  /// The type of the next value, which stays unread.
  JsonType peek();
  /// Reads the next value only if it is null.
  bool take_null();
  bool boolean();
  /// Always finite.
  double number();
  /// Exact in all 64 bits. 2.0 counts as an integer, and 2.5 does not.
  int64_t integer();
  /// Valid until the next string is read.
  std::string_view string();
  /// Calls `visit` for each member, whose value it may read or leave.
  void object(absl::FunctionRef<void(std::string_view name)> visit);
  /// Calls `visit` for each item, which it may read or leave.
  void list(absl::FunctionRef<void()> visit);
  /// The quick way through a long list of numbers. A null is passed as NaN.
  void numbers(absl::FunctionRef<void(double)> visit);

 private:
  Parser& parser_;
};

/// Lets `read` read the one value that is all of `input`. Any Error, also one that `read` throws,
/// gets the offset at which it arose.
void read_json(Input& input, absl::FunctionRef<void(JsonReader&)> read);

/// Whether the start of a file is JSON with a member at `path`. Lists on the way are entered, so
/// {"nodes", "id"} is found in `{"nodes":[{"id":1`.
bool has_json_member(std::string_view head, std::initializer_list<std::string_view> path);

}  // namespace inlinegrind
