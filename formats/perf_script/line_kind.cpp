#include "formats/perf_script/line_kind.h"

#include <algorithm>

#include "base/text.h"
#include "formats/perf_script/frame_line.h"

namespace inlinegrind {
namespace {

/// What perf prints beside samples: its own messages, and -F regs, insn or srccode.
bool is_remark(std::string_view text) {
  return text.starts_with("[ perf ") || text.starts_with("ABI:") || text.starts_with("insn:") ||
         text.starts_with("ilen:") || text.starts_with('|');
}

/// For a line that is neither a header nor indented as a call chain is.
LineKind classify_loose_line(std::string_view line, const std::optional<FrameLine>& frame) {
  const std::string_view text = trim(line);
  const std::string_view first_word = text.substr(0, text.find_first_of(" \t"));
  if (!frame) return parse_source_line(line) ? LineKind::kSource : LineKind::kOther;

  const bool starts_in_column =
      line.size() - trim_left(line).size() + first_word.size() >= kAddressColumns;
  const bool is_marked = frame->has_module_field || frame->symbol_offset;
  if (!starts_in_column && !frame->bare && (!is_marked || frame->inlined) &&
      parse_source_line(line))
    return LineKind::kSource;
  // A word such as "add" or "face" is a hexadecimal number too, so a frame needs a further sign.
  const bool is_indented_number =
      is_blank(line.front()) && !is_blank(line.back()) && std::ranges::any_of(first_word, is_digit);
  if (!is_marked && !starts_in_column && !is_indented_number) return LineKind::kOther;
  // With -F comm,ip or -F tid,ip, the address is not the first word but the one in its column.
  const std::string_view from_address = parse_plain_header(line).rest;
  return from_address.empty() || from_address.size() == line.size() ? LineKind::kFrame
                                                                    : LineKind::kOther;
}

}  // namespace

LineKind classify_line(std::string_view line, HeaderLine& header) {
  const std::string_view text = trim(line);
  if (text.empty()) return LineKind::kBlank;
  if (text == "#" || text.starts_with("# ") || is_remark(text)) return LineKind::kComment;
  if (text.starts_with("instruction trace error")) return LineKind::kTraceError;
  const size_t branches = find_branches(line);
  const std::optional<FrameLine> frame = parse_frame_line(line.substr(0, branches));
  const std::optional<HeaderLine> parsed = parse_header_line(line);
  if (branches != std::string_view::npos &&
      (trim(line.substr(0, branches)).empty() || (frame && !parsed))) {
    return LineKind::kBranches;
  }
  if (frame && line.starts_with('\t') && !(parsed && parsed->time && parsed->tid))
    return LineKind::kChainFrame;
  if (parsed && (parsed->time || parsed->tid || !frame || !frame->has_module_field ||
                 parsed->rest.size() > 16)) {
    header = *parsed;
    return trim_left(header.rest).starts_with("PERF_RECORD_") ? LineKind::kSideBand
                                                              : LineKind::kHeader;
  }
  if (text.starts_with('#') || text.starts_with("//") || text.starts_with("; "))
    return LineKind::kComment;
  if (text.size() == line.size() && parse_number(text)) return LineKind::kRepeat;

  return classify_loose_line(line, frame);
}

}  // namespace inlinegrind
