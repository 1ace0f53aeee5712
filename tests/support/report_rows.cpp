#include "support/report_rows.h"

#include <stdexcept>

namespace test {

Strings report_rows(const std::string& report, const std::string& heading) {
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

}  // namespace test
