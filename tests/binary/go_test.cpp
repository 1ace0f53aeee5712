#include "support/prelude.h"
#include "support/sampled_code.h"

namespace test::go {

constexpr std::string_view kProgram = R"(package main

type part struct{ n int }

//go:noinline
func (p part) sum() int { return p.n * 3 }

//go:noinline
func cold(n int) int { return n / 7 }

func stir(x int) int { return (x ^ x>>9) * 63641 }
func twice(x int) int {
	return stir(stir(x) + 1)
}

//go:noinline
func spin(x int) int {
	for i := 0; i < 100; i++ {
		x = twice(x) + i
	}
	return x
}

func main() { println(part{2}.sum(), cold(9), spin(1)) }
)";

void build_and_sample(Workspace& workspace, const std::string& flags = "") {
  need_tools({"go"});
  workspace.write("demo.go", kProgram);
  workspace.must("go build " + flags + " -o demo demo.go");
  sample_symbols(workspace, R"(^main\.(part|cold|spin))");
}

TEST_CASE("go: names are not cut at what looks like GCC's suffixes") {
  Workspace workspace;
  build_and_sample(workspace);
  for (const std::string command : {"true", "strip --strip-debug demo", "strip demo"}) {
    INFO(command);
    workspace.must(command + " && touch perf.data");
    CHECK_NAMES(frames_with(workspace, "main"), "main.part.sum", "main.cold", "main.spin",
                "main.twice", "main.stir");
  }
}

TEST_CASE("go: a stripped program has the inlined functions and lines that DWARF gave") {
  for (const std::string flags : {"", "-buildmode=pie"}) {
    INFO(flags);
    Workspace workspace;
    build_and_sample(workspace, flags);
    const Folded from_dwarf = to_folded(workspace, "--context --inline-source dwarf");
    REQUIRE(from_dwarf.mentions("main.spin:demo.go:19;main.twice:demo.go:13;main.stir:demo.go:11"));
    workspace.must("strip demo && touch perf.data");
    const Result result = workspace.inlinegrind("-f folded --context --strict");
    CHECK(parse_folded(result.out).text() == from_dwarf.text());
    CHECK_LACKS(result.err, "debug information");
  }
}

TEST_CASE("go: a stack that reaches its goroutine's entry is whole") {
  Workspace workspace;
  build_and_sample(workspace);
  workspace.must("nm -P demo >symbols && strip demo");
  const auto start_of = [&](const std::string& name) {
    return std::stoull(words(workspace.must("grep '^" + name + " ' symbols")).at(2), nullptr, 16);
  };
  const auto stack_under = [&](const std::string& root) {
    workspace.write(
        "in", fmt::format("demo 1 1.0: 1 cycles:\n\t{1:x} main.spin+0x0 ({0})\n"
                          "\t{2:x} {3}+0x1 ({0})\n\tffffffffffffffff [unknown] ([unknown])\n\n",
                          workspace.path("demo"), start_of("main.spin"), start_of(root) + 1,
                          replace_all(root, ".abi0", "")));
    return to_folded(workspace, "in").text();
  };
  CHECK(stack_under("runtime.goexit.abi0") == "demo;runtime.goexit;main.spin 1\n");
  CHECK(stack_under("main.main") == "demo;[unknown];main.main;main.spin 1\n");
}

TEST_CASE("go: a damaged table is a warning") {
  Workspace workspace;
  build_and_sample(workspace);
  workspace.must("strip demo && objcopy --dump-section .gopclntab=table demo unused");
  std::string binary = workspace.read("demo");
  const size_t function_count = binary.find(workspace.read("table").substr(0, 64)) + 8;
  workspace.write("demo", binary.replace(function_count, 4, "\xff\xff\xff\x7f"));
  workspace.must("touch perf.data");
  const Result result = workspace.inlinegrind("-f folded");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, ".gopclntab is unusable");
}

}  // namespace test::go
