#include "support/prelude.h"

// Stacks through code that has no call-frame information, and through signal handlers.
namespace test::replay_libc_paths {

Folded record_paths(Workspace& workspace, const std::string& compiler, const std::string& scenario,
                    const std::string& call_graph = "dwarf") {
  need_x86_64();
  need_tools({words(compiler).front()});
  compile(workspace, compiler + " -O2 -g -pthread", "libc_paths.c", "paths");
  record(workspace, fmt::format("--call-graph {} ./paths {}", call_graph, scenario));
  return to_folded(workspace, "--weight samples");
}

// Every sample in `inner` lies under `outer`, and is whole.
void check_under(const Folded& folded, const std::string& outer, const std::string& inner) {
  INFO(outer, " over ", inner);
  CHECK(folded.inclusive(inner) > 0);
  CHECK(folded.with(outer).inclusive(inner) == folded.inclusive(inner));
  CHECK_FALSE(folded.with(inner).mentions("[truncated]"));
}

TEST_CASE("libc paths: musl's stacks are whole, in threads, callbacks and exit handlers") {
  for (const std::string compiler : {"musl-gcc", "musl-gcc -static"}) {
    Workspace workspace;
    const Folded folded = record_paths(workspace, compiler, "library");
    INFO(compiler, "\n", folded.text());
    check_under(folded, "main;use_library;qsort", "compare");
    check_under(folded, "main;use_library", "snprintf");
    check_under(folded, "exit", "at_end");
    check_under(folded, "in_thread", "in_thread;burn");
    CHECK(folded.share("[truncated]") < 0.02);
    if (compiler.ends_with("-static")) check_under(folded, "__clone;start", "in_thread");
  }
}

TEST_CASE("libc paths: a chain of frame pointers that reaches musl's thread entry is whole") {
  Workspace workspace;
  const Folded folded =
      record_paths(workspace, "musl-gcc -static -fno-omit-frame-pointer", "library", "fp");
  INFO(folded.text());
  CHECK(folded.inclusive("start") > 0);
  CHECK(folded.inclusive("paths;start") == folded.inclusive("start"));
}

TEST_CASE("libc paths: a signal handler lies under what it interrupted, with musl") {
  for (const std::string compiler : {"musl-gcc", "musl-gcc -static"}) {
    Workspace workspace;
    const Folded folded = record_paths(workspace, compiler, "signal");
    INFO(compiler, "\n", folded.text());
    check_under(folded, "main;take_signals", "on_alarm");
  }
}

TEST_CASE("libc paths: a handler on its own stack is joined to what it interrupted") {
  for (const std::string compiler : {"gcc", "musl-gcc -static"}) {
    Workspace workspace;
    const Folded handler = record_paths(workspace, compiler, "own-stack").with("on_alarm");
    INFO(compiler, "\n", handler.text());
    // A signal may come at an instruction of the loop that too few samples have shown.
    check_share(handler, "main;take_signals;interrupted", 1);
    CHECK(handler.inclusive("main") + handler.inclusive("[truncated]") == handler.total());
  }
}

TEST_CASE("libc paths: where a handler's own stack cannot be joined, that is given as the cause") {
  Workspace workspace;
  const Folded folded = record_paths(workspace, "gcc", "raise");
  INFO(folded.text());
  check_share(folded.with("on_alarm"), "[truncated]", 1);
  const std::string said = workspace.inlinegrind("-f folded").err;
  CHECK_CONTAINS(said, "ran on a signal handler's own stack");
  CHECK_LACKS(said, "is missing");
}

TEST_CASE("libc paths: a parent that waits in clone has its callers") {
  need_x86_64();
  need_perf();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g -pthread", "libc_paths.c", "paths");
  const Folded folded = to_folded(workspace, "--record --wall -- ./paths spawn");
  INFO(folded.text());
  CHECK(folded.with("main;run_tool;system").inclusive("posix_spawn") > 0);
  CHECK(folded.inclusive("main;run_clone;clone") > 0);
  CHECK(folded.inclusive("[truncated];clone") + folded.inclusive("[truncated];clone3") == 0);
}

TEST_CASE("repair: a jump through a relative vtable is no switch") {
  need_x86_64();
  need_tools({"clang-19", "qemu-aarch64"});
  for (const std::string machine : {"x86_64", "aarch64"}) {
    Workspace workspace;
    compile(workspace,
            fmt::format("clang-19 --target={}-linux-gnu -O2 -g -static -fno-rtti -fuse-ld=lld "
                        "-fexperimental-relative-c++-abi-vtables",
                        machine),
            "relative_vtables.cpp", "demo");
    PerfDataBuilder builder({PerfEvent{}}, {.arch = machine});
    builder.comm("demo");
    builder.map_binary(workspace, "demo");
    for (const std::string& line :
         lines(workspace.must(machine == "aarch64" ? "qemu-aarch64 ./demo" : "./demo"))) {
      const std::uint64_t leaf = from_hex(words(line).at(0));
      builder.sample({.ip = leaf, .chain = {PERF_CONTEXT_USER, leaf, from_hex(words(line).at(1))}});
    }
    workspace.write("perf.data", builder.file());
    CHECK(to_folded(workspace, "").text() ==
          "demo;main;by_member;Job::run 1\ndemo;main;dispatch;Job::run 1\n");
  }
}

}  // namespace test::replay_libc_paths
