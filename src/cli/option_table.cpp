#include "cli/option_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "formats/registry.h"

namespace inlinegrind {
namespace {

Option format_option() {
  static std::string help;
  static std::string choices;
  std::vector<std::string_view> names;
  std::vector<std::string_view> endings;
  for (const Format* format : output_formats()) {
    names.push_back(format->name);
    for (std::string_view rest = format->endings; !rest.empty();)
      endings.push_back(take_word(rest));
  }
  help = fmt::format(
      "The format of every output. Without it, the ending of an output's name decides ({}), else "
      "{}.",
      fmt::join(endings, ", "), names.front());
  choices = fmt::format("{}", fmt::join(names, " "));
  return {"format", "FORMAT", help, 'f', false, choices};
}

constexpr std::array kOutput = {
    Option{"output", "FILE",
           "Write here; - is standard output. Repeat it for several formats in one pass. Without "
           "it, callgrind, pprof and html go to a file whose name is printed, and the others to "
           "standard output.",
           'o', true},
    Option{"open", "",
           "Show the result: callgrind in KCachegrind or QCachegrind, and a page in the browser."},
    Option{"names", "STYLE",
           "How functions are named. Readable is what a programmer would write, and the default on "
           "a terminal, with --open and in pages; elsewhere it is full. Short has no template "
           "arguments or parameters.",
           '\0', false, "readable full short"},
    Option{"short-names", "", "The same as --names short."},
    Option{"source-map", "OLD=NEW",
           "Replace the directory OLD by NEW in the paths of source files, and let their text be "
           "shown from there.",
           '\0', true},
    Option{"arguments", "",
           "Keep the program's arguments, which may hold secrets. Without this, outputs name only "
           "the program."},
    Option{"weight", "WEIGHT",
           "What folded stacks, reports, listings and pictures add up, and a page starts with; the "
           "default is the period.",
           '\0', false, "period samples"},
};

constexpr std::array kRecording = {
    Option{"record", "", "Run the COMMAND after -- under perf record, and convert the result."},
    Option{"attach", "PID", "Record a running process until Ctrl-C, and leave it running."},
    Option{"duration", "SECONDS", "With --attach, stop after this time."},
    Option{"keep", "FILE",
           "Keep the recording here. Without this it is kept only after a failure."},
    Option{"perf-arg", "ARGUMENT", "Pass an argument on to perf record, as in --perf-arg=-F4000.",
           '\0', true},
};

constexpr std::array kWaiting = {
    Option{"wall", "",
           "Profile elapsed time, with waits for locks, input and the CPU. A recording must have "
           "context switches, which --record and --attach then ask for."},
    Option{"join-workers", "",
           "Hang the stacks of OpenMP workers under the call that opened their region, and show "
           "busy waits as [spinning]."},
};

constexpr std::array kNames = {
    Option{"no-inline", "", "Leave inlined functions inside their hosts."},
    Option{"inline", "",
           "Resolve inlined functions. This is the default; stackcollapse-perf.pl has the option."},
    Option{"no-binaries", "",
           "Open no binaries. Names and inlined functions are only those that the input holds, and "
           "stacks are neither unwound nor repaired."},
    Option{
        "no-repair", "",
        "Keep the stacks as recorded: restore no functions, and join no stacks that were cut off."},
    Option{"symfs", "DIR", "Look for the recorded files under DIR."},
    Option{"debug-dir", "DIR",
           "Also look here for debug files, binaries and an unpacked perf archive.", '\0', true},
    Option{"kallsyms", "FILE", "Name kernel frames from this copy of /proc/kallsyms."},
    Option{"vmlinux", "FILE", "Resolve kernel frames, with inlines, from this kernel image."},
    Option{"inline-source", "SOURCE",
           "Where inline frames come from; auto takes pseudo probes where there is no DWARF.", '\0',
           false, "auto dwarf probes"},
};

constexpr std::array kChoosing = {
    Option{"event-filter", "NAME", "Keep only this event, which --fail-above then judges."},
    Option{"only-pid", "PID", "Keep these processes; a comma-separated list.", '\0', true},
    Option{"only-tid", "TID", "Keep these threads; a comma-separated list.", '\0', true},
    Option{"only-comm", "NAME", "Keep the threads of this name.", '\0', true},
    Option{"match-comm", "REGEX", "Keep the threads whose names match."},
    Option{"only-cpu", "CPU", "Keep these CPUs; a list such as 0,4-7.", '\0', true},
    Option{
        "time", "FROM,TO",
        "Keep this span: seconds as perf script prints them, from the first sample as in +2s,+5s, "
        "or shares as in 10%,50%. Either end may be empty."},
    Option{"focus", "REGEX", "Keep the stacks that have a matching function."},
    Option{"ignore", "REGEX", "Drop the stacks that have a matching function."},
};

constexpr std::array kSimplifying = {
    Option{"mine", "[=DIR]",
           "Fold library code into your own functions that call it. With DIR, your own are those "
           "whose sources lie there.",
           '\0', true},
    Option{"hide", "REGEX", "Fold matching functions into their callers."},
    Option{"show", "REGEX", "Fold all but the matching functions into their callers."},
    Option{"hide-file", "REGEX", "Fold the functions of matching source files into their callers."},
    Option{"hide-module", "REGEX",
           "Fold the functions of matching executables and libraries into their callers."},
    Option{"merge-threads", "", "Treat all threads and processes as one."},
    Option{"collapse-recursion", "", "Keep one round of each recursion."},
};

constexpr std::array kComparing = {
    Option{"base", "FILE",
           "Compare with this earlier profile, which may be of another build. Repeat it for "
           "several runs; several inputs are then runs too, and are not added up.",
           '\0', true},
    Option{"normalize", "", "Scale the base to the same total."},
    Option{"fail-above", "PERCENT",
           "Exit with 3 if time or instructions grew by more than this share of the base's total, "
           "and by more than noise. Exit with 4 if a failed program, noise or lost samples leave "
           "that open."},
};

constexpr std::array kRunning = {
    Option{"jobs", "N", "Use N threads, at most two for each core; the default is one for each.",
           'j'},
    Option{"no-pager", "", "Write long output straight to the terminal."},
    Option{"quiet", "", "Print nothing but errors.", 'q'},
    Option{"strict", "", "Fail, and write nothing, if anything is lost, cut off or unresolved."},
    Option{"tolerance", "PERCENT",
           "Let --strict pass this share of unresolved or cut-off samples. A damaged file still "
           "fails."},
    Option{"timings", "", "Print the time of each phase."},
    Option{"help", "", "Show this help.", 'h'},
    Option{"version", "", "Show the version."},
};

std::vector<OptionSection> gather_sections() {
  std::vector<OptionGroup> groups = {{"Output", kOutput},
                                     {"Recording", kRecording},
                                     {"Waiting and threads", kWaiting},
                                     {"Finding names", kNames},
                                     {"Choosing samples", kChoosing},
                                     {"Simplifying stacks", kSimplifying},
                                     {"Comparing", kComparing}};
  for (const Format* format : output_formats()) groups.push_back(format->options);
  groups.push_back({"Running", kRunning});

  std::vector<OptionSection> sections = {{groups.front().title, {format_option()}}};
  for (const auto& [title, options] : groups) {
    if (options.empty()) continue;
    if (title != sections.back().title) sections.push_back({title});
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
    Variable{"PERF_BUILDID_DIR", "A build-id cache to search, besides ~/.debug."},
    Variable{"NO_COLOR", "Turns off colour in reports."},
    Variable{"PAGER", "Shows output that is longer than the terminal; the default is less."},
    Variable{"TMPDIR", "Holds what of a recording has to wait, or a perf.data file from a pipe."},
};

}  // namespace

std::span<const OptionSection> option_sections() {
  static const std::vector<OptionSection> sections = gather_sections();
  return sections;
}

std::span<const Variable> environment_variables() { return kVariables; }
std::span<const Example> examples() { return kExamples; }

std::string synopsis_of(const Option& option) {
  return fmt::format("{}--{}{}{}", option.letter != '\0' ? fmt::format("-{}, ", option.letter) : "",
                     option.name, needs_value(option) ? " " : "", option.value);
}

std::string description_of(const Option& option) {
  std::string text(option.help);
  std::string_view choices = option.choices;
  for (std::string_view separator = " One of: "; !choices.empty(); separator = ", ")
    text.append(separator).append(take_word(choices));
  return option.choices.empty() ? text : text + ".";
}

}  // namespace inlinegrind
