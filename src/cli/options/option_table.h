// All the options: the general ones, and those that the formats declare. The parser, --help, the
// manual page, the completions and docs/options.md are made from this.
#pragma once

#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace inlinegrind {

/// What --help prints, for 80 columns.
std::string help_text();

struct Example {
  std::string_view command;
  std::string_view meaning;
};

struct Variable {
  std::string_view name;
  std::string_view meaning;
};

/// Groups that share a title are one section.
std::span<const OptionGroup> option_sections();
inline auto options_in(const OptionGroup& section) {
  return section.options |
         std::views::transform([](const Option* option) -> const Option& { return *option; });
}
std::span<const Variable> environment_variables();
std::span<const Example> examples();

constexpr std::string_view kUsage = "inlinegrind [OPTIONS] [INPUT...]";
constexpr std::string_view kRecordUsage = "inlinegrind [OPTIONS] --record -- COMMAND [ARGUMENT...]";
/// What the program does, and what it reads.
std::string about();
constexpr std::string_view kExitStatus =
    "The exit status is 0 on success, 1 for bad input or a failed write, 2 for bad usage, 3 if "
    "--fail-above finds growth, and 4 if it cannot tell.";

/// A value that is declared as "[=NAME]" may be left out, and has to follow an equals sign.
inline bool has_optional_value(const Option& option) { return option.value.starts_with("[="); }
inline bool needs_value(const Option& option) {
  return !option.value.empty() && !has_optional_value(option);
}

/// "-f, --format FORMAT"
std::string synopsis_of(const Option& option);
/// The help with the allowed values.
std::string description_of(const Option& option);

}  // namespace inlinegrind
