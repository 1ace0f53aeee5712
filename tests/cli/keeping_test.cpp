// Whatever goes wrong under --record, the recording survives and nothing else is left behind.
#include <regex>

#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::cli_keeping {

// A workspace with ./chain, whose temporary files go to ./tmp.
struct Recorder : Workspace {
  Recorder() {
    need_perf();
    compile(*this, "g++ -O2 -g", "chain.cpp", "chain");
    must("mkdir tmp");
  }
  Result script(const std::string& commands) { return run("export TMPDIR=$PWD/tmp\n" + commands); }
  Result record(const std::string& arguments) {
    return script("inlinegrind --record --perf-arg=--no-bpf-event " + arguments);
  }
  std::string litter() {
    return must(
        "find tmp -mindepth 1; find . -path ./.debug -prune -o -name '*inlinegrind-*' -print");
  }

  void check_is_kept(const Result& result) {
    INFO(result.err);
    std::smatch path;
    REQUIRE(std::regex_search(result.err, path, std::regex("the recording is kept as (.*)")));
    check_all_work_in(to_folded(*this, "--weight samples " + quote(path[1])), kChain);
  }
};

const std::string kAwait =
    "await() { for _ in $(seq 1200); do [ -s $1 ] && break; sleep 0.05; done; }\n";

TEST_CASE("keeping: a conversion that fails leaves the recording, and says where") {
  Recorder workspace;
  for (const std::string failing :
       {"--focus nonesuch -o out.folded", "-f folded -o /dev/full", "--event-filter nonesuch",
        "--hide spin -f folded -o /dev/full", "--only-comm nonesuch",
        "--strict --no-binaries -q -o out.folded"}) {
    INFO(failing);
    const Result result = workspace.record(failing + " -- ./chain");
    CHECK(result.status == 1);
    workspace.check_is_kept(result);
  }
}

TEST_CASE("keeping: a signal during the conversion leaves the recording, and says where") {
  // --threads makes perf write files.
  for (const std::string option : {"", "--perf-arg=--threads"}) {
    Recorder workspace;
    // Opening the base blocks until the pipe has a writer, and reading it for as long as it has.
    const Result result = workspace.script(fmt::format(R"(
      mkfifo base
      inlinegrind --record {} --base base -o out.folded -- ./chain &
      exec 3>base
      kill -TERM $!
      wait $!)",
                                                       option));
    CHECK(result.status == 143);
    workspace.check_is_kept(result);
    CHECK(workspace.must("find . -name '.inlinegrind-*' -o -name out.folded").empty());
  }
}

TEST_CASE("keeping: even a conversion that is killed outright leaves what was recorded") {
  Recorder workspace;
  workspace.check_is_kept(workspace.script(R"(
    mkfifo base
    { inlinegrind --record --base base -o out.folded -- ./chain &
      exec 3>base
      kill -KILL $!; } 2>&1 | cat >&2)"));
}

TEST_CASE("keeping: what can be known beforehand fails before the program starts") {
  Recorder workspace;
  workspace.write("letter", "Dear reader,\n");
  workspace.write("old.txt", "app 1 1.0: 1 cycles:\n\t10 main (/app)\n");
  const std::map<std::string, int> statuses = {
      {"--base absent", 1},       {"--base letter", 1},
      {"--focus '('", 2},         {"-o absent/out", 1},
      {"--keep absent/x", 1},     {"--keep tmp", 1},
      {"--keep same -o same", 2}, {"--keep letter --base letter", 2},
      {"--debug-dir absent", 1},  {"--wall --base old.txt", 1}};
  for (const auto& [arguments, status] : statuses) {
    const Result result = workspace.record(arguments + " -- touch ran");
    INFO(result.err);
    CHECK(result.status == status);
    CHECK_FALSE(workspace.exists("ran"));
    CHECK(workspace.litter().empty());
  }
}

TEST_CASE("keeping: --keep holds what was converted, and the recording before it survives") {
  Recorder workspace;
  workspace.write("run.data", "an earlier recording");
  const Result result = workspace.record("--keep run.data -f folded -- ./chain");
  REQUIRE(result.status == 0);
  CHECK(parse_folded(result.out).sampled() ==
        perf_totals(workspace, "run.data").begin()->second.period);
  CHECK(workspace.read("run.data.old") == "an earlier recording");
  CHECK(workspace.litter().empty());

  const std::string kept = workspace.read("run.data");
  const Result refused = workspace.record("--keep run.data --perf-arg=--nonesuch -- ./chain");
  CHECK(refused.status == 1);
  CHECK_LACKS(refused.err, "perf_event_paranoid");
  CHECK((workspace.read("run.data") == kept));
}

TEST_CASE("keeping: SIGHUP, SIGQUIT and SIGTERM end perf and the program, and the rest converts") {
  Recorder workspace;
  for (const std::string signal : {"HUP", "QUIT", "TERM"}) {
    const Result result = workspace.script(kAwait + fmt::format(R"(
      rm -f pids
      env --default-signal inlinegrind --record --weight samples -o out.folded -- \
        sh -c './chain; echo $$ $PPID >pids; exec sleep 100' &
      await pids
      kill -{} $!
      wait $!)",
                                                                signal));
    INFO(signal, result.err);
    CHECK(result.status == 0);
    check_all_work_in(parse_folded(workspace.read("out.folded")), kChain);
    for (const std::string& pid : words(workspace.read("pids")))
      CHECK_FALSE(std::filesystem::exists("/proc/" + pid));
    CHECK_LACKS(result.err, "killed");
    CHECK(workspace.litter().empty());
  }
}

TEST_CASE("keeping: a program that a signal kills is mentioned, and converted") {
  Recorder workspace;
  const Result result =
      workspace.record("--weight samples -f folded -- sh -c './chain; kill -KILL $$'");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "sh was killed by signal 9");
  check_all_work_in(parse_folded(result.out), kChain);
}

TEST_CASE("keeping: recordings in one directory get default outputs of their own") {
  Recorder workspace;
  const Result result = workspace.script(R"(
    inlinegrind --record -- ./chain >first
    inlinegrind --record -- ./chain >second & inlinegrind --record -- ./chain >third; wait)");
  std::set<std::string> names;
  for (const char* run : {"first", "second", "third"}) {
    const std::string name = lines(workspace.read(run)).back();
    names.insert(name);
    CHECK(parse_callgrind(workspace.read(name)).total() > 0);
  }
  CHECK(lines(workspace.read("first")).back() == "callgrind.out.inlined.chain.cg");
  CHECK(names.size() == 3);
  for (const std::string& name : names) {
    // KCachegrind would add up every file that extends the name.
    CHECK(workspace.must("echo " + name + "*") == name + "\n");
  }
}

TEST_CASE("keeping: perf may write a directory, or several files") {
  Recorder workspace;
  for (const std::string option : {"--threads", "--switch-output=500K"}) {
    const Result result =
        workspace.record("--perf-arg=" + option + " --weight samples -f folded -- ./chain");
    INFO(option, result.err);
    REQUIRE(result.status == 0);
    check_all_work_in(parse_folded(result.out), kChain);
    CHECK(workspace.litter().empty());
  }
  workspace.record("--keep whole --perf-arg=--threads -o out.folded -- ./chain");
  CHECK(parse_callgrind(workspace.convert("whole -o -")).headers.find("cmd")->second == "./chain");
  const Result pieces =
      workspace.record("--keep run --perf-arg=--switch-output=500K -f folded -- ./chain");
  uint64_t recorded = 0;
  for (const std::string& piece : lines(workspace.must("ls run.*"))) {
    for (const auto& [event, totals] : perf_totals(workspace, piece)) recorded += totals.period;
  }
  CHECK(parse_folded(pieces.out).total() == recorded);
}

}  // namespace test::cli_keeping
