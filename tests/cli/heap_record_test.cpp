// --record --heap.
#include "support/heap_work.h"
#include "support/prelude.h"

namespace test::heap_record {

using namespace heap_work;

void check_figures(Workspace& workspace, const std::string& file) {
  CHECK(to_folded(workspace, file).self("main;swell;obtain") == kPeakBytes);
  CHECK(stacks_of(workspace, "inuse_space", file).self("main;lose;obtain") == kLostBytes);
  CHECK(stacks_of(workspace, "alloc_objects", file).self("main;churn;obtain") == kChurnBlocks);
  CHECK_CONTAINS(workspace.convert("-f report " + file), "leaked 320 KiB in 20 blocks");
}

TEST_CASE("--heap: heaptrack's data is converted without being stored, unless it is kept") {
  need_tools({"heaptrack"});
  Workspace workspace;
  build(workspace);
  // Its megabyte of data would exceed the limit on the size of files.
  workspace.write("busy.c",
                  "#include <stdlib.h>\nvoid* volatile sink;\n"
                  "int main() { for (int i = 0; i < 50000; ++i) free(sink = malloc(8)); }\n");
  workspace.must("gcc -O2 busy.c -o busy");
  const std::string stacks = workspace.must(
      "ulimit -f 256 && inlinegrind --record --heap -f folded --event-filter alloc_objects -- "
      "./busy");
  CHECK(parse_folded(stacks).self("main") == 50'000);

  const Result result = workspace.inlinegrind("--record --heap -o out.pb.gz -- ./work");
  CHECK_CONTAINS(result.err, "with heaptrack");
  check_figures(workspace, "out.pb.gz");
  workspace.convert("--record --heap --keep run.raw -o kept.pb.gz -- ./work");
  check_figures(workspace, "run.raw");
}

TEST_CASE(
    "--heap: DHAT stands in for heaptrack, and without either the error says what to install") {
  need_tools({"valgrind"});
  Workspace workspace;
  build(workspace);
  workspace.must("mkdir only && ln -s " + quote(program_under_test()) + " only/inlinegrind");
  const std::string only = "PATH=$PWD/only ";
  const Result without = workspace.run(only + "inlinegrind --record --heap -- ./work");
  CHECK(without.status == 1);
  CHECK_CONTAINS(without.err, "install heaptrack");
  CHECK_CONTAINS(without.err, "install valgrind");

  const std::string valgrind = trim(workspace.must("command -v valgrind"));
  workspace.write("only/valgrind", "#!/bin/sh\nPATH=/usr/bin:/bin exec " + valgrind + " \"$@\"\n");
  workspace.must("chmod +x only/valgrind");
  const Result result = workspace.run(only + "inlinegrind --record --heap -o out.pb.gz -- ./work");
  CHECK_CONTAINS(result.err, "DHAT, because heaptrack is not installed");
  check_figures(workspace, "out.pb.gz");
}

TEST_CASE("--heap: a forked child is not counted, and a program that is killed has not leaked") {
  need_tools({"heaptrack", "valgrind"});
  Workspace workspace;
  workspace.write("forks.c", R"(
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    void* volatile sink;
    int main(int argc, char** argv) {
      sink = malloc(5000000);
      if (fork() == 0) exit((sink = malloc(70000)) == NULL);
      wait(NULL);
      for (int i = 0; i < 1000; ++i) free(sink = malloc(8));
      if (argc > 1) raise(SIGTERM);
    })");
  workspace.must("gcc -O2 -g forks.c -o forks");
  for (const std::string recorder : {"auto", "valgrind"}) {
    INFO(recorder);
    const std::string record = "--record --heap --recorder " + recorder;
    CHECK(stacks_of(workspace, "inuse_space", record + " -- ./forks").self("main") == 5'000'000);
    CHECK_CONTAINS(workspace.convert(record + " -f report -- ./forks kill"), "in use 4.");
  }
}

TEST_CASE("--heap: runs are averaged, and a gate needs only one") {
  need_tools({"heaptrack"});
  Workspace workspace;
  build(workspace);
  const Result twice = workspace.inlinegrind("--record --heap --repeat 2 -o base.pb.gz -- ./work");
  CHECK_LACKS(twice.err, "added up");
  check_figures(workspace, "base.pb.gz");
  const std::string gate =
      "--record --heap --base base.pb.gz --fail-above 2 --event-filter inuse_space -f report -- "
      "./work";
  CHECK(workspace.inlinegrind(gate).status == 0);
  build(workspace, "-DLOST_BLOCKS=21");
  CHECK(workspace.inlinegrind(gate).status == 3);
}

TEST_CASE("--heap: what cannot work is refused with the reason") {
  need_tools({"heaptrack"});
  Workspace workspace;
  for (const char* arguments : {"--heap file", "--record --heap --wall -- true",
                                "--record --heap --recorder perf -- true"}) {
    const Result result = workspace.inlinegrind(arguments);
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, "--heap");
  }
  workspace.write("start", "#!/bin/bash\ntrue\n");
  workspace.must("chmod +x start");
  CHECK_CONTAINS(workspace.inlinegrind("--record --heap -f folded -- ./start").err, "is a script");
  build(workspace, "-static");
  const Result result = workspace.inlinegrind("--record --heap -- ./work");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "dynamically linked");
}

}  // namespace test::heap_record
