#pragma once

#include <array>

#include "formats/format.h"
#include "views/groups.h"

// Top functions and call trees for a terminal.
namespace inlinegrind {

Writer configure_report(const OptionValues& options);

namespace option {
inline constexpr Switch kTopDown("top-down",
                                 "Show the report's tree from the roots, in place of the callers.");
inline constexpr std::array<std::string_view, 5> kByWords = {"thread", "process", "program",
                                                             "module", "input"};
inline constexpr ChoiceOption<Grouping> kBy("by", "WHO", kByWords,
                                            "Add a table of who had the cost to the report.", true);
}  // namespace option

inline const Format kReportFormat{
    .name = "report",
    .configure = configure_report,
    .writer_options = {"Reports and listings", {&option::kTopDown, &option::kBy, &option::kLimit}},
    .shared_options = {&option::kWeight},
    .endings = {".report"},
};

}  // namespace inlinegrind
