// Only perf knows which of its options take a value. So the program is taken to be the first word
// that a thread is named after, or that follows "--".
#include "views/profiled_command.h"

#include <algorithm>

#include "base/text.h"

namespace inlinegrind {

std::string_view profiled_command(const Profile& profile) {
  constexpr size_t kLongestThreadName = 15;
  const std::string_view command = profile.metadata.command;
  std::string_view rest = command;
  if (!base_name(take_word(rest)).starts_with("perf") || take_word(rest) != "record")
    return command;
  for (std::string_view word; !rest.empty();) {
    const std::string_view from_word = trim_left(rest);
    const std::string_view previous = std::exchange(word, take_word(rest));
    if (word == "--") return trim(rest);
    if (is_one_of(previous, "-o --output")) continue;
    const std::string_view name = base_name(word).substr(0, kLongestThreadName);
    const auto has_name = [&](const Labels& labels) {
      return labels.thread && profile.strings[labels.thread] == name;
    };
    if (std::any_of(profile.labels.begin(), profile.labels.end(), has_name)) return from_word;
  }
  return command;
}

}  // namespace inlinegrind
