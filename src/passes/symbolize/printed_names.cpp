#include "passes/symbolize/printed_names.h"

#include "passes/symbolize/symbol_matcher.h"

namespace inlinegrind {
namespace {

std::string_view last_identifier(std::string_view comparable) {
  return comparable.substr(comparable.rfind(':') + 1);
}

}  // namespace

bool is_printed_function(const Profile& profile, const Location& location,
                         const Resolution& resolution, Binary& binary) {
  if (resolution.frames.empty()) return false;
  const std::string printed = comparable_name(profile.name_of(profile.host_function(location)));
  return last_identifier(printed) ==
             last_identifier(comparable_name(resolution.frames[0].function->name)) ||
         SymbolMatcher(binary.symbols()).matches(binary.symbols().at(resolution.address), printed);
}

bool printed_says_more(const Profile& profile, const Location& location,
                       const Resolution& resolution) {
  if (!location.frame || resolution.frames.size() > 1 || resolution.frames[0].line != 0)
    return false;
  return profile.frames[location.frame].inlined_into || profile.frames[location.frame].line != 0;
}

}  // namespace inlinegrind
