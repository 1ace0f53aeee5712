#include "support/prelude.h"
#include "support/stepped_run.h"
#include "support/tolls_program.h"

namespace test::formats_bolt_writer {

// Under another name, such as perf2bolt-19, the same program acts as llvm-bolt.
const std::string kTools = "/usr/lib/llvm-19/bin/";
const std::string kRelocatable = kProfilingClang + " -Wl,--emit-relocs";

// BOLT's own reading of a pre-aggregated file: counts by "FUNCTION OFFSET FUNCTION OFFSET".
std::map<std::string, std::uint64_t> aggregate(Workspace& workspace, const std::string& program) {
  const std::string said = workspace.must(
      fmt::format("{}perf2bolt {} --pa -p branches -o profile.fdata 2>&1", kTools, program));
  CHECK_CONTAINS(said, "traces mismatching disassembled function contents: 0 (0.0%)");
  CHECK_CONTAINS(said, "traces involving unknown regions: 0 (0.0%)");
  std::map<std::string, std::uint64_t> edges;
  for (const std::string& line : lines(workspace.read("profile.fdata"))) {
    const Strings fields = words(line);
    edges[join({fields.at(1), fields.at(2), fields.at(4), fields.at(5)}, " ")] +=
        to_number(fields.at(7));
  }
  return edges;
}

std::uint64_t calls(const std::map<std::string, std::uint64_t>& edges, const std::string& callee) {
  std::uint64_t sum = 0;
  for (const auto& [edge, count] : edges) sum += edge.ends_with(" " + callee + " 0") ? count : 0;
  return sum;
}

// Returns what BOLT says.
std::string rewrite(Workspace& workspace, const std::string& program,
                    const std::string& arguments) {
  std::string said = workspace.must(
      fmt::format("{}llvm-bolt {} -o rewritten --data profile.fdata --reorder-blocks=ext-tsp "
                  "--reorder-functions=cdsort --split-functions 2>&1",
                  kTools, program));
  CHECK_LACKS(said, "invalid (possibly stale) profile");
  CHECK(workspace.must("./rewritten " + arguments) ==
        workspace.must("./" + program + " " + arguments));
  return said;
}

TEST_CASE("bolt: Valgrind's branches match BOLT's disassembly, and conserve the flow") {
  need_file(kTools + "perf2bolt");
  for (const std::string& compiler :
       {kRelocatable,
        std::string("g++ -O2 -no-pie -fno-reorder-blocks-and-partition -Wl,--emit-relocs")}) {
    INFO(compiler);
    Workspace workspace;
    build_tolls(workspace, compiler);
    simulate_tolls(workspace);
    const Result result = workspace.inlinegrind("-f bolt -o branches valgrind.cg");
    CHECK_CONTAINS(result.err, "give it to perf2bolt --pa");
    CHECK_LACKS(result.err, "warning");
    const auto edges = aggregate(workspace, "tolls");
    CHECK(calls(edges, "_ZNK5Lorry4tollEj") == 1000);
    CHECK(calls(edges, "_Z14register_platej") == 998);
    CHECK(calls(edges, "main") == 1);

    // Each conditional jump of collect() goes one way or the other as often as Valgrind ran it.
    const std::string collect = "_Z7collectPKPK7Vehiclej";
    const auto executed = parse_callgrind(workspace.read("valgrind.cg")).cost_by_address("/tolls");
    const std::vector<Instruction> code = disassemble(workspace, "tolls", collect);
    std::size_t jumps = 0;
    for (const Instruction& one : code) {
      if (!one.text.starts_with('j') || one.text.starts_with("jmp") ||
          !executed.contains(one.address))
        continue;
      std::uint64_t leaving = 0;
      for (const auto& [edge, count] : edges) {
        if (edge.starts_with(fmt::format("{} {:x} ", collect, one.address - code[0].address)))
          leaving += count;
      }
      CHECK(leaving == executed.at(one.address));
      ++jumps;
    }
    CHECK(jumps >= 3);
    rewrite(workspace, "tolls", "2000");
  }
}

TEST_CASE("bolt: branch records give the calls and jumps that the stepper saw") {
  need_file(kTools + "perf2bolt");
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace, "-pie -fPIE -Wl,--emit-relocs");
  workspace.write("perf.data", run.perf_data());
  workspace.convert("-f bolt -o branches");
  const auto edges = aggregate(workspace, "flow");
  CHECK(calls(edges, "right") == 20);
  CHECK(calls(edges, "left") == 26);
  CHECK(calls(edges, "shared_leaf") == 126);
  const SymbolRange leaf = symbols_of(workspace, "flow").at("shared_leaf");
  for (const auto& [ends, count] : run.branches.at("conditional")) {
    if (ends.first - leaf.start >= leaf.size) continue;
    CHECK(edges.at(fmt::format("shared_leaf {:x} shared_leaf {:x}", ends.first - leaf.start,
                               ends.second - leaf.start)) == count);
  }
  rewrite(workspace, "flow", "");
}

TEST_CASE("bolt: plain samples give a profile without branches, in which namesakes stay apart") {
  need_file(kTools + "llvm-bolt");
  Workspace workspace;
  const std::string helper = "static __attribute__((noinline)) int helper(int n) ";
  workspace.write("a.c", helper +
                             "{ return n * 3; }\nint other(int);\n"
                             "int main(int n, char** v) { return helper(n) + other(n) != 9; }");
  workspace.write("b.c", helper + "{ return n + 5; }\nint other(int n) { return helper(n); }");
  workspace.must("gcc -O1 -Wl,--emit-relocs a.c b.c -o twins");
  const std::uint64_t second =
      from_hex(trim(workspace.must("nm -n twins | grep ' helper$' | tail -1 | cut -d' ' -f1")));
  PerfDataBuilder builder;
  builder.map_binary(workspace, "twins");
  for (int sample = 0; sample < 30; ++sample) builder.sample({.ip = second, .period = 250});
  builder.sample({.ip = symbols_of(workspace, "twins").at("main").start, .period = 250});
  workspace.write("perf.data", builder.file());
  CHECK_CONTAINS(workspace.inlinegrind("-f bolt -o profile.fdata").err,
                 "give it to llvm-bolt --data");
  CHECK_CONTAINS(workspace.read("profile.fdata"), " 0 30\n");
  CHECK_CONTAINS(rewrite(workspace, "twins", ""), "BOLT-INFO: 2 out of");
  const std::string printed =
      workspace.must(kTools +
                     "llvm-bolt twins -o /dev/null --data profile.fdata --print-cfg "
                     "--print-only='helper.*' | grep -E '^  (Address|Exec Count) '");
  CHECK_CONTAINS(join(words(printed), " "), fmt::format("Address : {:#x} Exec Count", second));
}

TEST_CASE("bolt: it says what the file or the recording lacks") {
  Workspace workspace;
  build_tolls(workspace);
  simulate_tolls(workspace, "--dump-instr=yes");
  const Result result = workspace.inlinegrind("-f bolt -o - valgrind.cg");
  CHECK(result.out.starts_with("no_lbr"));
  CHECK_CONTAINS(result.err, "--collect-jumps=yes");
  CHECK_CONTAINS(result.err, "-Wl,--emit-relocs");
  for (const auto& [damage, reason] :
       {std::pair("strip tolls", "lacks its symbols"), {"rm tolls", "is missing"}}) {
    workspace.must(damage);
    const Result refused = workspace.inlinegrind("-f bolt -o branches valgrind.cg");
    CHECK(refused.status == 1);
    CHECK_CONTAINS(refused.err, reason);
  }
}

}  // namespace test::formats_bolt_writer
