#include "support/prelude.h"

// A script written against release 1.0.0 keeps working. These are all of its options and choices.
// Never remove one.
namespace test::released_options {

void write_inputs(Workspace& workspace) {
  workspace.write(
      "in.txt",
      "demo 10/11 [002] 1.5: 7 cycles:\n\t10 work (/opt/demo)\n\t20 main (/opt/demo)\n\n");
  workspace.write("kallsyms", "ffffffff81000000 T _text\n");
}

void check_accepted(const std::string& format, const Strings& spellings) {
  Workspace workspace;
  write_inputs(workspace);
  for (const std::string& options : spellings) {
    const Result result = workspace.inlinegrind(fmt::format("{} {} in.txt", format, options));
    INFO(options, ": ", result.err);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.out, "work");
  }
}

TEST_CASE("release 1.0.0: the options for output and running are accepted") {
  check_accepted("", {"-f callgrind -o -", "--format folded --output -", "-fxml", "--format=report",
                      "-f annotate"});
  check_accepted("-f folded", {"--short-names --source-map /a=/b --weight period",
                               "--weight samples -j 2 -q", "--jobs 1 --quiet --strict --timings"});
}

TEST_CASE("release 1.0.0: the options for names, samples and comparing are accepted") {
  check_accepted("-f folded",
                 {"--no-inline --no-binaries", "--symfs . --debug-dir . --debug-dir /",
                  "--kallsyms kallsyms --vmlinux /bin/sh", "--inline-source auto",
                  "--inline-source dwarf", "--inline-source probes",
                  "--event-filter cycles --only-pid 9,10 --only-tid 11,12 --only-comm demo",
                  "--only-cpu 0,2-3 --time 1,2", "--time 1,", "--time ,2",
                  "--focus ^wo --ignore idle --hide main", "--base in.txt --normalize"});
}

TEST_CASE("release 1.0.0: the options of each format are accepted") {
  check_accepted("-o -", {"--recursion stand-ins", "--recursion cycles",
                          "--separate-threads --separate-callers 2"});
  check_accepted("-f folded", {"--mark-inlines --kernel --jit --pid --addrs --context",
                               "--all --tid --srcline --inline"});
  check_accepted("-f report", {"--top-down --limit 0.5"});
  check_accepted("-f annotate", {"--function ^work$"});
  check_accepted("-f xml", {"--recursion cycles --separate-threads --mark-inlines --top-down"});
}

TEST_CASE("release 1.0.0: the ending of an output's name gives its format") {
  Workspace workspace;
  write_inputs(workspace);
  const std::map<std::string, std::string> formats = {
      {"a.folded", "folded"}, {"a.xml", "xml"},       {"a.pprof", "pprof"},
      {"a.pb.gz", "pprof"},   {"a.report", "report"}, {"a.annotate", "annotate"},
      {"a.out", "callgrind"}};
  for (const auto& file : formats) {
    INFO(file.first);
    workspace.convert("in.txt -o " + file.first);
    CHECK(workspace.read(file.first) == workspace.convert("in.txt -o - -f " + file.second));
  }
}

TEST_CASE("release 1.0.0: the options that print or start something are accepted") {
  Workspace workspace;
  write_inputs(workspace);
  CHECK(workspace.convert("-h") == workspace.convert("--help"));
  CHECK(workspace.convert("--version").starts_with("inlinegrind "));

  // With neither tool on the path, a message that names it shows that the options were taken.
  const std::string alone = "PATH=$(dirname $(command -v inlinegrind)) DISPLAY=:none inlinegrind ";
  const Result recording =
      workspace.run(alone + "--record --perf-arg=-g --perf-arg x -- /bin/true");
  CHECK(recording.status == 1);
  CHECK_CONTAINS(recording.err, "linux-perf");
  CHECK_CONTAINS(workspace.run(alone + "--open in.txt").err, "kcachegrind");
}

}  // namespace test::released_options
