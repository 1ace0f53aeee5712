#include "base/options.h"

#include <fmt/format.h>

#include <charconv>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {

const std::vector<std::string>& OptionValues::words_of(const Option& option) const {
  static const std::vector<std::string> none;
  const auto given = values_.find(option.name);
  return given != values_.end() ? given->second : none;
}

std::optional<size_t> OptionValues::get(const CountOption& option) const {
  if (!has(option)) return std::nullopt;
  const std::string& word = words_of(option).back();
  const auto [least, most] = option.range;
  const auto number = parse_number<size_t>(word);
  if (!number || *number < least || *number > most)
    reject_value(option, fmt::format("a number from {} to {}", least, most), word);
  return number;
}

std::optional<double> OptionValues::get(const PercentOption& option) const {
  if (!has(option)) return std::nullopt;
  const std::string& word = words_of(option).back();
  const char* end = word.data() + word.size() - (word.ends_with('%') ? 1 : 0);
  double share = 0;
  const auto result = std::from_chars(word.data(), end, share);
  if (result.ec != std::errc() || result.ptr != end || !(share >= 0 && share <= 100))
    reject_value(option, "a percentage", word);
  return share;
}

void reject_value(const Option& option, std::string_view wanted, std::string_view given) {
  throw UsageError(fmt::format("--{} takes {}, not {}", option.name, wanted, excerpt(given)));
}

}  // namespace inlinegrind
