#pragma once

#include <cstdint>
#include <string>

#include "support/perf_data_builder.h"
#include "support/workspace.h"

// tests/programs/chain.cpp, the subject of most tests that need a binary.
namespace test {

inline const std::string kChain = "main;drive;geo::Runner::run;geo::work;geo::spin<long>";
inline const std::string kChainWithoutInlines = "main;geo::work";

// Compiles it to ./chain and records that with stack copies into perf.data.
void record_chain(Workspace& workspace, const std::string& compiler = "g++ -O2 -g",
                  const std::string& perf_options = "");

// Checks that converting with `arguments` finds kChain, each call on its line, in all its work.
void check_chain(Workspace& workspace, const std::string& arguments = "");

// ELF addresses that together give kChain.
struct ChainAddresses {
  std::uint64_t hot = 0;         // in spin
  std::uint64_t work = 0;        // the start of its outer function
  std::uint64_t call = 0;        // main's call of work
  std::uint64_t after_call = 0;  // its return address

  // A frame-pointer sample of a process that has the binary at its ELF addresses plus `bias`.
  [[nodiscard]] PerfSample sample(std::uint64_t period = 1, std::uint64_t bias = 0) const;
};

// Compiles it to `output` for a constructed recording. x86-64 only.
ChainAddresses build_chain(Workspace& workspace, const std::string& compiler = "g++ -O2 -g -no-pie",
                           const std::string& output = "chain");

// Writes a perf.data with one sample of kChain in a thread called "chain", ./chain being built by
// build_chain().
void construct_chain_recording(Workspace& workspace, const ChainAddresses& addresses);

}  // namespace test
