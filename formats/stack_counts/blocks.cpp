// BCC's tools and DTrace print a stack as a block of indented lines, whose last is its count. BCC
// names the task in a line of the block. DTrace prints an aggregation's other keys less indented
// than the frames, and a blank line between two stacks of one entry.

#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/stack_counts/counted_stacks.h"
#include "formats/stack_counts/stack_counts.h"

namespace inlinegrind {
namespace {

struct BccTask {
  std::string_view name;
  std::optional<int32_t> pid;
};

/// "-   demo (412)" from profile and offcputime, "demo [412]" from stackcount, and "target:  demo
/// 412" or "waker:  demo" from offwaketime and wakeuptime.
std::optional<BccTask> parse_bcc_task(std::string_view line) {
  const bool has_role = consume_prefix(line, "target: ") || consume_prefix(line, "waker: ");
  const bool has_dash = !has_role && consume_prefix(line, "- ");
  const size_t blank = line.rfind(' ');
  std::string_view id = blank == std::string_view::npos ? "" : line.substr(blank + 1);
  const bool is_marked = has_role || (consume_prefix(id, has_dash ? "(" : "[") &&
                                      consume_suffix(id, has_dash ? ")" : "]"));
  const std::optional<int32_t> pid = is_marked ? parse_number<int32_t>(id) : std::nullopt;
  if (!pid && !has_role) return std::nullopt;
  return BccTask{trim(pid ? line.substr(0, blank) : line), pid};
}

/// "Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end."
bool is_bcc_title(std::string_view line) {
  return line.starts_with("Sampling at ") ||
         (line.starts_with("Tracing ") &&
          (contains(line, " stack") || contains(line, " functions for ")));
}

/// "libc.so.1`read+0xa"
bool is_dtrace_frame(std::string_view line) { return contains(take_word(line), "`"); }

size_t indent_of(std::string_view line) { return line.size() - trim_left(line).size(); }

/// DTrace indents frames by 14 columns, keys by 2, and numbers so that they end in one column.
constexpr size_t kDtraceFrameIndent = 14;

enum class Tracer : uint8_t { kUnknown, kBcc, kDtrace };

/// Which tracer's block stands first in `head`.
Tracer tracer_of(std::string_view head) {
  constexpr size_t kLinesJudged = 10'000;
  Tracer titled = Tracer::kUnknown;
  Tracer of_block = Tracer::kUnknown;
  for (size_t judged = 0; judged < kLinesJudged && !head.empty(); ++judged) {
    const std::string_view whole = take_line(head);
    const std::string_view line = trim(whole);
    if (line.empty()) continue;
    const bool ends_in_number = parse_number<Cost>(line.substr(line.rfind(' ') + 1)).has_value();
    if (is_bcc_title(line)) {
      titled = Tracer::kBcc;
    } else if (indent_of(whole) == 0) {
      of_block = Tracer::kUnknown;
    } else if (is_dtrace_frame(line) && !ends_in_number) {
      of_block = Tracer::kDtrace;
    } else if (of_block == Tracer::kDtrace ? ends_in_number
                                           : of_block == Tracer::kBcc && parse_number<Cost>(line)) {
      return of_block;
    } else if (of_block != Tracer::kDtrace) {
      of_block = parse_bcc_task(line) ? Tracer::kBcc : titled;
    }
  }
  return Tracer::kUnknown;
}

class BlockReader {
 public:
  BlockReader(Input& input, const ReadContext& context)
      : input_(input),
        context_(context),
        stack_(context),
        warnings_(context.diagnostics, input.name(), "line"),
        is_dtrace_(tracer_of(input.peek(size_t{1} << 20)) == Tracer::kDtrace) {}

  void read() {
    for_each_line(input_, [&](std::string_view whole, uint64_t number, bool) {
      const std::string_view line = trim(whole);
      if (line.empty()) return stack_.end_part();
      if (indent_of(whole) == 0 || (!is_dtrace_ && is_bcc_title(line)))
        return read_remark(line, number);
      if (!stack_.has_frames()) opened_at_ = number;
      if (const std::optional<Cost> cost = parse_number<Cost>(line); cost && !is_key(whole))
        return count(*cost);
      if (is_dtrace_) return read_dtrace_line(whole);
      read_bcc_line(line);
    });
    drop_unfinished();
    warnings_.finish();
  }

 private:
  /// In DTrace, a number that is a key ends in column 9, and a count in column 16 or later.
  bool is_key(std::string_view whole) const {
    return is_dtrace_ && !stack_.has_frames() && trim_right(whole).size() < kDtraceFrameIndent;
  }

  void drop_unfinished() {
    if (stack_.has_frames()) warnings_.add(opened_at_, "this stack has no count, and is skipped");
    stack_.clear();
    task_.clear();
  }

  void read_remark(std::string_view line, uint64_t number) {
    // BCC's messages go to standard error, and so may land in the middle of a block.
    if (line.starts_with("WARNING: ") && contains(line, " stack traces "))
      return warnings_.add(number, printable(line));
    drop_unfinished();
    if (is_bcc_title(line)) counts_waits_ = contains(line, " time (us) ");
  }

  void read_bcc_line(std::string_view line) {
    // Of a waker and its target, the one that ends the block is the thread.
    if (!task_.empty()) stack_.add_frame(std::exchange(task_, {}));
    if (const std::optional<BccTask> task = parse_bcc_task(line)) {
      stack_.set_task(task->name, task->pid);
      if (starts_with_any(line, "waker: target:"))
        task_ = fmt::format("{} {}", take_word(line), task->name);
    } else if (line != "-" && !line.starts_with("--")) {
      stack_.add_frame(line);
    }
  }

  void read_dtrace_line(std::string_view whole) {
    std::string_view line = trim(whole);
    if (contains(line, "- Distribution -"))
      throw Error("a stack has a histogram for its value; use count() or sum()");
    if (indent_of(whole) >= kDtraceFrameIndent || is_dtrace_frame(line))
      return stack_.add_frame(line);
    // "  0  64091   :tick-60s" says which probe printed.
    if (std::string_view rest = line;
        parse_number(take_word(rest)) && parse_number(take_word(rest)) && contains(rest, ":"))
      return;
    // Keys that follow the stack share their line with the count.
    const size_t blank = line.rfind(' ');
    const std::optional<Cost> cost = stack_.has_frames() && blank != std::string_view::npos
                                         ? parse_number<Cost>(line.substr(blank + 1))
                                         : std::nullopt;
    if (cost) line = line.substr(0, blank);
    // Columns are two or more blanks apart.
    while (!(line = trim(line)).empty()) {
      const std::string_view key = line.substr(0, line.find("  "));
      stack_.add_key(key);
      line.remove_prefix(key.size());
    }
    if (cost) count(*cost);
  }

  void count(Cost cost) {
    // Early versions of offcputime printed the task's name like a frame.
    if (counts_waits_) stack_.take_last_frame_as_task();
    task_.clear();
    stack_.count(
        context_.builder.add_event(counts_waits_ ? Event{std::string(kOffCpuEvent), "microseconds"}
                                                 : Event{"samples", "count"}),
        cost);
  }

  Input& input_;
  const ReadContext& context_;
  CountedStack stack_;
  PositionWarnings warnings_;
  bool is_dtrace_;
  bool counts_waits_ = false;
  uint64_t opened_at_ = 0;
  /// The last line, if it named a waker or a target.
  std::string task_;
};

}  // namespace

bool is_stack_blocks(std::string_view head) { return tracer_of(head) != Tracer::kUnknown; }

void read_stack_blocks(Input& input, const ReadContext& context) {
  BlockReader(input, context).read();
}

}  // namespace inlinegrind
