// How a recording starts and ends, whatever happens to the program, to perf or to inlinegrind.
#include <regex>

#include "support/live_program.h"
#include "support/prelude.h"

namespace test::record_supervision {

// Fails unless every process that works in this directory ends.
const std::string kAwaitQuiet = R"sh(
  is_quiet() { [ -z "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$HOME" 2>/dev/null)" ]; }
  cd /; await is_quiet)sh";

TEST_CASE("supervision: the program has the limits, signals and descriptors that it was given") {
  LiveProgram program;
  const std::string setting = "ulimit -Sn 200; trap '' HUP; ";
  const std::string shows =
      "bash -c 'ulimit -Sn; grep -E \"SigIgn|SigBlk\" /proc/self/status | cut -c17-; ls "
      "/proc/self/fd; "
      "cat /proc/self/timerslack_ns; ./app both'";
  const std::string alone = program.script(setting + shows).out;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(
        "{}inlinegrind --record --recorder {} -o out.folded -- {}", setting, recorder, shows));
    CHECK(result.out == alone);
    for (const std::string& line : lines(result.err))
      CHECK((line.starts_with("inlinegrind: ") || line.starts_with("  ")));
  }
}

TEST_CASE("supervision: --duration ends the program, and that is no failure") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result =
        program.script(fmt::format("inlinegrind --record --recorder {} --duration 0.5 -o out.xml "
                                   "-- sh -c './app endless; :' || exit{}",
                                   recorder, kAwaitQuiet));
    INFO(recorder, result.err);
    CHECK(result.status == 0);
    CHECK_LACKS(result.err, "killed");
    CHECK_LACKS(program.read("out.xml"), "Failed");
    CHECK(to_folded(program, "out.xml").inclusive("endless") > 0);
  }
}

TEST_CASE("supervision: a second Ctrl-C kills a program that ignores the first") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(R"(
      rm -f ready
      inlinegrind --record --recorder {} -o out.pb.gz -- ./app stubborn 2>said &
      await test -e ready; kill -INT $!
      await grep -q 'Ctrl-C kills it' said; kill -INT $!
      wait $! || exit{})",
                                                     recorder, kAwaitQuiet));
    INFO(recorder, program.read("said"));
    CHECK(result.status == 0);
    CHECK(program.stacks().inclusive("first") > 0);
  }
}

TEST_CASE("supervision: if perf is killed, that is said, the rest converts and nothing runs on") {
  LiveProgram program;
  const std::string perf = with_perf(program, "echo $$ >perf.pid; exec $real \"$@\"");
  for (const std::string target : {"--record -- ./app endless", "--attach $server"}) {
    const Result result = program.script(fmt::format(R"(
      rm -f ready
      [[ '{1}' == --record* ]] || serve endless
      {0} inlinegrind --keep kept.data -o out.xml {1} & recording=$!
      has_samples() {{ [ -e ready ] && find inlinegrind-*/ -size +300k 2>/dev/null | grep -q .; }}
      await has_samples; kill -KILL $(<perf.pid); wait $recording || exit
      [ -z "$server" ] || kill $server || exit{2})",
                                                     perf, target, kAwaitQuiet));
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, "warning: perf was killed by signal 9");
    CHECK_LACKS(result.err, "./app was killed");
    CHECK_CONTAINS(program.read("out.xml"), "was recorded only in part");
  }
}

TEST_CASE("supervision: a recording that outgrows its file limit ends there, with a warning") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(
        "ulimit -f 400; inlinegrind --record --recorder {} --keep kept.data -o out.folded -- ./app "
        "endless || exit{}",
        recorder, kAwaitQuiet));
    INFO(recorder, result.err);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, "cannot be written: File too large");
    CHECK(parse_folded(program.read("out.folded")).inclusive("endless") > 0);
  }
}

TEST_CASE("supervision: SIGKILL loses only the last seconds, and leaves no recorder") {
  LiveProgram program;
  // The first kills only the converting process, and the second all of ours at once.
  for (const auto& [recorder, victims] :
       {std::pair("perf", "$job"), std::pair("builtin", "$(pgrep -P $job) $job")}) {
    const Result result = program.script(fmt::format(R"(
      rm -rf tmp/*
      inlinegrind --record --recorder {} -o out.folded -- \
        sh -c './app both; echo $$ >pid; exec sleep 600' 2>said & job=$!
      has_second() {{ inlinegrind -q -f folded tmp/*/recording.pb.gz 2>/dev/null | grep -q second; }}
      await test -s pid; await has_second
      kill -STOP $job; kill -KILL {}; kill $(<pid); rm pid{})",
                                                     recorder, victims, kAwaitQuiet));
    INFO(recorder, result.err, program.read("said"));
    REQUIRE(result.status == 0);
    if (std::string_view(recorder) == "perf") CHECK_CONTAINS(program.read("said"), "is kept as");
    CHECK(to_folded(program, "tmp/*/recording.pb.gz").inclusive("main;both;first") > 0);
  }
}

TEST_CASE("supervision: a program that cannot be recorded is refused with the cause") {
  LiveProgram program;
  const auto refusal = [&](const std::string& mode) {
    const Result result = program.script(
        fmt::format("chmod {} app; as_nobody inlinegrind --record -- ./app endless", mode));
    CHECK(result.status == 1);
    CHECK_FALSE(program.exists("ready"));
    return result.err;
  };
  CHECK_CONTAINS(refusal("111"), "you may not read it");
  if (program.must("id -u") != "0\n") skip("only root can make another user's setuid program");
  CHECK_CONTAINS(refusal("4755"), "it is setuid");
}

TEST_CASE("repeat: the runs stay apart in one file, which then serves as a base") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const std::string record = "inlinegrind --record --repeat 3 --recorder " + recorder;
    const Result base = program.script(
        record + " -o base.pb.gz -o out.folded -- sh -c 'echo ran; ./app signals; :'");
    INFO(recorder, base.err);
    CHECK(base.out == "ran\nran\nran\n");
    const Result slower =
        program.script(record + " --base base.pb.gz --fail-above 50 -o out.pb.gz -- ./app both");
    INFO(slower.err);
    CHECK(slower.status == 3);
    CHECK_CONTAINS(slower.err, "the mean of 3 bases");
    if (!contains(base.err, "cycles")) {
      program.must("mv base.pb.gz out.pb.gz");
      program.check_time("first", 100);
    }
  }
}

TEST_CASE("repeat: Ctrl-C keeps the runs so far, and --keep holds a file for each") {
  LiveProgram program;
  const Result result = program.script(R"(
    inlinegrind --record --repeat 5 --keep run -o out.xml -- \
      sh -c '[ -e once ] && exec ./app endless; touch once; ./app signals' &
    await test -e ready; kill -INT $!; wait $!)");
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "only 2 of the 5 runs");
  CHECK(program.must("echo run*") == "run.1 run.2\n");
  CHECK_CONTAINS(program.convert("run.1 -f xml"), "ended with status 7");
  CHECK_CONTAINS(program.convert("run.2 -f xml"), "was interrupted");
}

TEST_CASE("processes: a label names the files among the arguments, and --by program adds them up") {
  LiveProgram program;
  program.must("mkdir src; touch src/slow.c src/quick.c");
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(
        fmt::format("inlinegrind --record --recorder {} -f report --by process --by program -- "
                    "sh -c './app both src/slow.c secret; ./app signals -x src/quick.c; :'",
                    recorder));
    INFO(recorder, result.out, result.err);
    CHECK(std::regex_search(result.out, std::regex(R"(app slow\.c[^$]*app quick\.c)")));
    CHECK_LACKS(result.out, "secret");
  }
}

}  // namespace test::record_supervision
