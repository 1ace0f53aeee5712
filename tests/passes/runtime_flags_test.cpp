#include "support/prelude.h"

namespace test::runtime_flags {

std::string messages_for(const std::string& leaf, const std::string& caller) {
  Workspace workspace;
  workspace.write("in", fmt::format("app 7 1.0: 5 cycles:\n\t7f10 {}\n\t20 {}\n", leaf, caller));
  return workspace.inlinegrind("-f folded in").err;
}

TEST_CASE("runtime flags: unnamed generated code gets the flag of the runtime that made it") {
  const std::string generated = "[unknown] (/tmp/perf-99999999.map)";
  CHECK_CONTAINS(messages_for(generated, "run (/absent/libjvm.so)"), "-XX:+DumpPerfMapAtExit");
  CHECK_CONTAINS(messages_for(generated, "run (/absent/libcoreclr.so)"), "DOTNET_PerfMapEnabled=1");
  CHECK_CONTAINS(messages_for(generated, "run (/absent/libnode.so.108)"), "--perf-prof");
  CHECK_CONTAINS(messages_for(generated, "run (/absent/nodetool)"), "have the runtime write");
  CHECK_LACKS(messages_for("Mill.grind (/tmp/perf-99999999.map)", "run (/absent/libjvm.so)"),
              "-XX");
}

TEST_CASE("runtime flags: Python's is named unless its functions are there") {
  const std::string interpreter = "_PyEval_EvalFrameDefault (/absent/python3.13)";
  CHECK_CONTAINS(messages_for(interpreter, "main (/absent/python3.13)"), "-X perf");
  CHECK_LACKS(messages_for(interpreter, "py::work:app.py (/tmp/perf-99999999.map)"), "-X perf");
}

TEST_CASE("runtime flags: Node without its flag is told so, in the words of --record") {
  need_perf();
  need_tools({"node"});
  Workspace workspace;
  const Result result = workspace.inlinegrind("--record --perf-arg=-g -f folded -- node " +
                                              quote(test_program("hot_loop.js")));
  CHECK_CONTAINS(result.err, "run node with --perf-prof");
  CHECK_CONTAINS(result.err, "--perf-arg=-g");
}

}  // namespace test::runtime_flags
