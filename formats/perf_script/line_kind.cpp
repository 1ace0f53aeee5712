// Nothing in the text says which fields were chosen, and a thread's name may look like any of them.
// Where that is ambiguous, perf's padding decides: ids take 5 or 7 columns, periods 10 and
// addresses 16.
#include "formats/perf_script/line_kind.h"

#include <algorithm>

#include "base/text/text.h"
#include "model/module.h"

namespace inlinegrind {
namespace {

constexpr size_t kPeriodColumns = 10;

struct Word {
  std::string_view text;
  /// With the blanks before it.
  size_t width = 0;
};

Word take_first(std::string_view& line) {
  const size_t before = line.size();
  const std::string_view text = take_word(line);
  return {text, before - line.size()};
}

/// Also removes the blanks before the word.
Word take_last(std::string_view& line) {
  line = trim_right(line);
  const size_t before = line.size();
  const std::string_view text(std::find_if(line.rbegin(), line.rend(), is_blank).base(),
                              line.end());
  line = trim_right(line.substr(0, before - text.size()));
  return {text, before - line.size()};
}

Word last_of(std::string_view line) { return take_last(line); }

std::optional<uint64_t> as_time(std::string_view word) {
  return consume_suffix(word, ":") && contains(word, ".") ? parse_seconds(word) : std::nullopt;
}

std::optional<int32_t> as_cpu(std::string_view word) {
  return consume_prefix(word, "[") && consume_suffix(word, "]") ? parse_number<int32_t>(word)
                                                                : std::nullopt;
}

bool read_ids(std::string_view word, HeaderLine& header) {
  const size_t slash = word.find('/');
  const auto tid = parse_number<int32_t>(word.substr(slash + 1));
  const auto pid =
      slash != std::string_view::npos ? parse_number<int32_t>(word.substr(0, slash)) : std::nullopt;
  if (!tid || (slash != std::string_view::npos && !pid)) return false;
  header.pid = pid;
  header.tid = tid;
  return true;
}

bool is_task_field(std::string_view word) {
  HeaderLine unused;
  return as_cpu(word) || read_ids(word, unused);
}

/// Removes what -F misc and -F tod put between the CPU and the time.
void drop_extra_columns(std::string_view& head) {
  std::string_view rest = head;
  Word word = take_last(rest);
  if (word.text.size() >= 8 && word.text[2] == ':' && word.text[5] == ':' &&
      std::ranges::count(last_of(rest).text, '-') == 2) {
    take_last(rest);
    head = rest;
    word = take_last(rest);
  }
  if (word.text.size() <= 3 && word.text.find_first_not_of("KUHGgMESp") == std::string_view::npos &&
      is_task_field(last_of(rest).text))
    head = rest;
}

/// Reads "comm pid/tid [cpu]" from the right.
void read_task(std::string_view head, HeaderLine& header) {
  drop_extra_columns(head);
  if ((header.cpu = as_cpu(last_of(head).text))) take_last(head);
  if (read_ids(last_of(head).text, header)) take_last(head);
  if (!trim(head).empty()) header.comm = trim(head);
}

/// The same where no time sets the period apart.
void read_task_and_period(std::string_view head, HeaderLine& header) {
  std::string_view rest = head;
  const Word last = take_last(rest);
  if (const auto number = parse_number(last.text)) {
    const std::string_view before = last_of(rest).text;
    const bool padded_as_id =
        last.width > 5 && last.width <= 8 && parse_number(before) && last_of(rest).width <= 5;
    if (last.width >= kPeriodColumns + (rest.empty() ? 0 : 1) ||
        (is_task_field(before) && !padded_as_id)) {
      header.period = number;
      head = rest;
    }
  }
  read_task(head, header);
}

bool is_event(std::string_view word) {
  return word.size() > 1 && word.ends_with(':') && !word.starts_with("PERF_RECORD_");
}

/// "DEFERRED CALLCHAIN [cookie: 700000001]"
std::optional<uint64_t> as_deferred_cookie(std::string_view text) {
  text = trim_left(text);
  return consume_prefix(text, "DEFERRED CALLCHAIN [cookie: ") ? parse_hex(take_until(text, ']'))
                                                              : std::nullopt;
}

/// Reads "period event:".
void read_after_time(std::string_view rest, HeaderLine& header) {
  if ((header.deferred_cookie = as_deferred_cookie(rest))) return;
  std::string_view ahead = rest;
  Word word = take_first(ahead);
  if (const auto number = parse_number(word.text)) {
    std::string_view further = ahead;
    const Word next = take_first(further);
    if (is_event(next.text) ||
        (word.width < kAddressColumns &&
         (next.text.empty() || parse_hex(next.text) || next.text.starts_with("0x")))) {
      header.period = number;
      rest = ahead;
      word = take_first(ahead);
    }
  }
  // A raw event is called "raw 0x1c4:".
  if (word.text == "raw" && trim_left(ahead).starts_with("0x")) {
    const std::string_view code = take_word(ahead);
    word.text = {word.text.begin(), code.end()};
  }
  if (is_event(word.text)) {
    header.event = word.text.substr(0, word.text.size() - 1);
    rest = ahead;
  }
  header.rest = rest;
}

constexpr size_t kNotFound = std::string_view::npos;

/// Where the last balanced bracket group starts, if a blank sets it off from the symbol.
size_t module_start(std::string_view text) {
  int depth = 0;
  for (size_t at = text.ends_with(')') ? text.size() : 0; at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at == 0 || is_blank(text[at - 1]) ? at : kNotFound;
  }
  return kNotFound;
}

/// Removes a final "+0x1c".
std::optional<uint64_t> take_offset(std::string_view& text) {
  const size_t plus = text.rfind("+0x");
  const auto offset = plus != kNotFound ? parse_hex(text.substr(plus + 1)) : std::nullopt;
  if (offset) text = text.substr(0, plus);
  return offset;
}

/// Reads "0x4005d0", perhaps with a build id before it and "(module)" after it.
std::optional<uint64_t> take_branch_address(std::string_view& text) {
  size_t length = text.find_first_of("/( \t");
  std::string_view number = text.substr(0, length);
  text.remove_prefix(number.size());
  if (text.starts_with('(') || text.starts_with(" (")) {  // perf 6.12 puts a blank between them
    length = text.find(")/");
    text.remove_prefix(length != kNotFound ? length + 1 : text.size());
  }
  number.remove_prefix(number.rfind(':') + 1);
  return number.starts_with("0x") ? parse_hex(number) : std::nullopt;
}

/// What perf prints beside samples: its own messages, and -F regs, insn or srccode.
bool is_annotation(std::string_view text) {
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

std::optional<HeaderLine> parse_header_line(std::string_view line) {
  HeaderLine header;
  std::optional<HeaderLine> untimed;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view head = line.substr(0, line.size() - rest.size());
    const std::string_view word = take_word(rest);
    if (word.starts_with("PERF_RECORD_") && !untimed) {
      read_task(head, header);
      header.rest = line.substr(head.size());
      return header;
    }
    if (word == "DEFERRED" && !untimed &&
        (header.deferred_cookie = as_deferred_cookie(line.substr(head.size())))) {
      read_task(head, header);
      return header;
    }
    if (!word.ends_with(':')) continue;
    // A thread's name has 15 bytes, so a time further on than this is part of a payload.
    constexpr size_t kLongestNameAndId = 24;
    if ((header.time = as_time(word)) && (!untimed || trim(head).size() <= kLongestNameAndId)) {
      read_task(head, header);
      read_after_time(rest, header);
      return header;
    }
    if (!is_event(word) || untimed) continue;
    HeaderLine candidate{.event = word.substr(0, word.size() - 1), .rest = rest};
    read_task_and_period(head, candidate);
    // "-F comm,event" has nothing else to tell it from prose, except that the event is last.
    const bool plausible =
        trim(head).size() <= 16 && (trim(rest).empty() || take_first(rest).width > kAddressColumns);
    if (candidate.tid || candidate.cpu || candidate.period || (plausible && line.ends_with(' ')) ||
        (plausible && !trim(candidate.rest).empty())) {
      untimed = candidate;
    }
    rest = candidate.rest;
  }
  return untimed;
}

HeaderLine parse_plain_header(std::string_view line) {
  HeaderLine header;
  std::string_view head = line;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view from_here = rest;
    const Word word = take_first(rest);
    if (word.width > kAddressColumns && parse_hex(word.text)) {
      header.rest = from_here;
      head.remove_suffix(from_here.size());
      break;
    }
  }
  read_task_and_period(head, header);
  return header;
}

std::string_view frame_in_header(std::string_view rest) {
  // Memory details come before the frame, and may have an address and a symbol of their own.
  const bool has_module = trim_right(rest).ends_with(')');
  std::string_view found;
  bool found_wide = false;
  int depth = 0;
  for (std::string_view ahead = rest; !ahead.empty();) {
    const std::string_view from_here = ahead;
    const Word word = take_first(ahead);
    const bool is_first = from_here.size() == rest.size();
    const bool wide = word.width >= kAddressColumns;
    if (depth == 0 && parse_hex(word.text) && !word.text.starts_with("0x")) {
      const bool before_symbol = has_module && !trim_left(ahead).starts_with('(') &&
                                 word.text.size() >= 3 && std::ranges::any_of(word.text, is_digit);
      if (wide ||
          (!found_wide && (before_symbol || (is_first && (has_module || !contains(ahead, "="))))))
        found = trim_left(from_here);
      found_wide = found_wide || wide;
    }
    depth +=
        static_cast<int>(std::ranges::count(word.text, '(') - std::ranges::count(word.text, ')'));
  }
  return found;
}

std::optional<FrameLine> parse_frame_line(std::string_view line) {
  std::string_view number = take_word(line);
  line = trim(line);
  // Recent LLVM tests print "buildid:address".
  constexpr size_t kShortestBuildId = 8;
  if (const size_t colon = number.find(':');
      line.empty() && colon != kNotFound && colon >= kShortestBuildId &&
      std::all_of(number.begin(), number.begin() + colon, is_hex_digit)) {
    number.remove_prefix(colon + 1);
  }
  const auto address = parse_hex(number);
  if (!address) return std::nullopt;
  FrameLine frame{.address = *address, .bare = line.empty()};

  // "([kernel.kallsyms].init.text)" and the like are one group too.
  if (const size_t open = module_start(line); open != kNotFound) {
    frame.module = line.substr(open + 1, line.size() - open - 2);
    frame.has_module_field = true;
    frame.file_offset = take_offset(frame.module);
    consume_suffix(frame.module, kDeletedSuffix);
    frame.inlined = frame.module == "inlined";
    if (frame.inlined || frame.module == "[unknown]" || frame.module == "unknown")
      frame.module = {};
    line = trim_right(line.substr(0, open));
  }
  // Old perf printed offsets that are really negative load addresses.
  if (const auto offset = take_offset(line); offset && *offset < (uint64_t{1} << 31))
    frame.symbol_offset = static_cast<uint32_t>(*offset);
  if (line != "[unknown]") frame.symbol = line;
  return frame;
}

std::optional<SourceLine> parse_source_line(std::string_view line) {
  if (!line.starts_with(' ')) return std::nullopt;
  line = trim(line);
  SourceLine source{.inlined = consume_suffix(line, "(inlined)")};
  line = trim_right(line.substr(0, line.find(" (discriminator ")));
  if (line.empty()) return source.inlined ? std::optional(source) : std::nullopt;
  if (const size_t open = line.rfind('['); line.ends_with(']') && open != kNotFound) {
    return parse_hex(line.substr(open + 1, line.size() - open - 2)) ? std::optional(source)
                                                                    : std::nullopt;
  }
  if (const size_t plus = line.rfind('+');
      plus != kNotFound && parse_number(line.substr(plus + 1)) && !parse_frame_line(line)) {
    return source;  // "work+16"
  }
  const size_t colon = line.rfind(':');
  if (colon == kNotFound) return std::nullopt;
  const auto number = parse_number<uint32_t>(line.substr(colon + 1));
  if (!number && line.substr(colon + 1) != "?") return std::nullopt;
  if (line.substr(0, colon) != "??") source.file = line.substr(0, colon);
  source.line = number.value_or(0);
  return source;
}

size_t find_branches(std::string_view line) {
  for (size_t at = line.find("0x"); at != kNotFound; at = line.find("0x", at + 1)) {
    size_t start = at;
    if (at > 0 && line[at - 1] == ':') start = line.find_last_of(" \t", at) + 1;
    std::string_view rest = line.substr(start);
    if ((start == 0 || is_blank(line[start - 1])) && take_branch_address(rest) &&
        consume_prefix(rest, "/") && take_branch_address(rest))
      return start;
  }
  return kNotFound;
}

bool parse_branches(std::string_view entries, std::vector<PrintedBranch>& branches) {
  while (!(entries = trim_left(entries)).empty()) {
    const auto from = take_branch_address(entries);
    const auto to = consume_prefix(entries, "/") ? take_branch_address(entries) : std::nullopt;
    if (!from || !to) return false;
    std::string_view flags =
        consume_prefix(entries, "/") && !entries.starts_with(' ') ? take_word(entries) : "";
    if (!take_until(flags, '/').ends_with('N') && (*from != 0 || *to != 0))
      branches.push_back({*from, *to});
  }
  return true;
}

LineKind classify_line(std::string_view line, HeaderLine& header) {
  const std::string_view text = trim(line);
  if (text.empty()) return LineKind::kBlank;
  if (text == "#" || text.starts_with("# ") || is_annotation(text)) return LineKind::kComment;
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
