#include "support/prelude.h"

namespace test::binary_names {

TEST_CASE("names: are fully qualified and clones count as their source function") {
  for (const std::string compiler : {"g++", "clang++"}) {
    Workspace workspace;
    compile(workspace, compiler + " -std=c++17 -O2 -g", "names.cpp", "names");
    record(workspace, "--call-graph dwarf,2048 ./names");
    const Folded folded = to_folded(workspace, "");
    INFO(compiler, "\n", folded.text());
    for (const std::string name :
         {"(anonymous namespace)::hidden", "outer::inner::file_local",
          "outer::inner::Box<int>::operator()", "overloaded", "cloned", "split_up"}) {
      INFO(name);
      CHECK(folded.self("main;" + name) > 0);
    }
    CHECK(folded.inclusive("operator()") == 0);
    CHECK(folded.mentions("main;main::"));
    const Callgrind graph = to_callgrind(workspace, "");
    CHECK(graph.has("overloaded(int)"));
    CHECK(graph.has("overloaded(double)"));

    if (compiler == "g++") {
      CHECK(folded.self(fmt::format("main;main::{{lambda:{}}}::operator()",
                                    line_of(test_program("names.cpp"), "// the lambda"))) > 0);
      for (const Callgrind::Function& function : graph.functions) {
        if (contains(function.name, "{lambda")) {
          CHECK(function.file == workspace.path("names.cpp"));
        }
      }

      const std::string symbols = workspace.must("nm names");
      REQUIRE(contains(symbols, "split_upi.cold"));
      REQUIRE(contains(symbols, "clonedii."));
      workspace.must("strip --strip-debug names");
      const Folded from_symbols = to_folded(workspace, "");
      CHECK(from_symbols.self("main;split_up") == folded.self("main;split_up"));
      CHECK(from_symbols.self("main;cloned") == folded.self("main;cloned"));
    }
  }
}

TEST_CASE("names: markers never name a frame and the plainest alias wins") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -no-pie", "labels.s", "labels");
  const auto symbols = symbols_of(workspace, "labels");
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map_binary(workspace, "labels");
  for (const std::string symbol :
       {".annobin_main.c", "internal_marker", "measure", ".annobin_end"}) {
    builder.sample({.ip = symbols.at(symbol).start});
  }
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "").text() == "demo;[labels] 1\ndemo;main 2\ndemo;measure 1\n");
}

}  // namespace test::binary_names
