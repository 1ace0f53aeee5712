#include "support/prelude.h"
#include "support/script_text.h"

namespace test::cli_failures {

// Writes an in.txt whose output in any format overfills a pipe, and an earlier result out.cg.
void prepare(Workspace& workspace) {
  workspace.write("in.txt", script_text(random_stacks(1, 300, 4000, 20)));
  workspace.write("out.cg", "earlier");
}

void check_nothing_changed(const Workspace& workspace) {
  CHECK(workspace.files() == Strings{"in.txt", "out.cg"});
  CHECK(workspace.read("out.cg").substr(0, 100) == "earlier");
}

TEST_CASE("failures: bad input gives status 1 and the cause and keeps an existing output") {
  const std::map<std::string, std::string> causes = {
      {"", "no samples"},
      {"# ========\n# cmdline : perf record demo\n", "no samples"},
      {"\x89PNG\r\n\x1a\n\x01\x02\x03", "unknown format"},
      {"Dear reader,\nthis is no profile.\n", "unknown format"}};
  for (const auto& cause : causes) {
    Workspace workspace;
    workspace.write("in.txt", cause.first);
    workspace.write("out.cg", "earlier");
    const Result result = workspace.inlinegrind("--quiet -o out.cg -o new.xml in.txt");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "error: in.txt: " + cause.second);
    check_nothing_changed(workspace);
  }
}

TEST_CASE("failures: a missing input or output directory is named") {
  Workspace workspace;
  prepare(workspace);
  for (const std::string arguments : {"-o out.cg absent/file", "in.txt -o out.cg -o absent/file"}) {
    const Result result = workspace.inlinegrind(arguments);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "absent/file");
    CHECK_CONTAINS(result.err, "No such file");
    check_nothing_changed(workspace);
  }
}

TEST_CASE("failures: a full disk gives status 1 and no partial file") {
  Workspace workspace;
  prepare(workspace);
  // A limit on file size fails a write halfway, as a full disk does.
  const Result limited = workspace.run("ulimit -f 16; inlinegrind -o out.cg -o new.xml in.txt");
  CHECK(limited.status == 1);
  CHECK_CONTAINS(limited.err, "too large");
  check_nothing_changed(workspace);

  const Result full = workspace.inlinegrind("-f folded in.txt >/dev/full");
  CHECK(full.status == 1);
  CHECK_CONTAINS(full.err, "No space left");
}

TEST_CASE("failures: a closed pipe ends the run and leaves no partial file") {
  Workspace workspace;
  prepare(workspace);
  const Result result = workspace.inlinegrind("-o out.cg -o - in.txt | head -c 1");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "error: standard output: cannot write: Broken pipe");
  check_nothing_changed(workspace);
}

TEST_CASE("failures: Ctrl-C while writing leaves no partial file") {
  for (const std::string signal : {"INT", "TERM"}) {
    Workspace workspace;
    prepare(workspace);
    // The first byte shows that writing has begun; the unread rest keeps it from ending. Background
    // commands ignore SIGINT unless told otherwise.
    const Result result = workspace.run(fmt::format(R"(
      mkfifo pipe
      env --default-signal inlinegrind -o out.cg -o - in.txt >pipe &
      exec 3<pipe
      rm pipe
      read -r -n 1 -u 3
      kill -{} $!
      wait $!)",
                                                    signal));
    CHECK(result.status == (signal == "INT" ? 130 : 143));
    check_nothing_changed(workspace);
  }
}

std::string sample_of_depth(int depth) {
  std::string text = "demo 1 1.0: 7 cycles:\n";
  for (int frame = 0; frame < depth; ++frame) {
    text += "\t10 f (/x)\n";
  }
  return text;
}

TEST_CASE("limits: long names and deep stacks are read") {
  Workspace workspace;
  const std::string name(1000000, 'x');
  workspace.write("long.txt", "demo 1 1.0: 7 cycles:\n\t10 " + name + " (/opt/demo)\n");
  CHECK(to_folded(workspace, "long.txt").self(name) == 7);
  workspace.write("deep.txt", sample_of_depth(50000));
  CHECK(split(workspace.convert("-f folded deep.txt"), ';').size() == 50001);
  CHECK(to_callgrind(workspace, "deep.txt").function("f").inclusive() == 7);
}

TEST_CASE("limits: an endless line or stack is refused without reading on") {
  Workspace workspace;
  workspace.write("start.txt", sample_of_depth(1));
  const std::map<std::string, std::string> endless = {
      {"tr '\\0' x </dev/zero", "the line is longer than"},
      {"yes $'\\t10 f (/x)'", "a stack is deeper than"}};
  for (const auto& input : endless) {
    const Result result =
        workspace.run("inlinegrind -f folded - < <(cat start.txt; " + input.first + ")");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, input.second);
  }
}

}  // namespace test::cli_failures
