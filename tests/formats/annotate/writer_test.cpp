#include <set>

#include "support/listing.h"
#include "support/prelude.h"
#include "support/valgrind_run.h"

namespace test::annotate_writer {

bool has_number(const std::string& line, std::uint64_t number) {
  const Strings fields = words(replace_all(line, ",", ""));
  return std::ranges::find(fields, std::to_string(number)) != fields.end();
}

// The addresses of `hosts` for which llvm-symbolizer's innermost frame is `function`.
std::set<std::uint64_t> addresses_of(Workspace& workspace, const std::string& function,
                                     const Strings& hosts) {
  std::set<std::uint64_t> addresses;
  for (const std::string& host : hosts) {
    for (const Instruction& instruction : disassemble(workspace, "halves", host)) {
      addresses.insert(instruction.address);
    }
  }
  for (const auto& [address, frames] : llvm_symbolize(workspace, "halves", addresses)) {
    if (frames.front().function != function) {
      addresses.erase(address);
    }
  }
  return addresses;
}

TEST_CASE("annotate: every instruction of a function, with source, cost and inline context") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "two_halves.c", "halves");
  const std::uint64_t hot = *addresses_of(workspace, "hidden_leaf", {"second_half"}).begin();
  sample_addresses(workspace, "halves", {{hot, 777}});
  const std::string listing = annotate(workspace, "^second_half$");
  INFO(listing);

  const auto listed = listed_instructions(listing);
  const std::vector<Instruction> code = disassemble(workspace, "halves", "second_half");
  CHECK(listed.size() == code.size());
  for (const Instruction& instruction : code) {
    REQUIRE(listed.contains(instruction.address));
    CHECK(has_number(listed.at(instruction.address), 777) == (instruction.address == hot));
    if (instruction.text.starts_with("call")) {
      CHECK_CONTAINS(listed.at(instruction.address), "call");
      CHECK_CONTAINS(listed.at(instruction.address), "called_step");
    }
  }
  for (const std::string part :
       {"-O2", "hidden_loop", "hidden_leaf", "sink = value * 2654435761U;"}) {
    CHECK_CONTAINS(listing, part);
  }

  workspace.must("rm two_halves.c");
  CHECK(listed_instructions(annotate(workspace, "^second_half$")).size() == code.size());
}

TEST_CASE("annotate: the inline context stands only where it changes") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "two_halves.c", "halves");
  sample_functions(workspace, "halves", {"second_half"});
  const auto listed = listed_instructions(annotate(workspace, "^second_half$"));
  std::set<std::uint64_t> addresses;
  for (const auto& row : listed) {
    addresses.insert(row.first);
  }
  std::string before;
  std::size_t changes = 0;
  for (const auto& chain : llvm_symbolize(workspace, "halves", addresses)) {
    Strings inlined;
    for (std::size_t level = chain.second.size() - 1; level > 0; --level) {
      inlined.push_back(chain.second[level - 1].function);
    }
    const std::string context = join(inlined, " > ");
    const std::string& row = listed.at(chain.first);
    INFO(row);
    CHECK((context == before ? !row.ends_with(']') : row.ends_with("[" + context + "]")));
    changes += std::exchange(before, context) != context ? 1 : 0;
  }
  CHECK(changes > 1);
}

TEST_CASE("annotate: a function without a line of declaration shows only its file") {
  Workspace workspace;
  workspace.write("in.cg", "events: Ir\nfl=a.c\nfn=f\n0 3\n4 5\n");
  const std::string listing = workspace.convert("-f annotate in.cg");
  CHECK_CONTAINS(listing, "a.c:4");
  CHECK_LACKS(listing, ":0");
}

TEST_CASE("annotate: an inlined function is listed across its hosts") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "two_halves.c", "halves");
  AddressCounts periods;
  for (const std::uint64_t address : addresses_of(workspace, "relay", {"top", "middle"})) {
    periods[address] = 1;
  }
  sample_addresses(workspace, "halves", periods);
  const std::string listing = annotate(workspace, "^relay$");
  INFO(listing);
  const auto listed = listed_instructions(listing);
  for (const auto& [address, period] : periods) {
    CHECK(listed.contains(address));
  }
  CHECK_FALSE(listed.contains(symbols_of(workspace, "halves").at("top").start));
  CHECK_CONTAINS(listing, "top");
  CHECK_CONTAINS(listing, "middle");
}

TEST_CASE("annotate: by default the hottest few, the hottest first") {
  Workspace workspace;
  std::string source = "int main(void) { return 0; }\n";
  for (int index = 10; index < 50; ++index) {
    source += fmt::format("int f{0}(int v) {{ return v * {0}; }}\n", index);
  }
  workspace.write("many.c", source);
  workspace.must("gcc -O2 many.c -o many");
  AddressCounts periods;
  for (const auto& [name, range] : symbols_of(workspace, "many")) {
    if (name.size() == 3 && name[0] == 'f') {
      periods[range.start] = to_number(name.substr(1));
    }
  }
  sample_addresses(workspace, "many", periods);
  const std::string listing = workspace.convert("-f annotate");
  CHECK(listing.find("f49") < listing.find("f48"));
  CHECK_CONTAINS(listing, "f48");
  CHECK_LACKS(listing, "f12");
  CHECK(workspace.inlinegrind("-f annotate --function nonesuch").status == 1);
}

TEST_CASE("annotate: Valgrind's instruction costs and taken jumps") {
  need_x86_64();
  Workspace workspace;
  const Callgrind profile = profile_two_halves(workspace);
  const auto listed = listed_instructions(annotate(workspace, "^second_half$", "valgrind.cg"));
  const auto costs = profile.cost_by_address("/halves");
  for (const Callgrind::SelfCost& cost : profile.function("second_half").costs) {
    INFO(cost.at.address);
    CHECK(has_number(listed.at(cost.at.address), costs.at(cost.at.address)));
  }
  const auto& jumps = profile.function("second_half").jumps;
  const auto hottest = std::ranges::max_element(jumps, {}, &Callgrind::Jump::taken);
  REQUIRE(hottest != jumps.end());
  CHECK_CONTAINS(listed.at(hottest->at.address), "taken");
  CHECK(contains(annotate(workspace, "^hidden_leaf$", "valgrind.cg"), "sink ^ (sink >> 7)"));
}

TEST_CASE("annotate: taken-branch counts from branch records") {
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace);
  const auto listed = listed_instructions(annotate(workspace, "^shared_leaf$", "flow.hybrid"));
  std::size_t checked = 0;
  for (const auto& [branch, taken] : run.branches.at("conditional")) {
    if (listed.contains(branch.first)) {
      CHECK_CONTAINS(listed.at(branch.first), fmt::format("taken {}", taken));
      ++checked;
    }
  }
  CHECK(checked > 0);
}

TEST_CASE("annotate: other architectures get source lines and addresses") {
  Workspace workspace;
  compile(workspace, "aarch64-linux-gnu-gcc -O2 -g", "two_halves.c", "halves");
  const std::uint64_t start = symbols_of(workspace, "halves").at("called_step").start;
  PerfDataBuilder builder({PerfEvent{}}, {.arch = "aarch64"});
  builder.map_binary(workspace, "halves");
  builder.sample({.ip = start + 4, .period = 777});
  workspace.write("perf.data", builder.file());
  const std::string listing = annotate(workspace, "called_step");
  INFO(listing);
  CHECK(has_number(listed_instructions(listing).at(start + 4), 777));
  CHECK_CONTAINS(listing, "(value * 2654435761U) ^ (value >> 7)");
}

}  // namespace test::annotate_writer
