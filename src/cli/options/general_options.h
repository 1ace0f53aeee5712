// The options that belong to no format. option_table.cpp puts them into the sections of --help.
#pragma once

#include <sched.h>

#include <array>
#include <limits>

#include "base/options.h"
#include "binary/resolver.h"
#include "names/names.h"
#include "record/recorder.h"

namespace inlinegrind::option {

// Output
inline constexpr ListOption kOutput(
    "output", "FILE",
    "Write here; - is standard output. Repeat it for several formats in one pass. Without "
    "it, callgrind, pprof and html go to a file whose name is printed, and the others to "
    "standard output.",
    'o');
inline constexpr Switch kOpen(
    "open", "Show the result: callgrind in KCachegrind or QCachegrind, and a page in the browser.");
inline constexpr std::array<std::string_view, 3> kNamesWords = {"readable", "full", "short"};
inline constexpr ChoiceOption<NameStyle> kNames(
    "names", "STYLE", kNamesWords,
    "How functions are named. Readable is what a programmer would write, and the default on "
    "a terminal, with --open and in pages; elsewhere it is full. Short has no template "
    "arguments or parameters.");
inline constexpr Switch kShortNames("short-names", "The same as --names short.");
inline constexpr ListOption kSourceMap(
    "source-map", "OLD=NEW",
    "Replace the directory OLD by NEW in the paths of source files, and let their text be "
    "shown from there.");
inline constexpr Switch kArguments(
    "arguments",
    "Keep the program's arguments, which may hold secrets. Without this, outputs name only "
    "the program.");

// Recording
inline constexpr Switch kRecord("record", "Run the COMMAND after --, and convert its recording.");
inline constexpr ListOption kAttach(
    "attach", "PID",
    "Record running processes and their children until Ctrl-C, and leave them running. Commas or "
    "blanks separate several ids.");
inline constexpr ChoiceOption<RecorderKind> kRecorder(
    "recorder", "NAME", kRecorderNames,
    "auto (the default) takes perf where that works, and else builtin, a sampler that needs no "
    "privilege. valgrind gives exact counts.");
inline constexpr Switch kHeap(
    "heap", "Record allocations instead of time: with heaptrack, or else with Valgrind's DHAT.");
inline constexpr TextOption kDuration("duration", "SECONDS",
                                      "Stop after this time. A COMMAND is then ended.");
inline constexpr CountOption kRepeat("repeat", "N", {1, 1000},
                                     "Run the COMMAND N times, as N runs of a comparison.");
inline constexpr TextOption kKeep(
    "keep", "FILE", "Keep the recording here. Without this it is kept only after a failure.");
inline constexpr ListOption kPerfArg(
    "perf-arg", "ARGUMENT", "Record with perf, and pass this on to it, as in --perf-arg=-F4000.");

// Waiting and threads
inline constexpr Switch kWall(
    "wall",
    "Profile elapsed time, with waits for locks, input and the CPU. --record and --attach "
    "then record those, and a recording by perf must have context switches.");
inline constexpr Switch kJoinWorkers(
    "join-workers",
    "Hang the stacks of OpenMP workers under the call that opened their region, and show "
    "busy waits as [spinning].");

// Finding names
inline constexpr Switch kNoInline(
    "no-inline", "Count inlined code as part of the function that it was inlined into.");
inline constexpr Switch kInline(
    "inline",
    "Resolve inlined functions. This is the default; stackcollapse-perf.pl has the option.");
inline constexpr Switch kNoBinaries(
    "no-binaries",
    "Open no binaries. Names and inlined functions are only those that the input holds, and "
    "stacks are neither unwound nor repaired.");
inline constexpr Switch kNoRepair(
    "no-repair",
    "Keep the stacks as recorded: restore no functions, and join no stacks that were cut off.");
inline constexpr TextOption kSymfs("symfs", "DIR", "Look for the recorded files under DIR.");
inline constexpr ListOption kDebugDir(
    "debug-dir", "DIR", "Also look here for debug files, binaries and an unpacked perf archive.");
inline constexpr TextOption kKallsyms("kallsyms", "FILE",
                                      "Name kernel frames from this copy of /proc/kallsyms.");
inline constexpr TextOption kVmlinux(
    "vmlinux", "FILE", "Resolve kernel frames, with inlines, from this kernel image.");
inline constexpr std::array<std::string_view, 3> kInlineSourceWords = {"auto", "dwarf", "probes"};
inline constexpr ChoiceOption<InlineSource> kInlineSource(
    "inline-source", "SOURCE", kInlineSourceWords,
    "Where inline frames come from; auto takes pseudo probes where there is no DWARF.");

// Choosing samples
inline constexpr TextOption kEventFilter("event-filter", "NAME",
                                         "Keep only this event, which --fail-above then judges.");
inline constexpr ListOption kOnlyPid("only-pid", "PID",
                                     "Keep these processes; a comma-separated list.");
inline constexpr ListOption kOnlyTid("only-tid", "TID",
                                     "Keep these threads; a comma-separated list.");
inline constexpr ListOption kOnlyComm("only-comm", "NAME", "Keep the threads of this name.");
inline constexpr TextOption kMatchComm("match-comm", "REGEX",
                                       "Keep the threads whose names match.");
inline constexpr ListOption kOnlyCpu("only-cpu", "CPU", "Keep these CPUs; a list such as 0,4-7.");
inline constexpr TextOption kTime(
    "time", "FROM,TO",
    "Keep this span: seconds as perf script prints them, from the first sample as in +2s,+5s, "
    "or shares as in 10%,50%. Either end may be empty.");
inline constexpr TextOption kFocus("focus", "REGEX",
                                   "Keep the stacks that have a matching function.");
inline constexpr TextOption kIgnore("ignore", "REGEX",
                                    "Drop the stacks that have a matching function.");

// Simplifying stacks
inline constexpr ListOption kMine("mine", "[=DIR]",
                                  "Hide library code, and give its cost to your own functions that "
                                  "call it. With DIR, your own are those "
                                  "whose sources lie there.");
inline constexpr TextOption kHide("hide", "REGEX",
                                  "Hide matching functions, and give their cost to their callers.");
inline constexpr TextOption kShow("show", "REGEX", "Hide all but the matching functions.");
inline constexpr TextOption kHideFile("hide-file", "REGEX",
                                      "Hide the functions of matching source files.");
inline constexpr TextOption kHideModule(
    "hide-module", "REGEX", "Hide the functions of matching executables and libraries.");
inline constexpr Switch kMergeThreads("merge-threads", "Treat all threads and processes as one.");
inline constexpr Switch kCollapseRecursion("collapse-recursion",
                                           "Keep one round of each recursion.");

// Comparing
inline constexpr ListOption kBase(
    "base", "FILE",
    "Compare with this earlier profile, which may be of another build. Repeat it for "
    "several runs; several inputs are then runs too, and are not added up.");
inline constexpr Switch kRuns("runs",
                              "Take each input as one run of the program, and do not add them up. "
                              "pprof and XML keep runs apart, and other outputs show their mean.");
inline constexpr Switch kNormalize("normalize", "Scale the base to the same total.");
inline constexpr PercentOption kFailAbove(
    "fail-above",
    "Exit with 3 if time or instructions grew by more than this share of the base's total, "
    "and by more than noise. Exit with 4 if a failed program, noise or lost samples leave "
    "that open.");

// Running
inline constexpr CountOption kJobs(
    "jobs", "N", {1, CPU_SETSIZE},
    "Use N threads, at most two for each core; the default is one for each.", 'j');
inline constexpr Switch kNoPager("no-pager", "Write long output straight to the terminal.");
inline constexpr Switch kQuiet("quiet", "Print nothing but errors.", 'q');
inline constexpr Switch kStrict(
    "strict", "Fail, and write nothing, if anything is lost, cut off or unresolved.");
inline constexpr PercentOption kTolerance(
    "tolerance",
    "Let --strict pass this share of unresolved or cut-off samples. A damaged file still "
    "fails.");
inline constexpr Switch kTimings("timings", "Print the time of each phase.");
inline constexpr Switch kHelp("help", "Show this help.", 'h');
inline constexpr Switch kVersion("version", "Show the version.");

/// --format. Its help and its choices are made from the registry of formats.
const TextOption& format();

}  // namespace inlinegrind::option
