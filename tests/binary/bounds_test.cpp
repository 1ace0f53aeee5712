#include <fmt/ranges.h>

#include "support/chain_program.h"
#include "support/prelude.h"

// Debug files that come late or lie elsewhere, and what runs short while they are read.
namespace test::binary_bounds {

const std::string kWhole = "chain;" + kChain + " 1\n";

void build_recorded(Workspace& workspace, const std::string& flags = "") {
  construct_chain_recording(workspace, build_chain(workspace, "g++ -O2 -g -no-pie " + flags));
}

// Builds bin/chain from obj/chain.o, with "." as its directory.
void build_split(Workspace& workspace, const std::string& compiler) {
  const std::string flags = " -O2 -g -gsplit-dwarf -ffile-prefix-map=$PWD=.";
  workspace.must("mkdir obj bin");
  compile(workspace, compiler + flags + " -c", "chain.cpp", "obj/chain.o");
  workspace.must(compiler + " -no-pie obj/chain.o -o bin/chain");
  record(workspace, "--call-graph dwarf,2048 bin/chain");
}

TEST_CASE("search: a relative .dwo is found from the current directory and above the binary") {
  for (const std::string compiler : {"g++", "g++ -gdwarf-4", "clang++", "clang++ -gdwarf-4"}) {
    INFO(compiler);
    Workspace workspace;
    build_split(workspace, compiler);
    check_chain(workspace);
    check_all_work_in(
        parse_folded(workspace.must("cd / && inlinegrind -f folded --weight samples ~/perf.data")),
        kChain);
    workspace.must("mkdir tree && mv obj tree");
    check_all_work_in(parse_folded(workspace.must(
                          "cd tree && inlinegrind -f folded --weight samples ../perf.data")),
                      kChain);
  }
}

TEST_CASE("search: a FIFO in place of a split debug file is passed over") {
  Workspace workspace;
  build_recorded(workspace);
  const std::string convert = "timeout -s KILL 20 inlinegrind -f folded";
  workspace.must("mkfifo chain.debug chain.dwp");
  CHECK(workspace.must(convert + " --debug-dir .") == kWhole);

  build_split(workspace, "g++");
  workspace.must("mkdir bin/obj && mkfifo bin/obj/chain.dwo bin/chain.dwp");
  check_all_work_in(parse_folded(workspace.must(convert + " --weight samples")), kChain);
  workspace.must("rm obj/chain.dwo && mkfifo obj/chain.dwo");
  const Result result = workspace.run(convert + " --weight samples");
  check_all_work_in(parse_folded(result.out), kChainWithoutInlines);
  CHECK_CONTAINS(result.err, "obj/chain.dwo is missing");
}

TEST_CASE("search: stored names gain their inlined functions from a debug file that comes later") {
  for (const std::string format : {"pprof", "xml"}) {
    INFO(format);
    Workspace workspace;
    build_recorded(workspace);
    workspace.must("mkdir debug && objcopy --only-keep-debug chain debug/chain.debug");
    workspace.must("strip --strip-debug chain");
    workspace.convert("-o stored -f " + format);
    CHECK(to_folded(workspace, "stored").text() == "chain;" + kChainWithoutInlines + " 1\n");
    check_chain(workspace, "stored --debug-dir debug");
  }
}

TEST_CASE("search: a file in --debug-dir is found by its build id, whatever its name") {
  Workspace workspace;
  build_recorded(workspace);
  workspace.must("mkdir debug whole && objcopy --only-keep-debug chain debug/app.debug");
  PerfDataBuilder builder;
  builder.comm("chain");
  builder.map_binary(workspace, "chain");
  builder.list_build_id(workspace.path("chain"), build_id_of(workspace, "chain"));
  builder.sample(build_chain(workspace).sample());
  workspace.write("perf.data", builder.file());
  workspace.must("mv chain whole/renamed");
  build_chain(workspace, "g++ -O2 -g -no-pie -DROUNDS=5", "debug/another");
  check_chain(workspace, "--debug-dir debug");
  check_chain(workspace, "--debug-dir whole");
}

// Writes libs/l0.so and so on, each with a build id of its own.
void build_libraries(Workspace& workspace, int count) {
  workspace.write("work.c", R"(
    static inline __attribute__((always_inline)) void mix(void) {
      for (volatile long n = 0; n < 1000000; ++n) {}
    }
    void grind(void) { mix(); })");
  workspace.must("gcc -O2 -g -shared -fPIC -Wl,--build-id=0x4040404040404040 work.c -o work.so");
  const std::string library = workspace.read("work.so");
  for (int index = 0; index < count; ++index) {
    workspace.write(fmt::format("libs/l{}.so", index),
                    replace_all(library, "@@@@@@@@", fmt::format("{:08}", index)));
  }
}

// A sample in the loop of each library.
void sample_libraries(Workspace& workspace, int count) {
  const SymbolRange grind = symbols_of(workspace, "work.so").at("grind");
  PerfDataBuilder builder;
  builder.comm("demo");
  for (int index = 0; index < count; ++index) {
    const std::uint64_t start = 0x7f0000000000 + 0x100000 * static_cast<std::uint64_t>(index);
    const std::string path = workspace.path(fmt::format("libs/l{}.so", index));
    builder.map({.start = start, .size = 0x10000, .path = path});
    builder.list_build_id(path, fmt::format("{:02x}", fmt::join(fmt::format("{:08}", index), "")));
    builder.sample({.ip = start + grind.start + grind.size / 2});
  }
  workspace.write("perf.data", builder.file());
}

TEST_CASE("bounds: more libraries than descriptors are all named") {
  Workspace workspace;
  build_libraries(workspace, 200);
  sample_libraries(workspace, 200);
  CHECK(workspace.must("ulimit -n 64 && inlinegrind --strict -f folded") == "demo;grind;mix 200\n");
}

TEST_CASE("bounds: a program with more libraries than descriptors is recorded") {
  need_perf();
  Workspace workspace;
  build_libraries(workspace, 200);
  workspace.write("main.c", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    int main(void) {
      for (int index = 0; index < 200; ++index) {
        char path[64];
        sprintf(path, "./libs/l%d.so", index);
        ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "grind"))();
      }
    })");
  workspace.must("gcc -O2 -g main.c -o demo");
  // perf itself takes some descriptors for each processor.
  const Folded folded = parse_folded(workspace.must(
      "ulimit -n $((100 + 4 * $(nproc --all))) && inlinegrind --record -f folded -- ./demo"));
  INFO(folded.text());
  CHECK(folded.inclusive("main;grind;mix") > 0);
  CHECK_FALSE(folded.mentions(".so]"));
}

TEST_CASE("bounds: many warnings of one kind share a line, after the one on unresolved cost") {
  Workspace workspace;
  build_libraries(workspace, 25);
  sample_libraries(workspace, 25);
  workspace.must("for library in libs/*; do cp work.so $library; done");
  const std::string said = workspace.inlinegrind("-f folded").err;
  INFO(said);
  CHECK(split(replace_all(said, "does not match", "\x01"), '\x01').size() == 2);
  CHECK_CONTAINS(said, "(and 24 more like this)");
  CHECK(said.find("100.0% of the self cost is unresolved") < said.find("does not match"));
}

TEST_CASE("bounds: a debug file that memory cannot hold fails the run, and says so") {
  const std::string limited = "ulimit -v 300000 && inlinegrind --jobs 2 ";
  for (const std::string growth :
       {"truncate -s 1G chain.debug",
        "objcopy --dump-section .debug_str=strings chain.debug && truncate -s 320M strings && "
        "objcopy --update-section .debug_str=strings chain.debug && "
        "objcopy --compress-debug-sections chain.debug && rm strings"}) {
    INFO(growth);
    Workspace workspace;
    // A sanitizer reserves more address space than the limit allows.
    if (workspace.run(limited + "--version").status != 0) return;
    build_recorded(workspace);
    workspace.must("objcopy --only-keep-debug chain chain.debug && strip chain && " + growth);
    const Result result = workspace.run(limited + "-f folded");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "out of memory: ");
    CHECK_CONTAINS(result.err, "chain.debug needs ");
  }
}

TEST_CASE("bounds: lines that say nothing take little memory") {
  const std::string limited = "ulimit -v 300000 && inlinegrind --jobs 1 ";
  for (const std::string line : {"", "#"}) {
    Workspace workspace;
    if (workspace.run(limited + "--version").status != 0) return;
    workspace.must(fmt::format("head -c 20000000 <(yes '{}') | gzip >lines.gz", line));
    CHECK_CONTAINS(workspace.run(limited + "lines.gz -f folded").err, "unknown format");
  }
}

// Runs `command` while DEBUGINFOD_URLS names a port on loopback that takes connections and never
// answers. In Python, `run` is the process and `server` the socket.
Result with_silent_server(Workspace& workspace, const std::string& command,
                          const std::string& meanwhile = "") {
  need_tools({"python3"});
  workspace.write("command.sh", command);
  workspace.write("silent.py", R"(import os, signal, socket, subprocess, sys, time
server = socket.create_server(('127.0.0.1', 0))
server.settimeout(60)
os.environ.update(DEBUGINFOD_URLS='http://127.0.0.1:%d' % server.getsockname()[1], no_proxy='127.0.0.1')
signal.signal(signal.SIGINT, lambda *_: None)
run = subprocess.Popen(['bash', 'command.sh'])
try:
  )" + meanwhile + R"(
  status = run.wait(60)
finally:
  run.kill()
sys.exit(128 - status if status < 0 else status)
)");
  return workspace.run("python3 silent.py");
}

TEST_CASE(
    "debuginfod: a server that never answers is waited for once, and the cache still serves") {
  need_tools({"script"});
  Workspace workspace;
  build_libraries(workspace, 8);
  sample_libraries(workspace, 8);
  workspace.must("install -D libs/l7.so cache/3030303030303037/debuginfo && strip libs/*");
  const Result result =
      with_silent_server(workspace,
                         "export DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=3 TERM=xterm\n"
                         "exec script -qec 'inlinegrind --jobs 1 -o out.folded' /dev/null");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.out, "waiting for debuginfod");
  CHECK_CONTAINS(result.out, "sent nothing for 3 s");
  CHECK(workspace.read("out.folded") == "demo;grind 7\ndemo;grind;mix 1\n");
  // An empty file would tell every later client that no server has it.
  CHECK(workspace.must("find cache -name debuginfo -empty").empty());
}

TEST_CASE("debuginfod: Ctrl-C ends the wait, and a recording is still converted") {
  need_perf();
  Workspace workspace;
  build_recorded(workspace);
  workspace.must("strip --strip-debug chain");
  const std::string patient = "DEBUGINFOD_TIMEOUT=1000 exec inlinegrind -f folded";
  CHECK(
      with_silent_server(workspace, patient, "held = server.accept(); run.send_signal(2)").status ==
      130);
  // While perf runs, the signal would end the recording instead.
  const Result result =
      with_silent_server(workspace, patient + " --record -- ./chain", R"(held = server.accept()
  children = lambda: open(f'/proc/{run.pid}/task/{run.pid}/children').read().split()
  while any(') Z' not in open(f'/proc/{child}/stat').read() for child in children()): time.sleep(0.05)
  run.send_signal(2))");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "was interrupted");
}

}  // namespace test::binary_bounds
