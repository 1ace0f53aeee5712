#include "cli/settings.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace inlinegrind {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void reject_value(std::string_view option, std::string_view wanted,
                               std::string_view given) {
  throw UsageError(fmt::format("--{} takes {}, not {}", option, wanted, excerpt(given)));
}

size_t count_value(const Arguments& arguments, std::string_view option, size_t least, size_t most) {
  const auto number = parse_number<size_t>(arguments.value(option));
  if (!number || *number < least || *number > most)
    reject_value(option, fmt::format("a number from {} to {}", least, most),
                 arguments.value(option));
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

/// KCachegrind loads every file whose name extends the one it is given. The stem has no dot, so no
/// such name is the start of another, and none is that of its own input.
std::string default_path(const Format& format, std::string_view source) {
  constexpr size_t kLongestStem = 100;
  if (format.name != "callgrind" && format.name != "pprof") return "-";
  while (consume_suffix(source, "/")) {
  }
  source = base_name(source == "-" ? "stdin" : source);
  consume_prefix(source, "callgrind.out.");
  std::string stem(source.substr(0, kLongestStem));
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return !is_word_char(c) && c != '-'; }, '_');
  return format.name == "pprof" ? fmt::format("inlined.{}.pb.gz", stem)
                                : fmt::format("callgrind.out.inlined.{}.cg", stem);
}

std::vector<OutputRequest> outputs_of(const Arguments& arguments, const Settings& settings) {
  const Format* chosen = output_format(arguments.value("format"));
  std::vector<OutputRequest> outputs;
  for (const std::string& path : arguments.all("output"))
    outputs.push_back({chosen != nullptr ? chosen : &output_format_for(path), path});
  if (outputs.empty()) {
    const Format& format = chosen != nullptr ? *chosen : output_format_for("");
    const std::string source =
        settings.inputs.size() > 1
            ? "merged"
            : (settings.command.empty() ? settings.inputs : settings.command).front();
    outputs.push_back({&format, default_path(format, source), true});
  }
  std::set<fs::path> targets;
  std::error_code ignored;
  for (const OutputRequest& output : outputs) {
    if (output.path.empty()) throw UsageError("--output takes a file's name");
    if (!targets.insert(fs::absolute(output.path, ignored).lexically_normal()).second &&
        output.path != "/dev/null") {
      throw UsageError(fmt::format("the output {} is given twice", output.path));
    }
    const auto is_output = [&](const std::string& input) {
      return output.path != "-" && fs::is_regular_file(input, ignored) &&
             fs::equivalent(input, output.path, ignored);
    };
    if (std::any_of(settings.inputs.begin(), settings.inputs.end(), is_output) ||
        is_output(settings.base)) {
      throw UsageError(fmt::format("the output {} would overwrite an input", output.path));
    }
  }
  return outputs;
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
      open(arguments.has("open")),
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
  outputs = outputs_of(arguments, *this);
  if (open && std::none_of(outputs.begin(), outputs.end(), [](const OutputRequest& output) {
        return output.format->name == "callgrind" && output.path != "-";
      })) {
    throw UsageError("--open needs callgrind output in a file");
  }
  // A fleet's thousand directories hold no binaries, and would make every search slow.
  constexpr size_t kMostDirectories = 4;
  for (const std::string& input : inputs) {
    const std::string directory =
        fs::path(input).has_parent_path() ? fs::path(input).parent_path() : ".";
    std::vector<std::string>& known = search.input_directories;
    if (known.size() < kMostDirectories &&
        std::find(known.begin(), known.end(), directory) == known.end())
      known.push_back(directory);
  }
}

}  // namespace inlinegrind
