#include "formats/perf_script/header_line.h"

#include <algorithm>

#include "base/text/text.h"

// Nothing in the text says which fields were chosen, and a thread's name may look like any of them.
// Where only the spacing tells, it is perf's: ids take 5 or 7 columns, periods 10, addresses 16.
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

}  // namespace inlinegrind
