#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "support/workspace.h"

namespace test {

// Copies a file of tests/programs into the workspace and runs `compiler SOURCE -o OUTPUT LIBRARIES`
// there. `compiler` includes its flags, as in "g++ -O2 -g".
void compile(Workspace& workspace, const std::string& compiler, const std::string& source,
             const std::string& output, const std::string& libraries = "");

// `perf record` with a software event in user mode, and without the slow steps around it.
inline const std::string kPerfRecord = "perf record -q -N --no-bpf-event -e cpu-clock:u -F 4000";

// Runs kPerfRecord, by default into perf.data. `arguments` ends with the command to record, as in
// "--call-graph dwarf ./demo".
void record(Workspace& workspace, const std::string& arguments);

// Puts a script in front of perf, which finds the real one in $real. The result goes before a
// command.
std::string with_perf(Workspace& workspace, const std::string& script);

struct Totals {
  std::uint64_t samples = 0;
  std::uint64_t period = 0;
};

// What `perf script` counts for each event of a recording.
std::map<std::string, Totals> perf_totals(Workspace& workspace, const std::string& recording);

// Hexadecimal; empty if the file has none.
std::string build_id_of(Workspace& workspace, const std::string& binary);

struct SymbolRange {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

// The defined symbols by their mangled names, according to nm.
std::map<std::string, SymbolRange> symbols_of(Workspace& workspace, const std::string& binary);

}  // namespace test
