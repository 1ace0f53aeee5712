#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/workspace.h"

// The programs that read our output, run on a file in the workspace.
namespace test {

// Checks that KCachegrind's loader accepts every line.
void check_kcachegrind_loads(Workspace& workspace, const std::string& file);

// callgrind_annotate's cost of the first event for each "FILE:FUNCTION" and "PROGRAM TOTALS".
// Checks that it has no complaint.
std::map<std::string, std::uint64_t> annotated_costs(Workspace& workspace, const std::string& file,
                                                     bool inclusive);

// flamegraph.pl's picture. Checks that it read every line.
std::string flame_graph(Workspace& workspace, const std::string& file);

void check_matches_schema(Workspace& workspace, const std::string& file);

}  // namespace test
