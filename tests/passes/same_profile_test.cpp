// Profiles that differ only in spelling, or in the route that they took, compare as equal.
#include "support/placed_stacks.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::passes_same_profile {

void check_no_change(Workspace& workspace, const std::string& one, const std::string& other,
                     const std::string& limit = "0") {
  for (const std::string& sides : {one + " --base " + other, other + " --base " + one}) {
    INFO(sides);
    const Result result = workspace.inlinegrind(
        fmt::format("-q -f report --fail-above 9 --limit {} {}", limit, sides));
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.out, "\nNo function changed");
  }
}

void count_instructions(Workspace& workspace, const std::string& output,
                        const std::string& command) {
  need_tools({"valgrind"});
  workspace.must(fmt::format(
      "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file={} {}", output, command));
}

TEST_CASE("same profile: a Valgrind profile equals its own conversions") {
  Workspace workspace;
  workspace.write("sort.cpp", R"(
    #include <algorithm>
    #include <vector>
    int main() {
      std::vector<unsigned> numbers(200000);
      unsigned seed = 1;
      for (auto& number : numbers) number = seed = seed * 1664525u + 1013904223u;
      std::sort(numbers.begin(), numbers.end());
      return numbers[7] == 0;
    })");
  workspace.must("g++ -O2 -g sort.cpp -o sort");
  count_instructions(workspace, "sort.out", "./sort");
  workspace.convert("sort.out -o own.cg -o own.pb.gz -o own.xml -o own.folded");
  // Stacks that are estimated from two graphs of one run differ a little.
  for (const std::string own : {"own.cg", "own.pb.gz", "own.xml", "own.folded"})
    check_no_change(workspace, "sort.out", own, "0.1");
}

TEST_CASE("same profile: a recording equals its own conversions") {
  Workspace workspace;
  std::string text;
  for (int round = 0; round < 400; ++round) {
    text +=
        script_text(parse_folded("my app;main;f(int) 250000\nmy app;main;g(int);f(int) 250000\n"
                                 "other;main;g(int) 250000\n"));
  }
  workspace.write("in", replace_all(text, "cycles", "cpu-clock:upp"));
  workspace.convert("in -o own.cg -o own.pb.gz -o own.xml -o own.folded -o own.perf-script");
  for (const std::string own : {"own.cg", "own.pb.gz", "own.xml", "own.folded", "own.perf-script"})
    check_no_change(workspace, "in", own, "0.001");
}

TEST_CASE("same profile: our callgrind files keep their units through a merge") {
  Workspace workspace;
  workspace.write("fine", placed_stacks({{"f", 5}}, {.event = "cpu", .unit = "microseconds"}));
  workspace.write("coarse", placed_stacks({{"f", 7}}, {.event = "cpu", .unit = "milliseconds"}));
  workspace.convert("coarse -o coarse.cg");
  for (const std::string inputs : {"fine coarse.cg", "coarse.cg fine"})
    CHECK(to_folded(workspace, "--strict " + inputs).total() == 7005);
}

TEST_CASE("same profile: under Valgrind, a function is the same whether it is inlined or not") {
  Workspace workspace;
  for (const std::string inlining : {"always_inline", "noinline"}) {
    compile(workspace, "gcc -O2 -g -DINLINING=" + inlining, "fixed_work.c", inlining);
    count_instructions(workspace, inlining + ".out", "./" + inlining + " 300");
  }
  check_no_change(workspace, "always_inline.out", "noinline.out", "1");
}

TEST_CASE("same profile: mangled and decoded names match, and --focus takes either") {
  Workspace workspace;
  workspace.write("decoded", "app;main;alpha 900\napp;main;ns::Mill::grind 600\n");
  workspace.write("mangled", "app;main;_Z5alphav 900\napp;main;_ZN2ns4Mill5grindEl 600\n");
  check_no_change(workspace, "decoded", "mangled");
  for (const std::string name : {"_Z5alphav", "^alpha$"}) {
    for (const std::string sides : {"decoded --base mangled", "mangled --base decoded"}) {
      CHECK(workspace.convert(fmt::format("-f folded --focus '{}' {}", name, sides)) ==
            "app;main;alpha 900 900\n");
    }
  }
}

TEST_CASE("same profile: the names that a JVM makes up anew in each run match") {
  Workspace workspace;
  workspace.write("before",
                  "m;S$$Lambda$733/101464973.run;a 3000\n"
                  "m;Ctx$$Lambda$lambda$wrap$2$2630016632.0x00000000000100dd.call;b 3000\n"
                  "m;jdk/internal/reflect/GeneratedMethodAccessor120.invoke;c 3000\n"
                  "m;java/lang/invoke/LambdaForm$MH.0x0000000800c0a400.invoke;d 3000\n"
                  "m;S.price_[j] 3000\n");
  workspace.write("after",
                  "m;S$$Lambda$734/2014649.run;a 3000\n"
                  "m;Ctx$$Lambda$lambda$wrap$2$1130016611.0x00000000000200aa.call;b 3000\n"
                  "m;jdk/internal/reflect/GeneratedMethodAccessor87.invoke;c 3000\n"
                  "m;java/lang/invoke/LambdaForm$MH.0x0000000800c0b800.invoke;d 3000\n"
                  "m;S.price_[i] 3000\n");
  check_no_change(workspace, "before", "after");
}

// Samples of period 10: so many in the program, and so many in the kernel below it.
std::string run_of(const std::string& event, int in_program, int in_kernel) {
  std::string text;
  for (int index = 0; index < in_program + in_kernel; ++index) {
    text += fmt::format("demo 1 1.0: 10 {}:\n{}\t10 f (/opt/demo)\n\n", event,
                        index < in_kernel ? "\tffffffff81000010 sys ([kernel.kallsyms])\n" : "");
  }
  return text;
}

TEST_CASE("same profile: the spellings of an event compare and merge, like with like") {
  Workspace workspace;
  const std::vector<Strings> families = {
      {"cpu-clock:ppp", "task-clock:ppp", "cpu-clock:uhppp", "task-clock:uppp"},
      {"cpu/cycles/P", "cycles:P", "cpu_core/cycles/P", "cycles:Pu"}};
  for (const Strings& spellings : families) {
    workspace.write("first", run_of(spellings[0], 600, 400));
    for (const std::string& spelling : std::span(spellings).subspan(1)) {
      INFO(spelling);
      const int in_kernel =
          contains(split(spelling, ':').back(), "u") && contains(spelling, ":") ? 0 : 400;
      workspace.write("other", run_of(spelling, 600, in_kernel));
      check_no_change(workspace, "first", "other");
      const std::string merged =
          fmt::format("demo;f 12000\ndemo;f;sys {}\n", 4000 + 10 * in_kernel);
      CHECK(workspace.convert("-f folded first other") == merged);
      CHECK(workspace.convert("-f folded other first --event-filter " + spelling) == merged);
    }
  }
}

TEST_CASE("same profile: different events stay apart, and the error names them") {
  Workspace workspace;
  workspace.write("user", run_of("cycles:u", 5, 0));
  workspace.write("kernel", run_of("cycles:k", 0, 5));
  const Result result = workspace.inlinegrind("user --base kernel");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "it has cycles:u, and the base cycles:k");
  workspace.write("both", run_of("cpu-clock", 5, 0) + run_of("task-clock", 7, 0));
  CHECK(to_xml(workspace, "both both").total("task-clock") == 140);
}

}  // namespace test::passes_same_profile
