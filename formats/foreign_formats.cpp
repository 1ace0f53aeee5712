// perf script text and folded stacks have no signature, and many other tools print lines that look
// like theirs: indented numbers, or words and a count. Those tools do have signatures, so they are
// ruled out first. Each is known by how one of its first lines begins.
#include "formats/foreign_formats.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/perf_script/header_line.h"

namespace inlinegrind {
namespace {

struct ForeignFormat {
  std::string_view name;
  /// One a line. They are compared without the line's indent.
  std::string_view openings;
  std::string_view remedy;
  /// For a line that no fixed text opens.
  bool (*has_line)(std::string_view line) = nullptr;
};

/// "    12.50%  demo ..."
bool starts_with_percentage(std::string_view line) {
  std::string_view word = take_word(line);
  return consume_suffix(word, "%") && contains(word, ".") && parse_seconds(word);
}

/// "        libc.so.1`read+0xa"
bool is_dtrace_frame(std::string_view line) {
  return line.starts_with("  ") && contains(take_word(line), "`");
}

/// "goroutine 1 [running]:"
bool is_goroutine_heading(std::string_view line) {
  return line.starts_with("goroutine ") && line.ends_with("]:");
}

/// "    -                demo (412)", between a stack and its count.
bool is_bcc_task(std::string_view line) {
  return line.starts_with("    -                ") && line.ends_with(')');
}

bool opens_json(std::string_view line) {
  line = trim(line);
  return line == "{" || line == "[" || line.starts_with("{\"") || line.starts_with("[{");
}

constexpr std::string_view kGivePerfData = "give the perf.data file itself";

constexpr std::array kForeignFormats = {
    ForeignFormat{"a profile in pprof's text form",
                  "heap profile: \n--- heapz\n--- threadz\n--- contention\n--- mutex:\n"
                  "goroutine profile: total\nthreadcreate profile: total",
                  "convert it with go tool pprof -proto, or fetch it without debug=1"},
    ForeignFormat{"a jemalloc heap profile", "heap_v2/", "convert it with jeprof --collapsed"},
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
    ForeignFormat{"the output of DTrace", "", "fold it with FlameGraph's stackcollapse.pl",
                  is_dtrace_frame},
    ForeignFormat{"the output of bpftrace",
                  "@[\n@: ", "fold it with FlameGraph's stackcollapse-bpftrace.pl"},
    ForeignFormat{"the output of a BCC tool", "", "run the tool with -f for folded stacks",
                  is_bcc_task},
    ForeignFormat{"a dump of Java threads", "Full thread dump ",
                  "fold it with FlameGraph's stackcollapse-jstack.pl"},
    ForeignFormat{"a backtrace of GDB", "#0  ", "fold it with FlameGraph's stackcollapse-gdb.pl"},
    ForeignFormat{"the output of macOS's sample", "Analysis of sampling ",
                  "fold it with FlameGraph's stackcollapse-sample.awk"},
    ForeignFormat{"a report of gprof", "Flat profile:", "it holds no stacks; use --record"},
    ForeignFormat{"a report of callgrind_annotate", "Profile data file '",
                  "give the callgrind.out file itself"},
    ForeignFormat{"a heap profile of Massif",
                  "time_unit: ", "run Massif with --xtree-memory=full, and give the .kcg file"},
    ForeignFormat{"JSON", "", "export the profile as folded stacks or for pprof", opens_json},
};

bool has_opening(std::string_view line, std::string_view openings) {
  while (!openings.empty()) {
    if (trim_left(line).starts_with(take_until(openings, '\n'))) return true;
  }
  return false;
}

/// Such a line outweighs any other, which may be what the profiled program printed.
bool is_surely_a_sample(std::string_view line) {
  const std::optional<HeaderLine> header = parse_header_line(line);
  if (header && header->time && header->tid) return true;
  line = trim_right(line);
  return contains(line, ";") && parse_seconds(line.substr(line.rfind(' ') + 1));
}

}  // namespace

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

}  // namespace inlinegrind
