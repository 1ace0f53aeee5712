#pragma once

#include <span>
#include <string>
#include <string_view>

// The one definition of the options. The parser, --help, the manual page, the completions and
// docs/options.md are all made from it.
namespace inlinegrind {

struct Option {
  std::string_view name;
  /// Empty for a switch. FILE and DIR are completed as such.
  std::string_view value;
  std::string_view help;
  char letter = '\0';
  bool repeats = false;
  /// The allowed values, separated by blanks.
  std::string_view choices;
};

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

struct Example {
  std::string_view command;
  std::string_view meaning;
};

struct Variable {
  std::string_view name;
  std::string_view meaning;
};

std::span<const OptionGroup> option_groups();
std::span<const Variable> environment_variables();
std::span<const Example> examples();

constexpr std::string_view kUsage = "inlinegrind [OPTIONS] [INPUT...]";
constexpr std::string_view kRecordUsage = "inlinegrind [OPTIONS] --record -- COMMAND [ARGUMENT...]";
constexpr std::string_view kAbout =
    "Converts profiles, and makes every inlined function a real function with calls. An INPUT is "
    "perf.data, perf script text, callgrind.out, pprof, inlinegrind's XML or folded stacks, "
    "perhaps compressed. It defaults to perf.data, - is standard input, and several are merged.";
constexpr std::string_view kExitStatus =
    "The exit status is 0 on success, 1 for bad input or a failed write, and 2 for bad usage.";

/// "-f, --format FORMAT"
std::string synopsis_of(const Option& option);
/// The help with the allowed values.
std::string description_of(const Option& option);

}  // namespace inlinegrind
