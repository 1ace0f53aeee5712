// The first line of a sample in perf script's text. line_kind.cpp parses it, like all other lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace inlinegrind {

/// perf pads an address to this width.
inline constexpr size_t kAddressColumns = 16;

/// "comm pid/tid [cpu] time: period event: rest". Any field may be missing.
struct HeaderLine {
  std::optional<std::string_view> comm;
  std::optional<int32_t> pid;
  std::optional<int32_t> tid;
  std::optional<int32_t> cpu;
  std::optional<uint64_t> time;
  std::optional<uint64_t> period;
  std::string_view event;
  /// A tracepoint's payload, a frame, branches or a side-band record.
  std::string_view rest;
  /// Set where the frames are the user part of earlier samples, which ended in this cookie.
  std::optional<uint64_t> deferred_cookie;
};

/// Empty unless the line has a time, an event or a side-band record, which mark it as a header.
std::optional<HeaderLine> parse_header_line(std::string_view line);

/// Takes any line as a header that has neither time nor event.
HeaderLine parse_plain_header(std::string_view line);

/// The frame of a sample without a call chain, in the `rest` of its header; empty if there is none.
std::string_view frame_in_header(std::string_view rest);

}  // namespace inlinegrind
