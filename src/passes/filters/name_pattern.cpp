#include "passes/filters/name_pattern.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {

NamePattern::NamePattern(const std::string& expression)
    : expression_(std::make_shared<re2::RE2>(expression, re2::RE2::Quiet)) {
  if (!expression_->ok()) throw Error("{}", expression_->error());
}

bool NamePattern::is_found_in(std::string_view text) const {
  return re2::RE2::PartialMatch({text.data(), text.size()}, *expression_);
}

bool NamePattern::matches(const Spellings& spellings, FunctionId function) const {
  // Only a pattern that looks mangled is tried on mangled names. Others would match by accident.
  const std::string& pattern = expression_->pattern();
  const bool is_of_symbols = contains(pattern, "_Z") || starts_with_any(pattern, "_R ^_R");
  if (is_of_symbols && is_found_in(spellings.linkage_name_of(function))) return true;
  return std::ranges::any_of(std::array{NameStyle::kFull, NameStyle::kShort, NameStyle::kReadable},
                             [&](NameStyle style) {
                               const std::string name = spellings.of(function, style);
                               return is_found_in(name) || is_found_in(without_signature(name)) ||
                                      is_found_in(without_signature(without_context(name)));
                             });
}

bool NamePattern::matches_path(std::string_view path) const {
  return is_found_in(path) || is_found_in(base_name(path));
}

std::optional<NamePattern> pattern_of(const OptionValues& options, const TextOption& option) {
  if (!options.has(option)) return std::nullopt;
  try {
    return NamePattern(options.get(option));
  } catch (const Error& error) {
    throw UsageError(fmt::format("--{} takes a regular expression: {}", option.name, error.what()));
  }
}

}  // namespace inlinegrind
