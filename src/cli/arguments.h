#pragma once

#include <map>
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

/// A command line, checked against the option table.
class Arguments {
 public:
  /// Throws UsageError, with the nearest right spelling where there is one.
  explicit Arguments(const std::vector<std::string>& words);

  bool has(std::string_view option) const { return !all(option).empty(); }
  /// Empty if the option was not given.
  std::string value(std::string_view option) const { return has(option) ? all(option).back() : ""; }
  const std::vector<std::string>& all(std::string_view option) const;
  /// The inputs or, with --record, the command.
  const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  std::vector<std::string> operands_;
};

}  // namespace inlinegrind
