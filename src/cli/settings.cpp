#include "cli/settings.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/wording.h"

namespace inlinegrind {
namespace {

[[noreturn]] void reject_value(std::string_view option, std::string_view wanted,
                               std::string_view given) {
  throw UsageError(fmt::format("--{} takes {}, not {}", option, wanted, excerpt(given)));
}

size_t count_value(const Arguments& arguments, std::string_view option, size_t least, size_t most) {
  const auto number = parse_number<size_t>(arguments.value(option));
  if (!number || *number < least || *number > most) {
    reject_value(option, fmt::format("a number from {} to {}", least, most),
                 arguments.value(option));
  }
  return *number;
}

std::vector<int32_t> id_list(const Arguments& arguments, std::string_view option) {
  constexpr int64_t kLongestRange = 1 << 16;
  std::vector<int32_t> ids;
  for (const std::string& list : arguments.all(option)) {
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

Selection selection_of(const Arguments& arguments) {
  Selection selection{arguments.all("only-comm"), id_list(arguments, "only-pid"),
                      id_list(arguments, "only-tid"), id_list(arguments, "only-cpu")};
  if (!arguments.has("time")) return selection;
  const std::string span = arguments.value("time");
  std::string_view to = span;
  const std::string_view from = take_until(to, ',');
  selection.from = from.empty() ? 0 : parse_seconds(from);
  selection.to = to.empty() ? ~uint64_t{0} : parse_seconds(to);
  if (!contains(span, ",") || !selection.from || !selection.to || selection.to < selection.from) {
    reject_value("time", "FROM,TO in seconds, the earlier first", span);
  }
  // perf script prints microseconds, and an end copied from there should include its sample.
  if (const size_t point = to.find('.'); point != std::string_view::npos && to.size() - point == 7)
    *selection.to += 999;
  return selection;
}

std::optional<NamePattern> pattern_of(const Arguments& arguments, std::string_view option) {
  try {
    return arguments.has(option) ? std::optional(NamePattern(arguments.value(option)))
                                 : std::nullopt;
  } catch (const Error& error) {
    throw UsageError(fmt::format("--{} takes a regular expression: {}", option, error.what()));
  }
}

WriteOptions write_options_of(const Arguments& arguments) {
  constexpr size_t kMostCallers = 1000;
  const auto has = [&](std::string_view option) { return arguments.has(option); };
  WriteOptions options{
      .weigh_samples = arguments.value("weight") == "samples",
      .folded = {has("mark-inlines"), has("kernel") || has("all"), has("jit") || has("all"),
                 has("pid"), has("tid"), has("addrs"), has("context") || has("srcline")},
      .graph = {arguments.value("recursion") == "cycles",
                has("separate-callers")
                    ? count_value(arguments, "separate-callers", 0, kMostCallers)
                    : 0},
      .separate_threads = has("separate-threads"),
      .top_down = has("top-down"),
      .functions = pattern_of(arguments, "function"),
      .inlines = !has("no-inline")};
  if (has("inline") && has("no-inline"))
    throw UsageError("--inline and --no-inline contradict each other");
  if (arguments.value("inline-source") == "dwarf") options.inline_source = InlineSource::kDwarf;
  if (arguments.value("inline-source") == "probes") options.inline_source = InlineSource::kProbes;
  if (has("limit")) {
    const std::string given = arguments.value("limit");
    std::string_view text = given;
    consume_suffix(text, "%");
    const auto result =
        std::from_chars(text.data(), text.data() + text.size(), options.limit_percent);
    if (result.ec != std::errc() || result.ptr != text.data() + text.size() ||
        !(options.limit_percent >= 0 && options.limit_percent <= 100)) {
      reject_value("limit", "a percentage", given);
    }
  }
  for (const std::string& mapping : arguments.all("source-map")) {
    const size_t equals = mapping.find('=');
    if (equals == 0 || equals == std::string::npos) reject_value("source-map", "OLD=NEW", mapping);
    options.source_map.push_back({mapping.substr(0, equals), mapping.substr(equals + 1)});
  }
  return options;
}

std::string callgrind_file_among(const std::vector<OutputRequest>& outputs) {
  for (const OutputRequest& output : outputs) {
    if (output.format->name == "callgrind" && !is_standard_output(output.path)) return output.path;
  }
  throw UsageError("--open needs callgrind output in a file");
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

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

}  // namespace

Settings::Settings(const Arguments& arguments)
    : base(arguments.value("base")),
      perf_arguments(arguments.all("perf-arg")),
      use_binaries(!arguments.has("no-binaries")),
      search{arguments.value("symfs"),
             arguments.all("debug-dir"),
             {},
             arguments.value("kallsyms"),
             arguments.value("vmlinux")},
      selection(selection_of(arguments)),
      event(arguments.value("event-filter")),
      filter{pattern_of(arguments, "focus"), pattern_of(arguments, "ignore"),
             pattern_of(arguments, "hide")},
      normalize(arguments.has("normalize")),
      short_names(arguments.has("short-names")),
      write(write_options_of(arguments)),
      jobs(arguments.has("jobs") ? count_value(arguments, "jobs", 1, CPU_SETSIZE) : usable_cores()),

      quiet(arguments.has("quiet")),
      strict(arguments.has("strict")),
      timings(arguments.has("timings")) {
  (arguments.has("record") ? command : inputs) = arguments.operands();
  if (arguments.has("record") && command.empty())
    throw UsageError("--record needs a command after --");
  if (command.empty() && !perf_arguments.empty()) throw UsageError("--perf-arg needs --record");
  if (command.empty() && inputs.empty()) inputs = {"perf.data"};
  if (normalize && base.empty()) throw UsageError("--normalize needs --base");
  if (std::count(inputs.begin(), inputs.end(), "-") + (base == "-" ? 1 : 0) > 1)
    throw UsageError("standard input can be read only once");
  std::vector<std::string> files_read = inputs;
  files_read.push_back(base);
  outputs = output_requests(
      arguments, inputs.size() > 1 ? "merged" : (command.empty() ? inputs : command).front(),
      files_read);
  if (arguments.has("open")) file_to_open = callgrind_file_among(outputs);
  search.input_directories = directories_of(inputs);
}

}  // namespace inlinegrind
