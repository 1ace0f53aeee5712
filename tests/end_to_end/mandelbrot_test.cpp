#include "support/prelude.h"
#include "support/viewers.h"

namespace test::mandelbrot {

const std::string kInlined = "main;drawMandelbrot;std::abs<double>;std::__complex_abs";

void record_with_stack_copies(Workspace& workspace) {
  compile(workspace, "g++ -O2 -g", "mandelbrot.cpp", "mandelbrot");
  record(workspace, "--call-graph dwarf,2048 ./mandelbrot");
}

void check_call_line(const Callgrind& graph, const std::string& caller, const std::string& callee,
                     const std::string& source_text) {
  INFO(caller, " calls ", callee);
  const auto calls = graph.calls(caller, callee);
  CHECK_FALSE(calls.empty());
  for (const Callgrind::Call& call : calls) {
    CHECK_CONTAINS(lines(read_file(call.at.file)).at(call.at.line - 1), source_text);
  }
}

void check_inline_chain(Workspace& workspace, const std::string& input) {
  INFO(input);
  workspace.convert("-o out.folded -o out.cg " + input);
  const Folded folded = parse_folded(workspace.read("out.folded"));
  INFO(folded.text());
  // Where perf marks hypot itself as inlined, it prints the DWARF name and no module.
  const std::string hypot =
      input == "inline.txt" && folded.mentions("__hypot") ? "__hypot" : "hypot";
  CHECK(folded.with(kInlined).inclusive(hypot) > folded.total() / 5);
  CHECK(folded.inclusive("drawMandelbrot;main") == 0);
  CHECK(folded.inclusive("main;hypot") == 0);
  CHECK(folded.with("main").inclusive("[unknown];hypot") == 0);

  const Callgrind graph = parse_callgrind(workspace.read("out.cg"));
  check_call_line(graph, "main", "drawMandelbrot", "// calls drawMandelbrot");
  check_call_line(graph, "drawMandelbrot", "std::abs<double>", "// calls abs");
  check_call_line(graph, "std::abs<double>", "std::__complex_abs", "__complex_abs(");
  CHECK(graph.function("drawMandelbrot").self[0] == folded.self("drawMandelbrot"));
  CHECK(graph.function("drawMandelbrot").inclusive() == folded.inclusive("drawMandelbrot"));
  CHECK(graph.function("std::abs<double>").file.ends_with("/complex"));
  CHECK(graph.function("std::abs<double>").object == workspace.path("mandelbrot"));
}

TEST_CASE("Mandelbrot: a dwarf recording and its text give the inline chain") {
  Workspace workspace;
  record_with_stack_copies(workspace);
  check_inline_chain(workspace, "perf.data");
  workspace.must("perf script --inline >inline.txt && perf script --no-inline >plain.txt");
  check_inline_chain(workspace, "inline.txt");
  check_inline_chain(workspace, "plain.txt");

  const Folded physical = to_folded(workspace, "--no-inline");
  CHECK(physical.with("main").inclusive("hypot") > 0);
  CHECK_FALSE(physical.mentions("drawMandelbrot"));
}

TEST_CASE("Mandelbrot: a frame-pointer recording and its text give the inline chain") {
  Workspace workspace;
  compile(workspace, "gcc -O0 -g -fno-builtin -shared -fPIC", "framed_hypot.c", "libframed.so");
  compile(workspace, "g++ -O2 -g -fno-omit-frame-pointer", "mandelbrot.cpp", "mandelbrot",
          "$PWD/libframed.so");
  record(workspace, "--call-graph fp ./mandelbrot");
  check_inline_chain(workspace, "perf.data");
  workspace.must("perf script >plain.txt && perf script -F +srcline -F -symoff >lines.txt");
  check_inline_chain(workspace, "plain.txt");
  check_inline_chain(workspace, "lines.txt");
}

TEST_CASE("Mandelbrot: the viewers read every output") {
  Workspace workspace;
  record_with_stack_copies(workspace);
  workspace.convert("-o out.folded -o out.cg -o out.xml");
  const Folded folded = parse_folded(workspace.read("out.folded"));

  check_kcachegrind_loads(workspace, "out.cg");
  check_matches_schema(workspace, "out.xml");
  CHECK_CONTAINS(flame_graph(workspace, "out.folded"), "<title>drawMandelbrot (");
  auto inclusive = annotated_costs(workspace, "out.cg", true);
  const std::string source = workspace.path("mandelbrot.cpp");
  const std::string name =
      parse_callgrind(workspace.read("out.cg")).function("drawMandelbrot").name;
  CHECK(inclusive["PROGRAM TOTALS"] ==
        perf_totals(workspace, "perf.data").at("cpu-clock:u").period);
  CHECK(inclusive[source + ":main"] == folded.inclusive("main"));
  CHECK(inclusive[source + ":" + name] == folded.inclusive("drawMandelbrot"));

  // The machine-code view shows a cost only at the start of an instruction.
  std::set<std::uint64_t> starts;
  for (const Instruction& instruction : disassemble(workspace, "mandelbrot")) {
    starts.insert(instruction.address);
  }
  for (const auto& function : parse_callgrind(workspace.read("out.cg")).functions) {
    if (function.object == workspace.path("mandelbrot")) {
      for (const Callgrind::SelfCost& cost : function.costs) {
        CHECK(starts.contains(cost.at.address));
      }
      for (const Callgrind::Call& call : function.calls) {
        CHECK(starts.contains(call.at.address));
      }
    }
  }
}

}  // namespace test::mandelbrot
