#include "support/chain_program.h"
#include "support/prelude.h"

// The stacks that bpftrace, BCC and DTrace print.
namespace test::tracers {

Result fold(const std::string& text, const std::string& options = "") {
  Workspace workspace;
  workspace.write("in", text);
  return workspace.inlinegrind("-f folded in " + options);
}

TEST_CASE("bpftrace: each map with stacks is an event, whatever the order of its keys") {
  const std::string text = read_file(test_input("bpftrace.txt"));
  const std::string kernel = "entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k]";
  const Result result = fold(text, "--strict --kernel");
  CHECK(result.out ==
        "idle 2\nmill;main;mill::grind 30\nmill;main;mill::grind;read;" + kernel + " 5\n");
  CHECK(fold(text, "--kernel --event-filter bytes").out == "mill;main;read;" + kernel + " 4096\n");
  CHECK(fold(text, "--only-comm idle").out == "idle 2\n");
  Workspace workspace;
  CHECK(to_xml(workspace, quoted_input("bpftrace.txt")).types() == Strings{"samples", "bytes"});
}

TEST_CASE("bpftrace: frames in perf's style gain their inlined functions") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g");
  constexpr std::uint64_t kBias = 0x55d000000000;
  const std::uint64_t main = symbols_of(workspace, "chain").at("main").start;
  workspace.write(
      "in", fmt::format("@[\n\t{0:x} geo::work(long)+{1} ({4})\n\t{2:x} main+{3} ({4})\n]: 7\n",
                        kBias + at.hot, at.hot - at.work, kBias + at.after_call,
                        at.after_call - main, workspace.path("chain")));
  CHECK(workspace.convert("-f folded in") == kChain + " 7\n");
}

TEST_CASE("bpftrace: what is cut or has no count is skipped with its line") {
  const std::string whole = "@[\n    work+1\n    main+2\n]: 3\n";
  for (const std::string rest :
       {"@[\n    rest+1\n", "@[\n    rest+1\n]: count 2, average 1, total 2\n"}) {
    const Result result = fold(whole + rest);
    CHECK(result.out == "main;work 3\n");
    CHECK_CONTAINS(result.err, "warning: in: line ");
  }
  CHECK_CONTAINS(fold("@[\n    work+1\n]: \n[0, 1)  3 |@@@|\n").err, "use count() or sum()");
}

TEST_CASE("bcc: each tool's blocks are read") {
  const std::string block =
      "    work\n    --\n    main\n    -                my demo (412)\n        12\n\n";
  CHECK(fold(block, "--pid").out == "my_demo-412;main;work 12\n");
  CHECK(fold("Tracing off-CPU time (us) of all threads by user stack\n" + block,
             "--event-filter off-cpu")
            .out == "my_demo;main;work 12\n");
  CHECK(fold("Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n^C\n  f\n  g\n    2\n\n"
             "  f+0x1\n    tar [15]\n    5\n\nDetaching...\n")
            .out == "g;f 2\ntar;f 5\n");
  CHECK(fold("    waker:           ping 7\n    wake\n    --               --\n    sleep\n"
             "    target:          pong 8\n        30\n",
             "--pid")
            .out == "pong-8;sleep;wake;waker: ping 30\n");

  const Result cut = fold(block + "    work\n    ma");
  CHECK(cut.out == "my_demo;main;work 12\n");
  CHECK_CONTAINS(cut.err, "line 7: this stack has no count");
  CHECK_CONTAINS(fold(block + "WARNING: 3 stack traces could not be displayed.\n").err,
                 "3 stack traces");
}

TEST_CASE("dtrace: frames have their modules, and other keys may stand before or after them") {
  Workspace workspace;
  CHECK(workspace.convert("--strict -f folded " + quoted_input("dtrace.txt")) ==
        "main 7\nmain;grind 120\n");
  const XmlProfile profile = to_xml(workspace, quoted_input("dtrace.txt"));
  CHECK(profile.frames(profile.samples.at(0)).at(0).module == "mill");
  CHECK(workspace.convert("-f folded " + quoted_input("dtrace-keys.txt")) ==
        "mill;main;read;sys_syscall;read 3\nother_mill;main;[unknown] 40\n");
}

TEST_CASE("tracers: a stack past the limit is refused") {
  const std::string frames = join(Strings(100'001, "    m`f\n"), "");
  for (const std::string& text : {"@[\n" + frames + "]: 1\n", "    m`f\n      1\n" + frames})
    CHECK_CONTAINS(fold(text).err, "limit of 100000");
}

TEST_CASE("tracers: lines that end in CR alone are named as the cause") {
  CHECK_CONTAINS(fold("Attaching 1 probe...\r@[\r    f+1\r]: 1\r").err, "CR alone");
}

TEST_CASE("bzip2: a text may start with its letters") {
  CHECK(fold("BZh9;f 4\n").out == "BZh9;f 4\n");
}

}  // namespace test::tracers
