// The grammar of a single line of perf script's text: what kind of line it is, and its fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace inlinegrind {

// The first line of a sample in perf script's text. line_kind.cpp parses it, like all other lines.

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

/// "4005d0 work+0x1c (/opt/demo)". Everything but the address may be missing.
struct FrameLine {
  uint64_t address = 0;
  /// Empty if unknown.
  std::string_view symbol;
  std::optional<uint32_t> symbol_offset;
  std::string_view module;
  /// Newer perf can print "(module+0xOFFSET)".
  std::optional<uint64_t> file_offset;
  bool has_module_field = false;
  bool inlined = false;
  /// Only the address was printed.
  bool bare = false;
};
std::optional<FrameLine> parse_frame_line(std::string_view line);

/// "  work.c:12", "  ??:0" or "  libdemo.so[5d0]", each perhaps with " (inlined)".
struct SourceLine {
  std::string_view file;
  uint32_t line = 0;
  bool inlined = false;
};
std::optional<SourceLine> parse_source_line(std::string_view line);

struct PrintedBranch {
  uint64_t from;
  uint64_t to;
};
/// Where entries such as "0x4005d0/0x400600/P/-/-/3" begin in a line, or npos.
size_t find_branches(std::string_view line);
/// Appends the taken ones. False if an entry is malformed.
bool parse_branches(std::string_view entries, std::vector<PrintedBranch>& branches);

enum class LineKind : uint8_t {
  kBlank,
  /// Also the other lines that perf prints beside samples.
  kComment,
  /// The decoder of a hardware trace could not follow it.
  kTraceError,
  kHeader,
  kSideBand,
  /// A frame indented by a tab, as in a call chain.
  kChainFrame,
  /// Any other frame, which may also be a whole sample.
  kFrame,
  kSource,
  /// Branch entries, perhaps after an address.
  kBranches,
  /// llvm-profgen's count of repeats.
  kRepeat,
  kOther,
};

/// Decides from the line alone. `header` is set for kHeader and kSideBand.
LineKind classify_line(std::string_view line, HeaderLine& header);

}  // namespace inlinegrind
