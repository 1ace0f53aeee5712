// Prints the documents that are made from the option table. It is run by the build, not installed.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <string>

#include "cli/options/option_table.h"

namespace inlinegrind {
namespace {

using Replacements = std::initializer_list<std::pair<absl::string_view, absl::string_view>>;

std::string replaced(std::string_view text, Replacements replacements) {
  return absl::StrReplaceAll({text.data(), text.size()}, replacements);
}

std::string roff(std::string_view text) { return replaced(text, {{"\\", "\\e"}, {"-", "\\-"}}); }

std::string manual_page() {
  std::string page = fmt::format(
      ".TH INLINEGRIND 1 \"\" \"inlinegrind {}\"\n.nh\n.ad l\n.SH NAME\n"
      "inlinegrind \\- convert profiles, with every inlined function a real call\n"
      ".SH SYNOPSIS\n{}\n.br\n{}\n.SH DESCRIPTION\n{}\n.SH EXAMPLES\n",
      INLINEGRIND_VERSION, roff(kUsage), roff(kRecordUsage), roff(about()));
  for (const Example& example : examples())
    page += fmt::format(".TP\n.B {}\n{}\n", roff(example.command), roff(example.meaning));
  page += ".SH OPTIONS\n";
  for (const OptionGroup& section : option_sections()) {
    page += fmt::format(".SS {}\n", section.title);
    for (const Option& option : options_in(section)) {
      page +=
          fmt::format(".TP\n.B {}\n{}\n", roff(synopsis_of(option)), roff(description_of(option)));
    }
  }
  page += ".SH ENVIRONMENT\n";
  for (const auto& [name, meaning] : environment_variables())
    page += fmt::format(".TP\n.B {}\n{}\n", name, roff(meaning));
  return page +
         fmt::format(
             ".SH EXIT STATUS\n{}\n.SH SEE ALSO\nperf\\-record(1), kcachegrind(1), valgrind(1)\n",
             roff(kExitStatus));
}

std::string markdown() {
  std::string page = fmt::format(
      "<!-- Made from the options' declarations by `cmake --build build --target options-page`. "
      "-->\n"
      "# Options\n\n```\n{}\n{}\n```\n\n{}\n\n{}\n",
      kUsage, kRecordUsage, about(), kExitStatus);
  for (const OptionGroup& section : option_sections()) {
    page += fmt::format("\n## {}\n\n| Option | Meaning |\n|---|---|\n", section.title);
    for (const Option& option : options_in(section))
      page += fmt::format("| `{}` | {} |\n", synopsis_of(option), description_of(option));
  }
  page += "\n## Environment\n\n| Variable | Meaning |\n|---|---|\n";
  for (const auto& [name, meaning] : environment_variables())
    page += fmt::format("| `{}` | {} |\n", name, meaning);
  return page;
}

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const OptionGroup& section : option_sections()) {
    for (const Option& option : options_in(section)) {
      names += fmt::format(" --{}", option.name);
      if (!needs_value(option) || option.value == "FILE") continue;
      const std::string offer =
          option.value == "DIR" ? "-d" : fmt::format("-W '{}'", fmt::join(option.choices, " "));
      cases += fmt::format(
          "    {}--{}) mapfile -t COMPREPLY < <(compgen {} -- \"$2\"); return ;;\n",
          option.letter != '\0' ? fmt::format("-{}|", option.letter) : "", option.name, offer);
    }
  }
  return fmt::format(
      "# shellcheck shell=bash\n_inlinegrind() {{\n  case $3 in\n{}  esac\n"
      "  if [[ $2 == -* ]]; then mapfile -t COMPREPLY < <(compgen -W '{}' -- \"$2\"); fi\n}}\n"
      "complete -o default -F _inlinegrind inlinegrind\n",
      cases, names.substr(1));
}

std::string zsh_completion() {
  std::string script = "#compdef inlinegrind\n_arguments -s -S \\\n";
  for (const OptionGroup& section : option_sections()) {
    for (const Option& option : options_in(section)) {
      std::string action =
          option.choices.empty() ? " " : fmt::format("({})", fmt::join(option.choices, " "));
      if (option.value == "FILE" || option.value == "DIR")
        action = option.value == "FILE" ? "_files" : "_files -/";
      const std::string help = replaced(option.help.substr(0, option.help.find(". ")),
                                        {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}});
      const auto add = [&](const std::string& spelling, std::string_view joiner) {
        script +=
            fmt::format("  '{}{}{}[{}]{}' \\\n", option.repeats ? "*" : "", spelling,
                        needs_value(option) ? joiner : "", help,
                        needs_value(option) ? fmt::format(":{}:{}", option.value, action) : "");
      };
      add(fmt::format("--{}", option.name), "=");
      if (option.letter != '\0') add(fmt::format("-{}", option.letter), "+");
    }
  }
  return script + "  '*:input:_files'\n";
}

}  // namespace
}  // namespace inlinegrind

int main(int argc, char** argv) {
  const std::map<std::string, std::string (*)()> documents = {
      {"man", inlinegrind::manual_page},
      {"markdown", inlinegrind::markdown},
      {"bash", inlinegrind::bash_completion},
      {"zsh", inlinegrind::zsh_completion}};
  const auto document = documents.find(argc == 2 ? argv[1] : "");
  if (document == documents.end()) {
    std::fputs("usage: inlinegrind-manual man|markdown|bash|zsh\n", stderr);
    return 2;
  }
  return std::fputs(document->second().c_str(), stdout) < 0 || std::fflush(stdout) != 0 ? 1 : 0;
}
