#include "cli/options/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <numeric>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "cli/options/option_table.h"

namespace inlinegrind {
namespace {

namespace po = boost::program_options;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t best = std::min(
          {row[column] + 1, row[column - 1] + 1, diagonal + (letter == to[column - 1] ? 0 : 1)});
      diagonal = std::exchange(row[column], best);
    }
  }
  return row.back();
}

/// "; did you mean X?", or nothing if no candidate is near.
std::string suggestion(std::string_view typed, std::span<const std::string_view> candidates,
                       std::string_view prefix) {
  std::string_view nearest;
  size_t least = 2 * (typed.size() / 2 + 1);
  for (const std::string_view candidate : candidates) {
    const bool is_part = typed.size() >= 3 && contains(candidate, typed);
    const size_t distance =
        std::min(2 * edit_distance(typed, candidate),
                 is_part ? (candidate.starts_with(typed) ? 3 : size_t{5}) : least);
    if (distance < least) std::tie(least, nearest) = std::pair(distance, candidate);
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}{}?", prefix, nearest);
}

void check_value(const Option& option, const std::vector<std::string>& values) {
  if (values.size() > 1 && !option.repeats && !option.value.empty())
    throw UsageError(fmt::format("--{} is given more than once", option.name));
  if (option.choices.empty() || std::ranges::count(option.choices, values.back()) != 0) return;
  throw UsageError(fmt::format("--{} takes one of {}, not {}{}", option.name,
                               fmt::join(option.choices, " "), excerpt(values.back()),
                               suggestion(values.back(), option.choices, "")));
}

}  // namespace

Arguments::Arguments(const std::vector<std::string>& words) {
  po::options_description description;
  std::map<std::string_view, const Option*> by_name;
  std::vector<std::string_view> names;
  for (const OptionGroup& section : option_sections()) {
    for (const Option& option : options_in(section)) {
      const std::string spelling = option.letter != '\0'
                                       ? fmt::format("{},{}", option.name, option.letter)
                                       : std::string(option.name);
      if (option.value.empty()) {
        description.add_options()(spelling.c_str(), "");
      } else if (has_optional_value(option)) {
        description.add_options()(spelling.c_str(), po::value<std::string>()->implicit_value(""));
      } else {
        description.add_options()(spelling.c_str(), po::value<std::string>());
      }
      by_name[option.name] = &option;
      names.push_back(option.name);
    }
  }
  try {
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    for (const po::option& parsed :
         po::command_line_parser(words).options(description).style(style).run().options) {
      if (parsed.position_key != -1) {
        operands.push_back(parsed.value.front());
        continue;
      }
      const Option& option = *by_name.at(parsed.string_key);
      std::string value = parsed.value.empty() ? "" : parsed.value.front();
      // Boost takes the next word for an optional value.
      if (has_optional_value(option) && parsed.original_tokens.size() > 1)
        operands.push_back(std::exchange(value, {}));
      options.add(option, value);
      check_value(option, options.words_of(option));
    }
  } catch (const po::unknown_option& error) {
    const std::string option = error.get_option_name();
    std::string_view typed =
        std::string_view(option).substr(std::min(option.find_first_not_of('-'), option.size()));
    typed = take_until(typed, '=');
    const bool meant_for_command =
        std::find(words.begin(), words.end(), "--record") != words.end() &&
        std::find(words.begin(), words.end(), "--") == words.end();
    throw UsageError(fmt::format(
        "unknown option {}{}", option,
        meant_for_command ? "; put -- before the command" : suggestion(typed, names, "--")));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace inlinegrind
