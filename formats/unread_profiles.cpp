#include "formats/unread_profiles.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/io/byte_cursor.h"
#include "formats/common/json_reader.h"

namespace inlinegrind {
namespace {

struct NestedField {
  uint64_t number = 0;
  /// As much of it as the head holds.
  std::string_view bytes;
};

/// The first fields of a protocol buffer, if they are all messages or strings. Else none.
std::vector<NestedField> nested_fields(std::string_view message) {
  constexpr size_t kFieldsChecked = 3;
  constexpr uint64_t kLengthDelimited = 2;
  std::vector<NestedField> fields;
  try {
    for (ByteCursor in(message); !in.empty() && fields.size() < kFieldsChecked;) {
      const uint64_t key = in.uleb();
      if ((key & 7) != kLengthDelimited) return {};
      const uint64_t size = in.uleb();
      fields.push_back({key >> 3, in.bytes(std::min<uint64_t>(size, in.size()))});
    }
  } catch (const Error&) {
    return {};
  }
  return fields;
}

/// Field 1 holds a resource and its profiles, and field 2 a dictionary, whose tables start with an
/// empty entry. In pprof they hold a pair of numbers, and a sample, whose stack is not empty twice.
bool is_otlp_message(std::string_view bytes) {
  const std::vector<NestedField> outer = nested_fields(bytes);
  if (outer.empty()) return false;
  const std::vector<NestedField> inner = nested_fields(outer[0].bytes);
  if (inner.size() < 2) return false;
  if (outer[0].number == 2) return inner[0].bytes.empty() && inner[1].number == inner[0].number;
  return outer[0].number == 1 && inner[0].number == 1 && inner[1].number == 2 &&
         !nested_fields(inner[1].bytes).empty();
}

bool is_otlp(std::string_view head) {
  // The collector's file exporter puts each message's size before it, in four bytes.
  return is_otlp_message(head) ||
         (head.size() > 4 && head[0] == '\0' && is_otlp_message(head.substr(4))) ||
         has_json_member(head, {"resourceProfiles"});
}

bool is_jfr(std::string_view head) { return head.starts_with({"FLR\0", 4}); }

/// The version follows in four bytes, of either order.
bool is_gmon(std::string_view head) {
  return head.starts_with({"gmon\1\0\0\0", 8}) || head.starts_with({"gmon\0\0\0\1", 8});
}

bool is_chrome_trace(std::string_view head) {
  return has_json_member(head, {"traceEvents"}) || has_json_member(head, {"ph"});
}

struct UnreadProfile {
  std::string_view name;
  bool (*recognizes)(std::string_view head);
  std::string_view remedy;
};

constexpr std::array kUnreadProfiles = {
    UnreadProfile{
        "a recording of Java Flight Recorder (JFR)", is_jfr,
        "fold it with jfr print --events jdk.ExecutionSample --stack-depth 2048 FILE | "
        R"(awk '/^    .*[(]/ { sub(/[(].*/, ""); s = $1 ";" s } /^}/ { print s, 1; s = "" }')"},
    UnreadProfile{"gprof's gmon.out", is_gmon,
                  "it holds no stacks; build without -pg, and run inlinegrind --record -- PROGRAM"},
    UnreadProfile{"OpenTelemetry data (OTLP)", is_otlp,
                  "have the profiler write pprof or folded stacks, or record the process with "
                  "inlinegrind --attach PID"},
    UnreadProfile{"a trace in Chrome's format", is_chrome_trace,
                  "open it in speedscope, and give the file that its Export saves"},
};

}  // namespace

void refuse_unread_profile(std::string_view head) {
  for (const UnreadProfile& format : kUnreadProfiles) {
    if (format.recognizes(head))
      throw Error("this is {}, which inlinegrind does not read; {}", format.name, format.remedy);
  }
}

}  // namespace inlinegrind
