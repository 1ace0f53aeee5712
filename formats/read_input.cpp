// Finds the reader for an input from its first bytes. An input that no reader takes is refused, by
// the name of its format where that is known.
#include "formats/read_input.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/perf_script/line_kind.h"
#include "formats/registry.h"
#include "formats/unread_profiles.h"

namespace inlinegrind {
namespace {

// perf script text and folded stacks have no signature, and many other tools print lines that look
// like theirs: indented numbers, or words and a count. Those tools do have signatures, so they are
// ruled out first. Each is known by how one of its first lines begins.

struct ForeignFormat {
  std::string_view name;
  /// The texts with which a telling line may start, after its indent. Newlines separate them.
  std::string_view openings;
  std::string_view remedy;
  /// Recognizes a telling line that starts with no fixed text.
  bool (*has_line)(std::string_view line) = nullptr;
};

/// "    12.50%  demo ..."
bool starts_with_percentage(std::string_view line) {
  std::string_view word = take_word(line);
  return consume_suffix(word, "%") && contains(word, ".") && parse_seconds(word);
}

/// "goroutine 1 [running]:"
bool is_goroutine_heading(std::string_view line) {
  return line.starts_with("goroutine ") && line.ends_with("]:");
}

bool opens_json(std::string_view line) {
  line = trim(line);
  return line == "{" || line == "[" || line.starts_with("{\"") || line.starts_with("[{");
}

constexpr std::string_view kGivePerfData = "give the perf.data file itself";

constexpr std::array kForeignFormats = {
    // Go's have no mappings, so pprof would convert them without their names.
    ForeignFormat{
        "a profile of Go in pprof's text form",
        "--- contention:\n--- mutex:\ngoroutine profile: total\nthreadcreate profile: total",
        "fetch it without debug=1"},
    ForeignFormat{"a profile in pprof's text form",
                  "heap profile: \n--- heapz\n--- threadz\n--- contention",
                  "convert it with go tool pprof -proto"},
    ForeignFormat{"a dump of goroutines", "", "fetch the goroutine profile without debug=2",
                  is_goroutine_heading},
    ForeignFormat{"a report of pprof",
                  "Showing nodes accounting for \nPeriodType: \n-----------+---",
                  "give the profile itself"},
    ForeignFormat{"the output of perf stat", "Performance counter stats for ",
                  "it holds no stacks; use perf record, or --record"},
    ForeignFormat{"the output of perf annotate", "Percent |", kGivePerfData},
    ForeignFormat{"the output of perf report", "", kGivePerfData, starts_with_percentage},
    ForeignFormat{"the output of ftrace", "# tracer: ", "record the events with perf record"},
    ForeignFormat{"the output of bpftrace without stacks",
                  "@[\n@: ", "count by stack, as in @[kstack, ustack, comm] = count()"},
    ForeignFormat{"a dump of Java threads", "Full thread dump ",
                  "fold it with FlameGraph's stackcollapse-jstack.pl"},
    ForeignFormat{"a backtrace of GDB", "#0  ", "fold it with FlameGraph's stackcollapse-gdb.pl"},
    ForeignFormat{"the output of macOS's sample", "Analysis of sampling ",
                  "fold it with FlameGraph's stackcollapse-sample.awk"},
    ForeignFormat{"a report of gprof", "Flat profile:", "it holds no stacks; use --record"},
    ForeignFormat{"a report of callgrind_annotate", "Profile data file '",
                  "give the callgrind.out file itself"},
    ForeignFormat{"a report of ms_print", "Massif arguments: ", "give the massif.out file itself"},
    ForeignFormat{"damaged JSON, or JSON of another kind", "",
                  "export the profile for pprof or speedscope, or as folded stacks", opens_json},
};

bool has_opening(std::string_view line, std::string_view openings) {
  while (!openings.empty()) {
    if (trim_left(line).starts_with(take_until(openings, '\n'))) return true;
  }
  return false;
}

/// One such line makes the text ours. Its other lines may be what the profiled program printed.
bool is_surely_a_sample(std::string_view line) {
  const std::optional<HeaderLine> header = parse_header_line(line);
  if (header && header->time && header->tid) return true;
  line = trim_right(line);
  return contains(line, ";") && parse_seconds(line.substr(line.rfind(' ') + 1));
}

/// Throws an Error that names the format and a way on, if `head` starts a file that another tool
/// wrote and that no reader here understands.
void refuse_foreign_format(std::string_view head) {
  // Enough for a title, or for the first stack of a format that is known by what follows one.
  constexpr size_t kLinesJudged = 100;
  // Blank lines and comments count only against this.
  constexpr size_t kMostLines = 100'000;
  std::vector<std::string_view> lines;
  for (size_t judged = 0; judged < kLinesJudged && lines.size() < kMostLines && !head.empty();) {
    const std::string_view line = lines.emplace_back(take_line(head));
    if (!trim(line).empty() && !line.starts_with('#')) ++judged;
  }
  if (std::ranges::any_of(lines, is_surely_a_sample)) return;
  for (const std::string_view line : lines) {
    for (const ForeignFormat& format : kForeignFormats) {
      if (has_opening(line, format.openings) ||
          (format.has_line != nullptr && format.has_line(line))) {
        throw Error("this is {}, which inlinegrind does not read; {}", format.name, format.remedy);
      }
    }
  }
}

const Format& recognize(Input& input) {
  // Comments and side-band records can fill megabytes before the first sample.
  for (const size_t size : {size_t{64} << 10, size_t{1} << 20, kMaxLineBytes + 2}) {
    const std::string_view head = input.peek(size);
    if (head.empty()) throw NoSamples("the input is empty");
    refuse_unread_profile(head);
    for (const Format* format : input_formats()) {
      if (format->signature == Signature::kLineLayout) refuse_foreign_format(head);
      if (format->recognizes(head)) return *format;
    }
    if (head.size() < size || contains(head, {"\0", 1})) break;
    if (head.size() > kMaxLineBytes && !contains(head, "\n")) {
      throw Error("line 1: the line is longer than the limit of {} MiB", kMaxLineBytes >> 20);
    }
  }
  const std::string_view head = input.peek(kPageSize);
  if (head.starts_with("\177ELF"))
    throw Error("unknown format: this is a program, not a profile; --record profiles one");
  if (head.starts_with('#') && !contains(head, "\n ") && !contains(head, "\n\t") &&
      contains(head, "# ===")) {
    throw NoSamples("there are only comments");
  }
  const std::string first_line = excerpt(head.substr(0, head.find('\n')));
  // Text whose lines end in CR alone is refused here, with a remedy.
  if (std::vector<char> buffer; !contains(head, {"\0", 1}) && contains(head, "\r"))
    LineBlocks(input).next(buffer);
  throw Error("unknown format: no samples of {}; it starts with {}", list_of_input_formats(),
              first_line);
}

}  // namespace

void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress) {
  try {
    // `perf record --threads` writes a directory.
    std::error_code ignored;
    const bool is_directory = std::filesystem::exists(path + "/data", ignored);
    Input input(is_directory ? path + "/data" : path, progress, name);
    const int64_t modified = input.modified();
    recognize(input).read(input, context);
    if (!context.builder.is_baseline())
      context.profile.metadata.written = earlier_of(context.profile.metadata.written, modified);
    if (const std::string damage = input.damage(); !damage.empty()) {
      context.diagnostics.warn(
          "{}: the compressed file is cut short or damaged ({}); what came before is used",
          input.name(), damage);
    }
  } catch (Error& error) {
    error.add_place(name);
    throw;
  }
}

void read_input(Input& live, const ReadContext& context) {
  constexpr size_t kMagicBytes = 16;
  try {
    for (const Format* format : input_formats()) {
      if (format->signature == Signature::kMagic && format->recognizes(live.peek(kMagicBytes)))
        return format->read(live, context);
    }
    recognize(live).read(live, context);
  } catch (Error& error) {
    error.add_place(live.name());
    throw;
  }
}

}  // namespace inlinegrind
