#include "cli/record/record_request.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/input.h"
#include "base/read_files.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

/// Empty if the process is not there.
std::vector<std::string> command_of(int32_t pid) {
  const std::string bytes = file_contents(fmt::format("/proc/{}/cmdline", pid));
  std::vector<std::string> words;
  for (std::string_view rest = bytes; !rest.empty();) words.emplace_back(take_until(rest, '\0'));
  return words;
}

std::string duration_in(const OptionValues& options) {
  if (!options.has("duration")) return {};
  std::string_view seconds = options.all("duration").back();
  consume_suffix(seconds, "s");
  if (parse_seconds(seconds).value_or(0) == 0)
    reject_value("duration", "a number of seconds", options.value("duration"));
  return std::string(seconds);
}

}  // namespace

std::string RecordRequest::program() const {
  if (command.empty()) return fmt::format("process {}", *pid);
  // A server may have rewritten its first word to hold its whole command line, or its client.
  std::string_view first = command.front();
  return std::string(pid && !FileKey::of(command.front()) ? take_word(first) : first);
}

std::string RecordRequest::command_line() const {
  return fmt::format("{}", fmt::join(command, " "));
}

bool RecordRequest::passes(std::initializer_list<std::string_view> options) const {
  return std::ranges::any_of(perf_arguments, [&](const std::string& argument) {
    return std::ranges::any_of(
        options, [&](std::string_view option) { return argument.starts_with(option); });
  });
}

std::optional<RecordRequest> record_request(const OptionValues& options,
                                            const std::vector<std::string>& operands) {
  const bool attaches = options.has("attach");
  if (options.has("duration") && !attaches) throw UsageError("--duration needs --attach");
  if (!options.has("record") && !attaches) {
    for (const std::string_view option : {"perf-arg", "keep"}) {
      if (options.has(option))
        throw UsageError(fmt::format("--{} needs --record or --attach", option));
    }
    return std::nullopt;
  }
  if (attaches && !operands.empty()) throw UsageError("--attach takes no command and no input");
  if (!attaches && operands.empty()) throw UsageError("--record needs a command after --");
  if (options.has("keep") && (options.value("keep").empty() || options.value("keep") == "-"))
    reject_value("keep", "a file's name", options.value("keep"));

  RecordRequest request{.command = operands,
                        .seconds = duration_in(options),
                        .perf_arguments = options.all("perf-arg"),
                        .keep = options.value("keep"),
                        .wall = options.has("wall")};
  if (attaches) {
    request.pid =
        static_cast<int32_t>(options.count("attach", 1, std::numeric_limits<int32_t>::max(), 0));
    request.command = command_of(*request.pid);
  }
  // Each piece would lack the mappings of the processes that have ended by the time perf starts it.
  if (request.keep.empty() && !request.passes({"--overwrite"})) {
    std::erase_if(request.perf_arguments, [](std::string_view argument) {
      return take_until(argument, '=') == "--switch-output";
    });
  }
  if (options.has("only-cpu")) request.perf_arguments.emplace_back("--sample-cpu");
  if (options.has("quiet")) request.perf_arguments.emplace_back("--quiet");
  return request;
}

}  // namespace inlinegrind
