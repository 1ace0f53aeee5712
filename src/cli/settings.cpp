#include "cli/settings.h"

#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace inlinegrind {
namespace {

std::vector<int32_t> id_list(const OptionValues& options, std::string_view option) {
  constexpr int64_t kLongestRange = 1 << 16;
  std::vector<int32_t> ids;
  for (const std::string& list : options.all(option)) {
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
  Selection selection{options.all("only-comm"), id_list(options, "only-pid"),
                      id_list(options, "only-tid"), id_list(options, "only-cpu")};
  if (const std::optional<NamePattern> pattern = pattern_of(options, "match-comm")) {
    selection.takes_thread = [kept = *pattern](std::string_view name) {
      return kept.is_found_in(name);
    };
  }
  return selection;
}

std::optional<TimeSpan> span_of(const OptionValues& options) {
  if (!options.has("time")) return std::nullopt;
  const std::optional<TimeSpan> span = TimeSpan::parse(options.value("time"));
  if (!span) {
    reject_value("time", "FROM,TO in seconds, as +2s,+5s or as 10%,50%, the earlier first",
                 options.value("time"));
  }
  return span;
}

NamePolicy name_policy_of(const OptionValues& options) {
  if (options.has("inline") && options.has("no-inline"))
    throw UsageError("--inline and --no-inline contradict each other");
  NamePolicy policy{.inlines = !options.has("no-inline")};
  if (options.value("inline-source") == "dwarf") policy.inline_source = InlineSource::kDwarf;
  if (options.value("inline-source") == "probes") policy.inline_source = InlineSource::kProbes;
  for (const std::string& mapping : options.all("source-map")) {
    const size_t equals = mapping.find('=');
    if (equals == 0 || equals == std::string::npos) reject_value("source-map", "OLD=NEW", mapping);
    policy.source_map.push_back({mapping.substr(0, equals), mapping.substr(equals + 1)});
  }
  return policy;
}

std::optional<NameStyle> name_style_of(const OptionValues& options) {
  const std::string style = options.value("names");
  if (options.has("short-names") && !style.empty() && style != "short")
    throw UsageError(fmt::format("--short-names and --names {} contradict each other", style));
  if (options.has("short-names") || style == "short") return NameStyle::kShort;
  if (style.empty()) return std::nullopt;
  return style == "full" ? NameStyle::kFull : NameStyle::kReadable;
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
  // A fleet's thousand directories hold no binaries, and would make every search slow.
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
  return std::min(options.count("jobs", 1, CPU_SETSIZE, cores), kMostPerCore * cores);
}

std::vector<std::string> idle_among(const OptionValues& options,
                                    const std::vector<OutputRequest>& outputs) {
  std::set<std::string_view> formats;
  for (const OutputRequest& output : outputs) formats.insert(output.format->name);
  std::vector<std::string> idle;
  for (const std::string_view name : unheeded_options(options, outputs)) {
    if (name == "weight" && options.has("fail-above")) continue;
    idle.push_back(
        fmt::format("--{} has no effect on {} output", name, fmt::join(formats, " or ")));
  }
  for (const std::string_view name : {"symfs", "debug-dir", "vmlinux", "inline-source"}) {
    if (options.has(name) && options.has("no-binaries"))
      idle.push_back(fmt::format("--{} has no effect with --no-binaries", name));
  }
  return idle;
}

}  // namespace

Settings::Settings(const OptionValues& options, const std::vector<std::string>& operands)
    : bases(options.all("base")),
      recording(record_request(options, operands)),
      use_binaries(!options.has("no-binaries")),
      repairs(use_binaries && !options.has("no-repair")),
      search{options.value("symfs"),
             options.all("debug-dir"),
             {},
             options.value("kallsyms"),
             options.value("vmlinux")},
      wall(options.has("wall")),
      joins_workers(options.has("join-workers")),
      selection(selection_of(options)),
      span(span_of(options)),
      event(options.value("event-filter")),
      filter(options),
      merges_threads(options.has("merge-threads")),
      normalize(options.has("normalize")),
      names(name_policy_of(options)),
      weight(options.value("weight") == "samples" ? Weight::kSamples : Weight::kPeriod),
      shows_arguments(options.has("arguments")),
      jobs(jobs_of(options)),
      pages(!options.has("no-pager")),
      quiet(options.has("quiet")),
      strict(options.has("strict")),
      tolerance(options.percentage("tolerance", 0)),
      timings(options.has("timings")) {
  if (!recording) inputs = operands.empty() ? std::vector<std::string>{"perf.data"} : operands;
  std::erase(bases, "");
  filter.names = names;
  if (options.has("fail-above")) fail_above = options.percentage("fail-above", 0);
  if (bases.empty() && (normalize || fail_above))
    throw UsageError(fmt::format("--{} needs --base", normalize ? "normalize" : "fail-above"));
  if (wall && !selection.cpus.empty())
    throw UsageError("--wall and --only-cpu contradict each other: a waiting thread is on no CPU");
  if (options.has("tolerance") && !strict) throw UsageError("--tolerance needs --strict");
  if (std::ranges::count(inputs, "-") + std::ranges::count(bases, "-") > 1)
    throw UsageError("standard input can be read only once");
  const std::string source =
      recording ? recording->program() : (inputs.size() > 1 ? "merged" : inputs.front());
  outputs = output_requests(options, source, recording.has_value());
  idle_options = idle_among(options, outputs);
  if (options.has("open")) opened = viewable_among(outputs);
  const std::optional<NameStyle> style = name_style_of(options);
  style_in_messages = style.value_or(NameStyle::kReadable);
  for (size_t index = 0; index < outputs.size(); ++index) {
    const bool is_for_people = index == opened || is_looked_at(outputs[index]);
    outputs[index].style = style.value_or(is_for_people ? NameStyle::kReadable : NameStyle::kFull);
  }
  search.input_directories = directories_of(inputs);
}

bool Settings::draws_progress() const { return !quiet && ::isatty(STDERR_FILENO) != 0; }

bool Settings::tells_findings() const {
  return !quiet || std::ranges::any_of(outputs, [](const OutputRequest& output) {
    return output.writer.needs.findings;
  });
}

}  // namespace inlinegrind
