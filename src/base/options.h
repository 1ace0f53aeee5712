// How options are declared and read. Any layer may declare its own; src/cli gathers them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

/// A mistake on the command line.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the parser, --help and the completions know of an option. Declare one as a constant of one
/// of the types below, and give that constant to OptionValues to read its value.
struct Option {
  std::string_view name;
  /// What the help calls the value. It is empty for a switch. FILE and DIR are completed as such.
  std::string_view value;
  std::string_view help;
  char letter = '\0';
  bool repeats = false;
  /// The allowed values, if there are only a few.
  std::span<const std::string_view> choices;
};

struct Switch : Option {
  constexpr Switch(std::string_view long_name, std::string_view text, char short_name = '\0')
      : Option{long_name, "", text, short_name} {}
};

struct TextOption : Option {
  constexpr TextOption(std::string_view long_name, std::string_view of, std::string_view text)
      : Option{long_name, of, text} {}
};

/// An option that may be given several times.
struct ListOption : Option {
  constexpr ListOption(std::string_view long_name, std::string_view of, std::string_view text,
                       char short_name = '\0')
      : Option{long_name, of, text, short_name, true} {}
};

struct CountOption : Option {
  struct Range {
    size_t least = 0;
    size_t most = 0;
  };

  constexpr CountOption(std::string_view long_name, std::string_view of, Range allowed,
                        std::string_view text, char short_name = '\0')
      : Option{long_name, of, text, short_name}, range(allowed) {}

  Range range;
};

/// A number from 0 to 100, with or without "%".
struct PercentOption : Option {
  constexpr PercentOption(std::string_view long_name, std::string_view text)
      : Option{long_name, "PERCENT", text} {}
};

/// One of a few words. They are listed in the order of the values of `Enum`.
template <class Enum>
struct ChoiceOption : Option {
  constexpr ChoiceOption(std::string_view long_name, std::string_view of,
                         std::span<const std::string_view> words, std::string_view text,
                         bool may_repeat = false)
      : Option{long_name, of, text, '\0', may_repeat, words} {}
};

/// A section of --help.
struct OptionGroup {
  std::string_view title;
  std::vector<const Option*> options;
};

/// The options that were given. Reading a malformed value throws UsageError.
class OptionValues {
 public:
  void add(const Option& option, std::string value) {
    values_[option.name].push_back(std::move(value));
  }

  bool has(const Option& option) const { return !words_of(option).empty(); }
  /// The values as they were typed.
  const std::vector<std::string>& words_of(const Option& option) const;

  /// Empty if the option was not given.
  std::string get(const TextOption& option) const {
    return has(option) ? words_of(option).back() : "";
  }
  const std::vector<std::string>& get(const ListOption& option) const { return words_of(option); }
  std::optional<size_t> get(const CountOption& option) const;
  std::optional<double> get(const PercentOption& option) const;
  template <class Enum>
  std::optional<Enum> get(const ChoiceOption<Enum>& option) const {
    return has(option) ? std::optional(get_all(option).back()) : std::nullopt;
  }
  template <class Enum>
  std::vector<Enum> get_all(const ChoiceOption<Enum>& option) const {
    std::vector<Enum> chosen;
    for (const std::string& word : words_of(option)) {
      chosen.push_back(
          static_cast<Enum>(std::ranges::find(option.choices, word) - option.choices.begin()));
    }
    return chosen;
  }

 private:
  std::map<std::string_view, std::vector<std::string>> values_;
};

/// Throws "--OPTION takes WANTED, not GIVEN".
[[noreturn]] void reject_value(const Option& option, std::string_view wanted,
                               std::string_view given);

}  // namespace inlinegrind
