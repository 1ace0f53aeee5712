#include "support/prelude.h"

namespace test::cli_messages {

// Perf script text of 1,000 equal samples, of which `unknown` have no name.
std::string text_with_unknown(int unknown) {
  std::string text;
  for (int sample = 0; sample < 1000; ++sample) {
    text += fmt::format(
        "demo 1 1.{:06}: 5 cycles:\n\t10 {} (/absent/demo)\n\t20 main (/absent/demo)\n\n", sample,
        sample < unknown ? "[unknown]" : "work");
  }
  return text;
}

TEST_CASE("messages: a loss under 1% is a note, and from there on a warning") {
  Workspace workspace;
  workspace.write("small", text_with_unknown(9));
  workspace.write("large", text_with_unknown(10));
  const Result small = workspace.inlinegrind("-f folded small");
  CHECK_LACKS(small.err, "warning");
  CHECK_CONTAINS(small.err, "note: small losses: 0.9% unresolved");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded large").err,
                 "warning: 1.0% of the self cost is unresolved");
}

TEST_CASE("messages: --strict fails on any loss, --tolerance above its share or on damage") {
  Workspace workspace;
  const auto status = [&](const std::string& text, const std::string& options) {
    workspace.write("in", text);
    return workspace.inlinegrind("-f folded in " + options).status;
  };
  CHECK(status(text_with_unknown(0), "--strict") == 0);
  CHECK(status(text_with_unknown(1), "--strict") == 1);
  CHECK(status(text_with_unknown(20), "--strict --tolerance 2") == 0);
  CHECK(status(text_with_unknown(21), "--strict --tolerance 2%") == 1);
  CHECK(status(text_with_unknown(0) + "damage\n" + text_with_unknown(0),
               "--strict --tolerance 50") == 1);
  CHECK(status(text_with_unknown(0), "--tolerance 2") == 2);
  CHECK(status(text_with_unknown(0), "--strict --tolerance 101") == 2);
}

TEST_CASE("messages: an option that no chosen output heeds draws a warning, and no failure") {
  Workspace workspace;
  workspace.write("in", "main;work 7\n");
  for (const std::string arguments :
       {"--kernel -f callgrind", "--separate-threads -f folded", "--top-down -f xml",
        "--function=x -f report", "--weight=samples -f pprof", "--limit=5 -f folded",
        "--symfs=. --no-binaries -f folded"}) {
    const Result result = workspace.inlinegrind("--strict in -o out " + arguments);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, "warning: " + arguments.substr(0, arguments.find_first_of(" =")) +
                                   " has no effect");
  }
  CHECK_LACKS(workspace.inlinegrind("in --kernel --top-down --inline -o a.folded -o a.report").err,
              "no effect");
}

TEST_CASE("messages: a Rust program without debug information gets Cargo's remedy") {
  Workspace workspace;
  compile(workspace, "rustc -O", "chain.rs", "chain");
  record(workspace, "./chain");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded").err, "debug = true");
}

TEST_CASE("jobs: no more threads start than can help") {
  Workspace workspace;
  const Strings counts = words(workspace.must(R"(
    mkfifo in
    inlinegrind -j 1024 -o out.folded in &
    exec 3>in
    ls /proc/$!/task | wc -l; nproc
    echo 'main 1' >&3
    exec 3>&-
    wait $!)"));
  CHECK(to_number(counts.at(0)) <= 2 * to_number(counts.at(1)));
  CHECK(workspace.read("out.folded") == "main 1\n");
}

}  // namespace test::cli_messages
