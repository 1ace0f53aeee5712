#include "cli/options/option_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text/text.h"
#include "cli/options/general_options.h"
#include "formats/registry.h"

namespace inlinegrind {
namespace {

/// Continues a line that is `indent` columns long, and indents the next lines as far.
std::string wrapped(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 80;
  std::string result;
  size_t column = indent;
  for (std::string_view word; !(word = take_word(text)).empty(); column += word.size()) {
    if (column > indent && column + 1 + word.size() > kWidth) {
      result += "\n" + std::string(column = indent, ' ');
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += word;
  }
  return result + "\n";
}

std::vector<OptionGroup> gather_sections() {
  std::vector<OptionGroup> groups = {
      {"Output",
       {&option::format(), &option::kOutput, &option::kOpen, &option::kNames, &option::kShortNames,
        &option::kSourceMap, &option::kArguments, &option::kWeight}},
      {"Recording",
       {&option::kRecord, &option::kAttach, &option::kRecorder, &option::kHeap, &option::kDuration,
        &option::kRepeat, &option::kKeep, &option::kPerfArg}},
      {"Waiting and threads", {&option::kWall, &option::kJoinWorkers}},
      {"Finding names",
       {&option::kNoInline, &option::kInline, &option::kNoBinaries, &option::kNoRepair,
        &option::kSymfs, &option::kDebugDir, &option::kKallsyms, &option::kVmlinux,
        &option::kInlineSource}},
      {"Choosing samples",
       {&option::kEventFilter, &option::kOnlyPid, &option::kOnlyTid, &option::kOnlyComm,
        &option::kMatchComm, &option::kOnlyCpu, &option::kTime, &option::kFocus, &option::kIgnore}},
      {"Simplifying stacks",
       {&option::kMine, &option::kHide, &option::kShow, &option::kHideFile, &option::kHideModule,
        &option::kMergeThreads, &option::kCollapseRecursion}},
      {"Comparing", {&option::kBase, &option::kRuns, &option::kNormalize, &option::kFailAbove}},
  };
  for (const Format* format : input_formats()) groups.push_back(format->reader_options);
  for (const Format* format : output_formats()) groups.push_back(format->writer_options);
  groups.push_back({"Running",
                    {&option::kJobs, &option::kNoPager, &option::kQuiet, &option::kStrict,
                     &option::kTolerance, &option::kTimings, &option::kHelp, &option::kVersion}});

  std::vector<OptionGroup> sections;
  for (const auto& [title, options] : groups) {
    if (options.empty()) continue;
    if (sections.empty() || title != sections.back().title) sections.push_back({title});
    sections.back().options.insert(sections.back().options.end(), options.begin(), options.end());
  }
  return sections;
}

constexpr std::array kExamples = {
    Example{"inlinegrind --record --open -- ./app",
            "Profile a program and show it in KCachegrind."},
    Example{"inlinegrind -f folded perf.data | flamegraph.pl > flame.svg", "Draw a flame graph."},
    Example{"inlinegrind -f report callgrind.out.1234", "Read a Valgrind profile in the terminal."},
};

constexpr std::array kVariables = {
    Variable{"DEBUGINFOD_URLS", "Servers to ask for binaries and debug files, by build id."},
    Variable{"OBJDUMP", "The objdump that lists Arm and RISC-V code."},
    Variable{"PERF", "The perf program to record with."},
    Variable{"PERF_BUILDID_DIR", "A build-id cache to search, besides ~/.debug."},
    Variable{"NO_COLOR", "Turns off colour in reports."},
    Variable{"PAGER", "Shows output that is longer than the terminal; the default is less."},
    Variable{"TMPDIR", "Holds what of a recording has to wait, or a perf.data file from a pipe."},
};

}  // namespace

std::string help_text() {
  constexpr size_t kSynopsisWidth = 24;
  std::string text = "Examples:\n";
  for (const Example& example : examples())
    text += fmt::format("  {}\n      {}\n", example.command, example.meaning);
  text += fmt::format("\nUsage: {}\n       {}\n\n{}", kUsage, kRecordUsage, wrapped(about(), 0));
  for (const OptionGroup& section : option_sections()) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Option& option : options_in(section)) {
      text += fmt::format("  {:{}}{}", synopsis_of(option), kSynopsisWidth,
                          wrapped(description_of(option), kSynopsisWidth + 2));
    }
  }
  return text + "\n" + wrapped(kExitStatus, 0);
}

const TextOption& option::format() {
  static std::vector<std::string_view> names;
  static std::string help;
  static const TextOption declared = [] {
    std::vector<std::string_view> endings;
    for (const Format* each : output_formats()) {
      names.push_back(each->name);
      endings.insert(endings.end(), each->endings.begin(), each->endings.end());
    }
    help = fmt::format(
        "The format of every output. Without it, the ending of an output's name decides ({}), else "
        "{}.",
        fmt::join(endings, ", "), names.front());
    TextOption made("format", "FORMAT", help);
    made.letter = 'f';
    made.choices = names;
    return made;
  }();
  return declared;
}

std::span<const OptionGroup> option_sections() {
  static const std::vector<OptionGroup> sections = gather_sections();
  return sections;
}

std::string about() {
  return fmt::format(
      "Converts profiles, and makes every inlined function a real function with calls. An INPUT is "
      "{}, perhaps compressed. It defaults to perf.data, - is standard input, and several are "
      "merged.",
      list_of_input_formats());
}

std::span<const Variable> environment_variables() { return kVariables; }
std::span<const Example> examples() { return kExamples; }

std::string synopsis_of(const Option& option) {
  return fmt::format("{}--{}{}{}", option.letter != '\0' ? fmt::format("-{}, ", option.letter) : "",
                     option.name, needs_value(option) ? " " : "", option.value);
}

std::string description_of(const Option& option) {
  if (option.choices.empty()) return std::string(option.help);
  return fmt::format("{} One of: {}.", option.help, fmt::join(option.choices, ", "));
}

}  // namespace inlinegrind
