#include "cli/options/settings.h"

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text/text.h"
#include "cli/options/general_options.h"
#include "cli/options/record_request.h"

namespace inlinegrind {
namespace {

/// The samples a second for an output of execution counts, so that six seconds give enough.
constexpr uint64_t kCountingFrequency = 4999;

std::vector<int32_t> id_list(const OptionValues& options, const ListOption& option) {
  constexpr int64_t kLongestRange = 1 << 16;
  std::vector<int32_t> ids;
  for (const std::string& list : options.get(option)) {
    std::string_view rest = list;
    do {
      const std::string_view item = take_until(rest, ',');
      const size_t dash = item.find('-', 1);
      const auto first = parse_number<int32_t>(item.substr(0, dash));
      const auto last =
          dash != std::string_view::npos ? parse_number<int32_t>(item.substr(dash + 1)) : first;
      if (!first || !last || *last < *first || int64_t{*last} - *first > kLongestRange)
        reject_value(option, "numbers separated by commas", list);
      for (int64_t id = *first; id <= *last; ++id) ids.push_back(static_cast<int32_t>(id));
    } while (!rest.empty());
  }
  return ids;
}

Selection selection_of(const OptionValues& options) {
  Selection selection{options.get(option::kOnlyComm), id_list(options, option::kOnlyPid),
                      id_list(options, option::kOnlyTid), id_list(options, option::kOnlyCpu)};
  if (const std::optional<NamePattern> pattern = pattern_of(options, option::kMatchComm)) {
    selection.takes_thread = [kept = *pattern](std::string_view name) {
      return kept.is_found_in(name);
    };
  }
  return selection;
}

std::optional<TimeSpan> span_of(const OptionValues& options) {
  if (!options.has(option::kTime)) return std::nullopt;
  const std::optional<TimeSpan> span = TimeSpan::parse(options.get(option::kTime));
  if (!span) {
    reject_value(option::kTime, "FROM,TO in seconds, as +2s,+5s or as 10%,50%, the earlier first",
                 options.get(option::kTime));
  }
  return span;
}

NamePolicy name_policy_of(const OptionValues& options) {
  if (options.has(option::kInline) && options.has(option::kNoInline))
    throw UsageError("--inline and --no-inline contradict each other");
  NamePolicy policy{.inlines = !options.has(option::kNoInline)};
  policy.inline_source = options.get(option::kInlineSource).value_or(InlineSource::kAuto);
  for (const std::string& mapping : options.get(option::kSourceMap)) {
    const size_t equals = mapping.find('=');
    if (equals == 0 || equals == std::string::npos)
      reject_value(option::kSourceMap, "OLD=NEW", mapping);
    policy.source_map.push_back({mapping.substr(0, equals), mapping.substr(equals + 1)});
  }
  return policy;
}

std::optional<NameStyle> name_style_of(const OptionValues& options) {
  const std::optional<NameStyle> style = options.get(option::kNames);
  if (!options.has(option::kShortNames)) return style;
  if (style && style != NameStyle::kShort) {
    throw UsageError(fmt::format("--short-names and --names {} contradict each other",
                                 options.words_of(option::kNames).back()));
  }
  return NameStyle::kShort;
}

bool is_looked_at(const OutputRequest& output) {
  return output.writer.needs.readable_names ||
         (is_standard_output(output.path) && ::isatty(STDOUT_FILENO) != 0);
}

size_t viewable_among(const std::vector<OutputRequest>& outputs) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const OutputRequest& output = outputs[index];
    if (!output.format->viewer.programs.empty() && !is_standard_output(output.path)) return index;
  }
  std::vector<std::string_view> viewable;
  for (const Format* format : output_formats()) {
    if (!format->viewer.programs.empty()) viewable.push_back(format->name);
  }
  throw UsageError(fmt::format("--open needs {} output in a file", fmt::join(viewable, " or ")));
}

std::vector<std::string> directories_of(const std::vector<std::string>& inputs) {
  // Binaries are looked for beside the inputs. Inputs from a fleet may lie in a thousand
  // directories, and searching them all would be slow.
  constexpr size_t kMostDirectories = 4;
  std::vector<std::string> directories;
  for (const std::filesystem::path input : inputs) {
    const std::string directory = input.has_parent_path() ? input.parent_path() : ".";
    if (directories.size() == kMostDirectories) break;
    if (std::ranges::count(directories, directory) == 0) directories.push_back(directory);
  }
  return directories;
}

size_t jobs_of(const OptionValues& options) {
  // A second thread can use a core while the first waits for a file. More only take memory.
  constexpr size_t kMostPerCore = 2;
  cpu_set_t usable;
  const size_t cores = sched_getaffinity(0, sizeof usable, &usable) == 0
                           ? static_cast<size_t>(CPU_COUNT(&usable))
                           : 1;
  return std::min(options.get(option::kJobs).value_or(cores), kMostPerCore * cores);
}

/// The reasons why options that were given have no effect.
std::vector<std::string> idle_among(const OptionValues& options,
                                    const std::vector<OutputRequest>& outputs) {
  std::set<std::string_view> formats;
  for (const OutputRequest& output : outputs) formats.insert(output.format->name);
  std::vector<std::string> idle;
  for (const std::string_view name : unheeded_options(options, outputs)) {
    if (name == option::kWeight.name && options.has(option::kFailAbove)) continue;
    idle.push_back(
        fmt::format("--{} has no effect on {} output", name, fmt::join(formats, " or ")));
  }
  for (const Option* finder : std::initializer_list<const Option*>{
           &option::kSymfs, &option::kDebugDir, &option::kVmlinux, &option::kInlineSource}) {
    if (options.has(*finder) && options.has(option::kNoBinaries))
      idle.push_back(fmt::format("--{} has no effect with --no-binaries", finder->name));
  }
  return idle;
}

StackFilter filter_of(const OptionValues& options) {
  StackFilter filter{.focus = pattern_of(options, option::kFocus),
                     .ignore = pattern_of(options, option::kIgnore),
                     .hide = pattern_of(options, option::kHide),
                     .show = pattern_of(options, option::kShow),
                     .hide_file = pattern_of(options, option::kHideFile),
                     .hide_module = pattern_of(options, option::kHideModule),
                     .mine = options.has(option::kMine),
                     .own_directories = options.get(option::kMine)};
  filter.collapses_recursion = options.has(option::kCollapseRecursion);
  std::erase(filter.own_directories, "");
  return filter;
}

}  // namespace

Settings::Settings(const OptionValues& options, const std::vector<std::string>& operands)
    : given(options),
      bases(options.get(option::kBase)),
      recording(record_request(options, operands)),
      use_binaries(!options.has(option::kNoBinaries)),
      search{options.get(option::kSymfs),
             options.get(option::kDebugDir),
             {},
             options.get(option::kKallsyms),
             options.get(option::kVmlinux)},
      replay{.repairs = use_binaries && !options.has(option::kNoRepair),
             .wall = options.has(option::kWall),
             .joins_workers = options.has(option::kJoinWorkers)},
      selection(selection_of(options)),
      span(span_of(options)),
      event(options.get(option::kEventFilter)),
      filter(filter_of(options)),
      merges_threads(options.has(option::kMergeThreads)),
      inputs_are_runs(options.has(option::kRuns)),
      normalize(options.has(option::kNormalize)),
      names(name_policy_of(options)),
      weight(options.get(option::kWeight).value_or(Weight::kPeriod)),
      shows_arguments(options.has(option::kArguments)),
      jobs(jobs_of(options)),
      pages(!options.has(option::kNoPager)),
      quiet(options.has(option::kQuiet)),
      strict(options.has(option::kStrict)),
      tolerance(options.get(option::kTolerance).value_or(0)),
      timings(options.has(option::kTimings)) {
  if (!recording) inputs = operands.empty() ? std::vector<std::string>{"perf.data"} : operands;
  std::erase(bases, "");
  filter.names = names;
  fail_above = options.get(option::kFailAbove);
  if (bases.empty() && (normalize || fail_above))
    throw UsageError(fmt::format("--{} needs --base", normalize ? "normalize" : "fail-above"));
  if (replay.wall && !selection.cpus.empty())
    throw UsageError("--wall and --only-cpu contradict each other: a waiting thread is on no CPU");
  if (options.has(option::kTolerance) && !strict) throw UsageError("--tolerance needs --strict");
  if (std::ranges::count(inputs, "-") + std::ranges::count(bases, "-") > 1)
    throw UsageError("standard input can be read only once");
  const std::string source =
      recording ? recording->program() : (inputs.size() > 1 ? "merged" : inputs.front());
  outputs = output_requests(options, source, recording.has_value());
  for (const OutputRequest& output : outputs) {
    if (!output.writer.needs.execution_counts) continue;
    if (recording) recording->frequency = kCountingFrequency;
    if (!bases.empty() || !filter.empty()) {
      throw UsageError(fmt::format(
          "-f {} needs all costs where they were measured, so it takes no {}", output.format->name,
          bases.empty() ? "filter; --module chooses what it covers" : "--base"));
    }
  }
  idle_options = idle_among(options, outputs);
  if (options.has(option::kOpen)) opened = viewable_among(outputs);
  const std::optional<NameStyle> style = name_style_of(options);
  style_in_messages = style.value_or(NameStyle::kReadable);
  for (size_t index = 0; index < outputs.size(); ++index) {
    outputs[index].is_opened = index == opened;
    const bool is_for_people = index == opened || is_looked_at(outputs[index]);
    outputs[index].style = style.value_or(is_for_people ? NameStyle::kReadable : NameStyle::kFull);
  }
  search.input_directories = directories_of(inputs);
}

bool Settings::draws_progress() const { return !quiet && ::isatty(STDERR_FILENO) != 0; }

bool Settings::reports_losses() const {
  return !quiet || std::ranges::any_of(outputs, [](const OutputRequest& output) {
    return output.writer.needs.losses;
  });
}

}  // namespace inlinegrind
