#include "cli/options/record_request.h"

#include <algorithm>

#include "base/text/text.h"
#include "cli/options/general_options.h"
#include "record/perf/perf_command.h"
#include "record/proc/proc_files.h"

namespace inlinegrind {
namespace {

/// pidof puts blanks between its ids, and pgrep ends each with a line.
std::vector<pid_t> attached_ids(const OptionValues& options) {
  std::vector<pid_t> pids;
  for (const std::string& given : options.get(option::kAttach)) {
    std::string list = given;
    std::ranges::replace_if(list, [](char letter) { return letter == ',' || letter == '\n'; }, ' ');
    std::string_view rest = trim(list);
    do {
      const pid_t id = parse_number<pid_t>(take_word(rest)).value_or(0);
      if (id <= 0) reject_value(option::kAttach, "process ids", given);
      const pid_t pid = process_of_thread(id).value_or(id);
      if (std::ranges::count(pids, pid) == 0) pids.push_back(pid);
    } while (!rest.empty());
  }
  return pids;
}

std::optional<uint64_t> duration_in(const OptionValues& options) {
  if (!options.has(option::kDuration)) return std::nullopt;
  std::string_view seconds = options.words_of(option::kDuration).back();
  consume_suffix(seconds, "s");
  const uint64_t nanos = parse_seconds(seconds).value_or(0);
  if (nanos == 0)
    reject_value(option::kDuration, "a number of seconds", options.get(option::kDuration));
  return std::min(nanos, uint64_t{1} << 62);
}

RecorderKind heap_recorder_in(const OptionValues& options) {
  for (const Option* other : std::initializer_list<const Option*>{
           &option::kAttach, &option::kWall, &option::kPerfArg, &option::kTime, &option::kOnlyComm,
           &option::kMatchComm, &option::kOnlyPid, &option::kOnlyTid, &option::kOnlyCpu}) {
    if (options.has(*other))
      throw UsageError(fmt::format("--heap and --{} contradict each other", other->name));
  }
  const RecorderKind kind = options.get(option::kRecorder).value_or(RecorderKind::kAuto);
  if (kind == RecorderKind::kValgrind) return RecorderKind::kDhat;
  if (kind != RecorderKind::kAuto)
    throw UsageError("--heap takes only --recorder auto or valgrind");
  return kind;
}

RecorderKind recorder_in(const OptionValues& options) {
  if (options.has(option::kHeap)) return heap_recorder_in(options);
  const RecorderKind kind = options.get(option::kRecorder).value_or(RecorderKind::kAuto);
  const auto refuse_among = [&](std::initializer_list<const Option*> others) {
    for (const Option* other : others) {
      if (!options.has(*other)) continue;
      throw UsageError(fmt::format("--recorder {} and --{} contradict each other",
                                   options.words_of(option::kRecorder).back(), other->name));
    }
  };
  if (kind == RecorderKind::kValgrind) {
    refuse_among({&option::kAttach, &option::kWall, &option::kTime, &option::kOnlyComm,
                  &option::kMatchComm, &option::kOnlyPid, &option::kOnlyTid});
  }
  if (kind != RecorderKind::kAuto && kind != RecorderKind::kPerf)
    refuse_among({&option::kPerfArg, &option::kOnlyCpu});
  return options.has(option::kPerfArg) || options.has(option::kOnlyCpu) ? RecorderKind::kPerf
                                                                        : kind;
}

}  // namespace

std::optional<RecordRequest> record_request(const OptionValues& options,
                                            const std::vector<std::string>& operands) {
  const bool attaches = options.has(option::kAttach);
  if (options.has(option::kRepeat) && (attaches || !options.has(option::kRecord)))
    throw UsageError("--repeat needs --record");
  if (!options.has(option::kRecord) && !attaches) {
    if (options.has(option::kHeap))
      throw UsageError("--heap needs --record; a heap profile is recognized without it");
    for (const Option* needless : std::initializer_list<const Option*>{
             &option::kRecorder, &option::kDuration, &option::kPerfArg, &option::kKeep}) {
      if (options.has(*needless))
        throw UsageError(fmt::format("--{} needs --record or --attach", needless->name));
    }
    return std::nullopt;
  }
  if (attaches && !operands.empty())
    throw UsageError("--attach takes no command and no input; put several ids in quotes");
  if (!attaches && operands.empty()) throw UsageError("--record needs a command after --");
  if (options.has(option::kKeep) &&
      (options.get(option::kKeep).empty() || options.get(option::kKeep) == "-"))
    reject_value(option::kKeep, "a file's name", options.get(option::kKeep));

  RecordRequest request{.command = operands,
                        .pids = attached_ids(options),
                        .recorder = recorder_in(options),
                        .duration = duration_in(options),
                        .runs = options.get(option::kRepeat).value_or(1),
                        .perf_arguments = options.get(option::kPerfArg),
                        .keep = options.get(option::kKeep),
                        .wall = options.has(option::kWall),
                        .heap = options.has(option::kHeap),
                        .quiet = options.has(option::kQuiet)};
  if (attaches) request.command = command_of(request.pids.front());
  // --switch-output cuts a recording into files, and a later file lacks the mappings of processes
  // that have ended. Nothing is gained by that unless the files are kept.
  if (request.keep.empty() && !passes_to_perf(request, {"--overwrite"})) {
    std::erase_if(request.perf_arguments, [](std::string_view argument) {
      return take_until(argument, '=') == "--switch-output";
    });
  }
  if (options.has(option::kOnlyCpu)) request.perf_arguments.emplace_back("--sample-cpu");
  return request;
}

}  // namespace inlinegrind
