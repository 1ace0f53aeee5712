#pragma once

#include <array>

#include "formats/format.h"

// Top functions and call trees for a terminal.
namespace inlinegrind {

Writer configure_report(const OptionValues& options);

inline constexpr std::array kReportOptions = {
    Option{"top-down", "", "Show the report's tree from the roots, in place of the callers."},
    Option{"by", "WHO", "Add a table of who had the cost to the report.", '\0', true,
           "thread process module input"},
    Option{"limit", "PERCENT", "Leave out of the report what costs less; the default is 1."},
};

inline constexpr Format kReportFormat{
    .name = "report",
    .configure = configure_report,
    .options = {"Reports and listings", kReportOptions},
    .shared_options = "weight",
    .endings = ".report",
};

}  // namespace inlinegrind
