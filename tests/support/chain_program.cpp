#include "support/chain_program.h"

#include <algorithm>

#include "support/prelude.h"

namespace test {
namespace {

Instruction find_instruction(const std::vector<Instruction>& listing, std::string_view mnemonic,
                             std::string_view operand) {
  const auto found = std::find_if(listing.begin(), listing.end(), [&](const Instruction& each) {
    return each.text.starts_with(mnemonic) && contains(each.text, operand);
  });
  REQUIRE(found != listing.end());
  return *found;
}

}  // namespace

void record_chain(Workspace& workspace, const std::string& compiler,
                  const std::string& perf_options) {
  compile(workspace, compiler, "chain.cpp", "chain");
  record(workspace, "--call-graph dwarf,2048 " + perf_options + " ./chain");
}

void check_chain(Workspace& workspace, const std::string& arguments) {
  workspace.convert("--weight samples -o chain.folded -o chain.cg " + arguments);
  const Folded folded = parse_folded(workspace.read("chain.folded"));
  INFO(folded.text());
  check_all_work_in(folded, kChain);

  const Callgrind graph = parse_callgrind(workspace.read("chain.cg"));
  const Strings functions = split(kChain, ';');
  const Strings markers = {"calls drive", "calls run", "calls work", "calls spin"};
  for (std::size_t depth = 0; depth < markers.size(); ++depth) {
    INFO(markers[depth]);
    const auto calls = graph.calls(functions[depth], functions[depth + 1]);
    CHECK_FALSE(calls.empty());
    for (const Callgrind::Call& call : calls) {
      CHECK(call.at.file.ends_with("chain.cpp"));
      CHECK(call.at.line == line_of(test_program("chain.cpp"), markers[depth]));
    }
  }
}

PerfSample ChainAddresses::sample(std::uint64_t period, std::uint64_t bias) const {
  return {.ip = hot + bias,
          .chain = {PERF_CONTEXT_USER, hot + bias, after_call + bias},
          .period = period};
}

ChainAddresses build_chain(Workspace& workspace, const std::string& compiler,
                           const std::string& output) {
  need_x86_64();
  compile(workspace, compiler, "chain.cpp", output);
  const std::vector<Instruction> listing = disassemble(workspace, output);
  const Instruction call = find_instruction(listing, "call", "<_ZN3geo4workEl>");
  const Instruction multiply = find_instruction(listing, "imul", "0x41c64e6d");
  return {multiply.address, from_hex(words(call.text).at(1)), call.address, call.next};
}

void construct_chain_recording(Workspace& workspace, const ChainAddresses& addresses) {
  PerfDataBuilder builder;
  builder.comm("chain");
  builder.map_binary(workspace, "chain");
  builder.sample(addresses.sample());
  workspace.write("perf.data", builder.file());
}

}  // namespace test
