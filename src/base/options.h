// How options are declared and read. Any layer may declare its own; src/cli gathers them.
#pragma once

#include <map>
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

struct Option {
  std::string_view name;
  /// Empty for a switch. FILE and DIR are completed as such.
  std::string_view value;
  std::string_view help;
  char letter = '\0';
  bool repeats = false;
  /// The allowed values, separated by blanks.
  std::string_view choices;
};

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

/// The options that were given, by their long names. What converts a value throws UsageError.
class OptionValues {
 public:
  void add(const std::string& option, std::string value) {
    values_[option].push_back(std::move(value));
  }

  bool has(std::string_view option) const { return !all(option).empty(); }
  /// Empty if the option was not given.
  std::string value(std::string_view option) const { return has(option) ? all(option).back() : ""; }
  const std::vector<std::string>& all(std::string_view option) const;
  size_t count(std::string_view option, size_t least, size_t most, size_t otherwise) const;
  /// From 0 to 100, with or without "%".
  double percentage(std::string_view option, double otherwise) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// Throws "--OPTION takes WANTED, not GIVEN".
[[noreturn]] void reject_value(std::string_view option, std::string_view wanted,
                               std::string_view given);

}  // namespace inlinegrind
