// --record reads perf's pipe while the program runs.
#include <regex>

#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::cli_streaming {

struct Recorder : Workspace {
  Recorder() {
    need_perf();
    compile(*this, "g++ -O2 -g", "chain.cpp", "chain");
  }
  Folded stacks_of(const std::string& script) {
    return to_folded(*this, "--record --weight samples -- sh -c " + quote(script));
  }
};

TEST_CASE(
    "streaming: files may be far smaller than the recording, and the stacks are the stream's") {
  Recorder workspace;
  const std::string perf = with_perf(workspace, R"(
    set -o pipefail; ulimit -S -f unlimited
    if [[ $* == *--dry-run ]]; then exec $real "$@"; fi
    $real "$@" | tee copy.data)");
  const Folded streamed = parse_folded(workspace.must(
      "ulimit -S -f 256; " + perf + "inlinegrind --record --perf-arg=-F8000 -f folded -- ./chain"));
  CHECK(std::filesystem::file_size(workspace.path("copy.data")) > 4 * 256 * 1024);
  check_all_work_in(to_folded(workspace, "--weight samples copy.data"), kChain);
  CHECK(streamed.sampled() == perf_totals(workspace, "copy.data").begin()->second.period);
  CHECK(streamed.with("_start").text() == to_folded(workspace, "copy.data").with("_start").text());
}

TEST_CASE("streaming: the program has its own streams and environment, and the profile only it") {
  Recorder workspace;
  const std::string shows =
      "bash -c 'cat; echo err >&2; f; for fd in /dev/fd/*; do [ $fd -ef /dev/stdout ] && echo $fd; "
      "done; ./chain >/dev/null'";
  const std::string start = "f() { echo exported; }; export -f f; echo in | ";
  const Result result =
      workspace.run(start + "inlinegrind -q --record --perf-arg=-F10000 -o out.folded -- " + shows);
  CHECK(result.out == workspace.run(start + shows).out);
  CHECK(result.err == "err\n");
  CHECK_FALSE(parse_folded(workspace.read("out.folded")).mentions("inlinegrind-run"));

  workspace.convert("--record --wall -o wall.folded -- ./chain");
  CHECK_FALSE(parse_folded(workspace.read("wall.folded")).mentions("inlinegrind-run"));
}

TEST_CASE("streaming: a program that is removed or overwritten afterwards keeps its names") {
  Recorder workspace;
  workspace.write("other.c", "int main(void) { for (volatile int n = 0; n < 30000000; ++n); }");
  workspace.must("gcc -O2 -g other.c -o other");
  // The loop waits until the reader has its own copy of the program.
  const std::string runs =
      "cp chain app; reader=$(cut -d' ' -f4 /proc/$PPID/stat); ./app; "
      "until find /proc/$reader/fd -lname '/memfd:*' -exec cmp -s app {} ';' -print | grep -q .; "
      "do ./app; done; ";
  check_all_work_in(workspace.stacks_of(runs + "rm app").with("app"), kChain);
  const Folded both = workspace.stacks_of(runs + "cp other app; ./app").with("app");
  CHECK(both.inclusive(kChain) > 0);
  CHECK(both.self("__libc_start_call_main;main") > 0);
}

TEST_CASE("streaming: split DWARF is found beside the program") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g -gsplit-dwarf -ffile-prefix-map=$PWD=.", "chain.cpp", "chain");
  check_all_work_in(parse_folded(workspace.must(
                        "cd / && inlinegrind --record -f folded --weight samples -- ~/chain")),
                    kChain);
}

TEST_CASE("streaming: generated code is named from all that its compiler wrote in the end") {
  need_perf();
  need_tools({"node"});
  Workspace workspace;
  workspace.write("late.js", R"(
    for (const until = Date.now() + 300; Date.now() < until;);
    function late() { let x = 0; for (let n = 0; n < 3e8; ++n) x = (x + n) | 0; return x; }
    late();)");
  const Folded folded =
      to_folded(workspace, "--record --perf-arg=-g --perf-arg=-m8 -- node --perf-prof late.js");
  uint64_t in_late = 0;
  for (const auto& [stack, cost] : folded.stacks) {
    if (std::regex_search(stack.substr(stack.rfind(';')), std::regex("late\\b[^.]|late$")))
      in_late += cost;
  }
  CHECK(in_late > 50'000'000);
}

TEST_CASE("streaming: a perf that cannot put build ids into mappings writes a file") {
  Recorder workspace;
  const std::string perf = with_perf(workspace, R"(
    if [[ $* == *--buildid-mmap* ]]; then echo unknown option >&2; exit 129; fi
    exec $real "$@")");
  const Result result =
      workspace.run(perf + "inlinegrind --record --weight samples -f folded -- ./chain");
  check_all_work_in(parse_folded(result.out), kChain);
  CHECK_LACKS(result.err, "unknown option");
}

TEST_CASE("streaming: a terminal shows the time, the samples and the lost ones, unless quiet") {
  need_tools({"script"});
  Recorder workspace;
  PerfDataBuilder builder;
  builder.comm("app");
  for (int count = 0; count < 1200; ++count) builder.sample({.ip = 0x1100});
  builder.kernel_record(PERF_RECORD_LOST, 0, builder.bytes().u64(1).u64(34));
  workspace.write("made.data", builder.pipe());
  const std::string perf = with_perf(workspace, R"(
    [[ $* == *--dry-run ]] || { cat made.data; echo inlinegrind-ready >&2; read line || true; })");
  const auto shown = [&](const std::string& options) {
    return workspace.must(perf +
                          "script -qec 'inlinegrind --record --perf-arg=-ecycles -o out.folded " +
                          options + " -- sleep 1.5' /dev/null");
  };
  const std::string text = shown("");
  CHECK(std::regex_search(text, std::regex(R"(\[recording 0:0\d, 1,200 samples, 34 lost\])")));
  CHECK_CONTAINS(text, "34 samples (2.8%) lost while recording");
  CHECK(parse_folded(workspace.read("out.folded")).total() == 1200);
  CHECK(shown("-q").empty());
}

}  // namespace test::cli_streaming
