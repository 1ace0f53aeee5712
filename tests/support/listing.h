#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/stepped_run.h"
#include "support/workspace.h"

// Helpers for `-f annotate`.
namespace test {

// Writes perf.data with one sample at each ELF address of `binary`, its count being the period.
void sample_addresses(Workspace& workspace, const std::string& binary,
                      const AddressCounts& periods);

// The same with a period of 1 at the start of each function.
void sample_functions(Workspace& workspace, const std::string& binary, const Strings& symbols);

// Runs `inlinegrind -f annotate --function REGEX ARGUMENTS`.
std::string annotate(Workspace& workspace, const std::string& regex,
                     const std::string& arguments = "");

// The address of the instruction that a line of a listing shows, if it shows one.
std::optional<std::uint64_t> listed_address(const std::string& line);

// A listing's instruction lines.
std::map<std::uint64_t, std::string> listed_instructions(const std::string& listing);

}  // namespace test
