#include "base/options.h"

#include <fmt/format.h>

#include <charconv>

#include "base/text.h"
#include "base/wording.h"

namespace inlinegrind {

const std::vector<std::string>& OptionValues::all(std::string_view option) const {
  static const std::vector<std::string> none;
  const auto given = values_.find(option);
  return given != values_.end() ? given->second : none;
}

size_t OptionValues::count(std::string_view option, size_t least, size_t most,
                           size_t otherwise) const {
  if (!has(option)) return otherwise;
  const auto number = parse_number<size_t>(value(option));
  if (!number || *number < least || *number > most)
    reject_value(option, fmt::format("a number from {} to {}", least, most), value(option));
  return *number;
}

double OptionValues::percentage(std::string_view option, double otherwise) const {
  if (!has(option)) return otherwise;
  std::string_view text = all(option).back();
  consume_suffix(text, "%");
  double share = 0;
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto result = std::from_chars(begin, end, share);
  if (result.ec != std::errc() || result.ptr != end || !(share >= 0 && share <= 100))
    reject_value(option, "a percentage", value(option));
  return share;
}

void reject_value(std::string_view option, std::string_view wanted, std::string_view given) {
  throw UsageError(fmt::format("--{} takes {}, not {}", option, wanted, excerpt(given)));
}

}  // namespace inlinegrind
