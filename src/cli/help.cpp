#include "cli/help.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cli/option_table.h"

namespace inlinegrind {
namespace {

/// Continues a line that is `indent` columns long, and indents the next lines as far.
std::string wrapped(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 80;
  std::string result;
  size_t column = indent;
  for (std::string_view word; !(word = take_word(text)).empty(); column += word.size()) {
    if (column > indent && column + 1 + word.size() > kWidth) {
      result += "\n" + std::string(column = indent, ' ');
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += word;
  }
  return result + "\n";
}

}  // namespace

std::string help_text() {
  constexpr size_t kSynopsisWidth = 24;
  std::string text = "Examples:\n";
  for (const Example& example : examples())
    text += fmt::format("  {}\n      {}\n", example.command, example.meaning);
  text += fmt::format("\nUsage: {}\n       {}\n\n{}", kUsage, kRecordUsage, wrapped(kAbout, 0));
  for (const OptionSection& section : option_sections()) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Option& option : section.options) {
      text += fmt::format("  {:{}}{}", synopsis_of(option), kSynopsisWidth,
                          wrapped(description_of(option), kSynopsisWidth + 2));
    }
  }
  return text + "\n" + wrapped(kExitStatus, 0);
}

}  // namespace inlinegrind
