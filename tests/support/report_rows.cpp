#include "support/report_rows.h"

#include <regex>
#include <stdexcept>

namespace test {

Strings whole_report_rows(const std::string& report, const std::string& heading) {
  const std::size_t at = report.find("\n" + heading);
  if (at == std::string::npos) throw std::runtime_error("no " + heading + " in:\n" + report);
  Strings rows;
  for (const std::string& line : lines(report.substr(report.find('\n', at + 1)))) {
    const Strings parts = words(line);
    if (parts.empty() || parts[0] == "self" || parts[0] == "incl.") continue;
    if (!contains(parts[0], "%")) break;
    rows.push_back(join(parts, " "));
  }
  return rows;
}

std::string without_amounts(const std::string& row) {
  static const std::regex amount(R"((%~?) +[-+]?[0-9.]+( (ns|us|ms|s|k|M|G|B|KiB|MiB))?(?= ))");
  return std::regex_replace(row, amount, "$1");
}

Strings report_rows(const std::string& report, const std::string& heading) {
  Strings rows = whole_report_rows(report, heading);
  for (std::string& row : rows) row = without_amounts(row);
  return rows;
}

}  // namespace test
