// A script written against the manual of a release keeps working. These are all the options and
// choices of commits bbbd1aa and 889cc83, each with what it does. Never remove one.
#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/report_rows.h"
#include "support/terminal.h"

namespace test::released_options {

const std::string kRecording = R"(demo 10/11 [002] 1.0: 1 cycles:
	10 norm<int>(int) (inlined)
  /src/lib/norm.h:7
	10 work (/opt/demo)
  /src/app/main.c:20
	20 main (/opt/demo)
  /src/app/main.c:30

pool 10/12 [003] 2.0: 20 cycles:
	ffffffff81000010 sys ([kernel.kallsyms])
	30 script (/tmp/perf-10.map)

other 40/40 [000] 3.0: 300 cycles:
	40 [unknown] (/opt/libz.so)
	50 walk (/opt/demo)
	50 walk (/opt/demo)

demo 10/11 [002] 3.0: 4 faults:
	20 main (/opt/demo)
  /src/app/main.c:30

)";

// The three stacks of cycles.
const std::string kDemo = "demo;main;work;norm<int> 1\n";
const std::string kOther = "other;walk;walk;[libz.so] 300\n";
const std::string kPool = "pool;script;sys 20\n";
const std::string kAll = kDemo + kOther + kPool;

std::string with(const std::string& from, const std::string& to) {
  return replace_all(kAll, from, to);
}

struct Recorded : Workspace {
  Recorded() { write("in.txt", kRecording); }
  std::string output(const std::string& options) {
    return convert("--no-binaries in.txt " + options);
  }
};

void check_folded(const std::vector<std::pair<std::string, std::string>>& cases) {
  Recorded workspace;
  for (const auto& [options, expected] : cases) {
    const std::string& shown = options;
    INFO(shown);
    CHECK(workspace.output("-f folded " + options) == expected);
  }
}

TEST_CASE("released options: choosing samples") {
  check_folded({{"", kAll},
                {"--event-filter faults", "demo;main 4\n"},
                {"--only-pid 9,10", kDemo + kPool},
                {"--only-tid 12 --only-tid 40", kOther + kPool},
                {"--only-comm demo --only-comm pool", kDemo + kPool},
                {"--match-comm 'o$'", kDemo},
                {"--only-cpu 0,3-5", kOther + kPool},
                {"--time 1.5,2.5", kPool},
                {"--time 2,", kOther + kPool},
                {"--time ,2", kDemo + kPool},
                {"--time +0.5s,+1.5s", kPool},
                {"--time 75%,100%", kOther},
                {"--focus ^wo", kDemo},
                {"--ignore walk", kDemo + kPool}});
}

TEST_CASE("released options: simplifying stacks") {
  check_folded(
      {{"--hide ^work$", with("work;", "")},
       {"--show 'main|walk|sys'", "demo;main 1\nother;walk;walk 300\npool;sys 20\n"},
       {"--hide-file norm.h", with(";norm<int>", "")},
       {"--hide-module libz", with(";[libz.so]", "")},
       {"--only-comm demo --mine=/src/app", "demo;main;work 1\n"},
       {"--only-comm demo --mine", kDemo},
       {"--merge-threads", "main;work;norm<int> 1\nscript;sys 20\nwalk;walk;[libz.so] 300\n"},
       {"--collapse-recursion", with("walk;walk", "walk")},
       {"--no-inline", with(";norm<int>", "")},
       {"--inline", kAll}});
}

TEST_CASE("released options: names, weights and the marks of folded output") {
  const std::string lines = "demo;main:main.c:30;work:main.c:20;norm<int>:norm.h:7 1\n";
  check_folded({{"--short-names", with("<int>", "")},
                {"--names short", with("<int>", "")},
                {"--names full", kAll},
                {"--weight period", kAll},
                {"--weight samples", replace_all(with(" 300", " 1"), " 20", " 1")},
                {"--mark-inlines", with("<int>", "<int>_[i]")},
                {"--kernel", with("sys", "sys_[k]")},
                {"--jit", with("script", "script_[j]")},
                {"--all", with("script;sys", "script_[j];sys_[k]")},
                {"--only-comm pool --pid", "pool-10;script;sys 20\n"},
                {"--only-comm pool --tid", "pool-10/12;script;sys 20\n"},
                {"--addrs", with("[libz.so]", "[libz.so <40>]")},
                {"--only-comm demo --context", lines},
                {"--only-comm demo --srcline", lines},
                {"-j 2", kAll},
                {"--jobs 1", kAll}});

  Workspace workspace;
  workspace.write("in", "f<std::vector<int, std::allocator<int> > > 1\n");
  CHECK_LACKS(workspace.convert("-f folded in --names readable"), "allocator");
  CHECK_CONTAINS(workspace.convert("-f folded in --names full"), "allocator");
}

TEST_CASE("released options: each format, by its name and by the ending of a file") {
  Recorded workspace;
  struct Case {
    std::string format;
    std::string ending;
    std::string content;
  };
  for (const Case& each : std::vector<Case>{{"callgrind", "out", "# callgrind format"},
                                            {"folded", "folded", kAll},
                                            {"xml", "xml", "<profile version=\"1\""},
                                            {"pprof", "pprof", "\x1f\x8b"},
                                            {"pprof", "pb.gz", "\x1f\x8b"},
                                            {"report", "report", "Top functions by self cost"},
                                            {"annotate", "annotate", "sys"},
                                            {"json", "json", "\"total\": 321"},
                                            {"source", "source", "cycles by source line"},
                                            {"perf-script", "perf-script", "10/12 2.000000000:"},
                                            {"html", "html", "<html"},
                                            {"svg", "svg", "<svg"}}) {
    INFO(each.ending);
    workspace.output("-o a." + each.ending);
    const std::string written = workspace.read("a." + each.ending);
    CHECK_CONTAINS(written, each.content);
    CHECK(workspace.output("-o - -f" + each.format) == written);
    CHECK(workspace.output("--output - --format=" + each.format) == written);
  }
}

TEST_CASE("released options: callgrind output") {
  Recorded workspace;
  const auto graph = [&](const std::string& options) {
    return parse_callgrind(workspace.output("-o - " + options));
  };
  CHECK(graph("--recursion stand-ins").calls("walk", "walk").empty());
  CHECK(graph("--recursion cycles").calls("walk", "walk").size() == 1);
  CHECK(graph("--separate-threads").parts == 3);
  CHECK(graph("--separate-callers 2").has("work'main"));
  CHECK(graph("--source-map /src=/new").calls("main", "work").at(0).at.file == "/new/app/main.c");
  // Another format's options change nothing.
  CHECK(
      workspace.output("-f xml --recursion cycles --separate-threads --mark-inlines --top-down") ==
      workspace.output("-f xml"));
}

TEST_CASE("released options: reports and listings") {
  Recorded workspace;
  CHECK(report_rows(workspace.output("-f report --top-down --limit 10"), "Calls from").size() == 3);
  CHECK_LACKS(workspace.output("-f report"), "norm");
  CHECK_CONTAINS(workspace.output("-f report --limit 0.1"), "norm");
  for (const std::string who : {"thread", "process", "module", "input"})
    CHECK_CONTAINS(workspace.output("-f report --by " + who), "\nCost by " + who);
  const std::string listing = workspace.output("-f annotate --function ^sys$");
  CHECK_CONTAINS(listing, "sys");
  CHECK_LACKS(listing, "norm");
}

TEST_CASE("released options: comparing") {
  Recorded workspace;
  workspace.write("old", "f 1000\n");
  workspace.write("older", "f 1020\n");
  workspace.write("new", "f 1500\n");
  CHECK(workspace.convert("-f folded new --base old") == "f 1000 1500\n");
  CHECK(workspace.convert("-f folded new --base old --base older") == "f 1010 1500\n");
  CHECK(workspace.convert("-f folded new --base old --normalize") == "f 1500 1500\n");
  CHECK(workspace.inlinegrind("-f folded new --base old --fail-above 40").status == 3);
  CHECK(workspace.inlinegrind("-f folded new --base old --fail-above 60").status == 0);
}

TEST_CASE("released options: finding binaries, and what is taken from them") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  const auto stack = [&](const std::string& options) {
    return workspace.convert("-f folded " + options);
  };
  const std::string whole = "chain;" + kChain + " 1\n";
  for (const std::string options : {"--inline-source auto", "--inline-source dwarf", "--no-repair"})
    CHECK(stack(options) == whole);
  CHECK(stack("--inline-source probes") == "chain;" + kChainWithoutInlines + " 1\n");
  CHECK(stack("--no-binaries") == "chain;[chain];[chain] 1\n");
  CHECK_CONTAINS(workspace.inlinegrind("-o a.html").err, "chain.cpp");
  CHECK_LACKS(workspace.inlinegrind("-o b.html --no-source").err, "chain.cpp");
  CHECK(workspace.read("b.html").size() < workspace.read("a.html").size());

  workspace.must(
      "mkdir -p root$PWD debug && cp chain root$PWD && "
      "objcopy --only-keep-debug chain debug/chain.debug && strip chain");
  CHECK(stack("") != whole);
  CHECK(stack("--symfs root") == whole);
  CHECK(stack("--debug-dir root --debug-dir debug") == whole);
}

TEST_CASE("released options: naming the kernel's frames") {
  need_x86_64();
  Workspace workspace;
  workspace.write("image.s",
                  ".text\n.globl _text\n_text: .skip 16\n"
                  ".type sys, @function\nsys: .skip 16\n.size sys, 16\n");
  workspace.must(
      "gcc -nostdlib -static -e _text -Wl,-Ttext=0xffffffff81000000 image.s -o image && "
      "nm -n image >kallsyms");
  constexpr std::uint64_t kStart = 0xffffffff81000000;
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map({kStart, 0x1000, kStart, "[kernel.kallsyms]_text"});
  builder.list_build_id("[kernel.kallsyms]", build_id_of(workspace, "image"), true);
  builder.sample({.ip = kStart + 20, .chain = {PERF_CONTEXT_KERNEL, kStart + 20}});
  workspace.write("perf.data", builder.file());
  CHECK_LACKS(workspace.convert("-f folded"), "sys");
  CHECK(workspace.convert("-f folded --kallsyms kallsyms") == "demo;sys 1\n");
  CHECK(workspace.convert("-f folded --vmlinux image") == "demo;sys 1\n");
}

TEST_CASE("released options: --wall counts waits") {
  Workspace workspace;
  CHECK(workspace.convert("-f folded --wall " + quoted_input("commit-889cc83/waits.perf.txt")) ==
        "app;main;fetch;[blocked] 30000000\napp;main;parse 10000000\n");
}

TEST_CASE("released options: --join-workers gives OpenMP workers the callers of their region") {
  Workspace workspace;
  compile(workspace, "gcc -O2 -g -fopenmp", "regions.c", "regions");
  record(workspace, "-m 16M --call-graph dwarf,4096 ./regions");
  CHECK(to_folded(workspace, "--join-workers").inclusive("main") >
        to_folded(workspace, "").inclusive("main"));
}

TEST_CASE("released options: running") {
  Recorded workspace;
  CHECK_CONTAINS(workspace.convert("--help"), "--fail-above PERCENT");
  CHECK(workspace.convert("-h") == workspace.convert("--help"));
  CHECK(workspace.convert("--version") == "inlinegrind 2.0.0\n");
  workspace.write("cut", "[truncated];f 5\nmain;f 95\n");
  CHECK_CONTAINS(workspace.inlinegrind("cut -f folded").err, "cut off");
  for (const std::string quiet : {"-q", "--quiet"})
    CHECK(workspace.inlinegrind("cut -f folded " + quiet).err.empty());
  CHECK_CONTAINS(workspace.inlinegrind("cut -f folded -q --timings").err, "write folded");
  CHECK(workspace.inlinegrind("cut -f folded --strict").status == 1);
  CHECK(workspace.inlinegrind("cut -f folded --strict --tolerance 6").status == 0);

  const std::string paged = "stty rows 5; PAGER='sed s/^/paged/' inlinegrind -q -f report in.txt";
  CHECK_CONTAINS(on_terminal(workspace, 80, paged), "paged");
  CHECK_LACKS(on_terminal(workspace, 80, paged + " --no-pager"), "paged");

  const std::string viewer = workspace.with_tool("kcachegrind", "head -n 1 \"$1\" >opened");
  workspace.must(viewer + " DISPLAY=:none inlinegrind --open in.txt");
  CHECK(workspace.read("opened") == "# callgrind format\n");
}

TEST_CASE("released options: recording") {
  need_perf();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "fixed_work.c", "work");
  const Folded recorded = to_folded(
      workspace,
      "--record --keep kept --perf-arg=-c1000000 --perf-arg=-ecpu-clock:u -- ./work 9000");
  CHECK(recorded.inclusive("main;hot") > 0);
  const Totals totals = perf_totals(workspace, "kept").at("cpu-clock:u");
  CHECK(recorded.total() == totals.samples * 1000000);

  const Folded attached = parse_folded(workspace.must(R"(
    ./work 1000000000 & trap "kill $!" EXIT
    until [ $(cat /proc/$!/comm) = work ]; do sleep 0.01; done
    inlinegrind -f folded --attach $! --duration 0.3)"));
  CHECK(attached.inclusive("main;hot") > 0);
}

}  // namespace test::released_options
