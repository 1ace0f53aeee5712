// Nearly every field of the text is optional, so some lines could be from any tool: an indented
// number is a frame, and a word with a colon an event. One line that only perf prints settles the
// matter. Without one, the lines that are laid out in perf's columns must outnumber the rest.
#include <algorithm>

#include "base/text.h"
#include "formats/perf_script/frame_line.h"
#include "formats/perf_script/line_kind.h"
#include "formats/perf_script/perf_script.h"

namespace inlinegrind {
namespace {

enum class Evidence : uint8_t { kNone, kAgainst, kFits, kProof };

/// perf sets an address two blanks off the field before it, and pads it.
bool ends_in_address_column(std::string_view line) {
  const std::string_view before = trim_right(line.substr(0, line.rfind(' ')));
  return line.size() - before.size() == kAddressColumns + 2;
}

/// Folded stacks end each line with a count, and their names may look like anything. An address
/// such as 401136 looks like a count too, and only its column tells.
bool may_be_folded(std::string_view line) {
  return !is_blank(line.front()) && parse_seconds(line.substr(line.rfind(' ') + 1)) &&
         (contains(line, ";") || !ends_in_address_column(line));
}

Evidence of_header(std::string_view line, const HeaderLine& header) {
  if (may_be_folded(line) && (!header.time || contains(line, ";"))) return Evidence::kAgainst;
  if (header.time && header.tid) return Evidence::kProof;
  // Only a tracepoint, which has a colon in its name, is followed by free text.
  const bool fits = trim(header.rest).empty() || contains(header.event, ":") ||
                    !frame_in_header(header.rest).empty();
  return fits ? Evidence::kFits : Evidence::kAgainst;
}

Evidence of_frame(std::string_view line) {
  const FrameLine frame = parse_frame_line(line).value_or(FrameLine());
  if (may_be_folded(line)) return Evidence::kAgainst;
  if (frame.has_module_field && (frame.module.starts_with('/') || frame.module.starts_with('[')))
    return Evidence::kProof;
  std::string_view rest = line;
  const std::string_view address = take_word(rest);
  const bool is_in_column = is_blank(line.front()) && line.size() - rest.size() >= kAddressColumns;
  const bool is_placed = line.starts_with('\t') || frame.symbol_offset || frame.has_module_field;
  return is_in_column || (is_placed && std::ranges::any_of(address, is_digit)) ? Evidence::kFits
                                                                               : Evidence::kAgainst;
}

/// `rest` is the text after the line.
Evidence of_line(std::string_view line, std::string_view rest) {
  HeaderLine header;
  switch (classify_line(line, header)) {
    case LineKind::kSideBand:
    case LineKind::kBranches:
      return Evidence::kProof;
    case LineKind::kHeader:
      return of_header(line, header);
    case LineKind::kChainFrame:
    case LineKind::kFrame:
      return of_frame(line);
    case LineKind::kOther:
      if (!may_be_folded(line) && !frame_in_header(parse_plain_header(line).rest).empty())
        return Evidence::kFits;
      // It may be a header that has neither time nor event.
      return rest.starts_with("\t ") || rest.starts_with("\tffff") ? Evidence::kNone
                                                                   : Evidence::kAgainst;
    default:
      return Evidence::kNone;
  }
}

}  // namespace

bool is_perf_script(std::string_view head) {
  constexpr size_t kLinesJudged = 100;
  size_t fitting = 0;
  size_t others = 0;
  while (!head.empty() && std::max(fitting, others) < kLinesJudged) {
    const std::string_view line = take_line(head);
    if (contains(line, {"\0", 1})) return false;
    const Evidence evidence = of_line(line, head);
    if (evidence == Evidence::kProof) return true;
    fitting += evidence == Evidence::kFits ? 1 : 0;
    others += evidence == Evidence::kAgainst ? 1 : 0;
  }
  return fitting > others;
}

}  // namespace inlinegrind
