#pragma once

#include <string>

#include "support/text.h"

namespace test {

// The rows of a report that follow the line starting with `heading`, up to the next heading, each
// with single blanks between its words. Column titles are left out.
Strings whole_report_rows(const std::string& report, const std::string& heading);

// The same without the amount that follows each percentage.
Strings report_rows(const std::string& report, const std::string& heading);
std::string without_amounts(const std::string& row);

}  // namespace test
