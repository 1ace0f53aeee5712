#include "views/profiled_command.h"

#include <algorithm>

#include "base/text/text.h"
#include "passes/merge.h"

namespace inlinegrind {
namespace {

/// Where a command's first word ends, unless a module shows that the program's path has blanks.
size_t end_of_program(const Profile& profile, std::string_view command) {
  const size_t first_blank = std::min(command.find_first_of(" \t\n"), command.size());
  for (const Module& module : profile.modules()) {
    for (size_t blank = first_blank; blank < std::min(command.size(), module.path.size());) {
      blank = std::min(command.find(' ', blank + 1), command.size());
      std::string_view path = command.substr(0, blank);
      consume_prefix(path, ".");
      if (module.path.ends_with(path)) return blank;
    }
  }
  return first_blank;
}

/// Whether a comment may hold a command line, like the "perf-command:perf record ./app x" that
/// pprof's converter from perf writes.
bool is_about_command(std::string_view comment) {
  consume_prefix(comment, "Comment: ");
  std::string topic(comment.substr(0, comment.find_first_of(":=")));
  std::ranges::transform(topic, topic.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return any_word("command cmd args argv argument invocation",
                  [&](std::string_view word) { return contains(topic, word); });
}

}  // namespace

// A stored file may hold all of perf's line, with no bounds between its words. The program is taken
// to be the first word that a thread is named after, or that follows "--".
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
    if (is_one_of(previous, "-o --output") || word.find_first_of("=@") != std::string_view::npos)
      continue;
    const std::string_view name = base_name(word).substr(0, kLongestThreadName);
    const auto has_name = [&](const Labels& labels) {
      return labels.thread && profile.strings[labels.thread] == name;
    };
    if (std::any_of(profile.labels.begin(), profile.labels.end(), has_name)) return from_word;
  }
  return command;
}

Metadata without_arguments(const Profile& profile) {
  Metadata metadata = profile.metadata;
  std::string_view command = trim(profiled_command(profile));
  const std::string_view opening =
      consume_prefix(command, kSeveralCommands) ? kSeveralCommands : "";
  const std::string_view program = command.substr(0, end_of_program(profile, command));
  metadata.command = fmt::format("{}{}", opening, program);
  const bool has_arguments = program.size() < command.size();
  std::erase_if(metadata.comments, [&](const std::string& comment) {
    return is_about_command(comment) || (has_arguments && contains(comment, command));
  });
  return metadata;
}

}  // namespace inlinegrind
