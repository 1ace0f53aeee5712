#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::cli_usage {

const std::string kStacks = "demo;main;work 7\n";

void write_input(Workspace& workspace, const std::string& name = "in.txt") {
  workspace.write(name, script_text(parse_folded(kStacks)));
}

TEST_CASE("usage: --help and --version print to standard output") {
  Workspace workspace;
  const std::string help = workspace.convert("--help");
  for (const std::string option :
       {"--format", "--output", "--no-inline", "--no-binaries", "--recursion"}) {
    CHECK_CONTAINS(help, option);
  }
  CHECK(workspace.convert("--version").starts_with("inlinegrind "));
}

TEST_CASE("usage: a mistake gives status 2 and names the culprit") {
  Workspace workspace;
  write_input(workspace);
  for (const std::string mistake : {"--nonesuch", "--no-inl", "--format png", "--recursion never",
                                    "--weight grams", "--output"}) {
    const Result result = workspace.inlinegrind("in.txt " + mistake);
    INFO(mistake);
    CHECK(result.status == 2);
    CHECK(result.out == "");
    CHECK_CONTAINS(result.err, words(mistake).back());
  }
  CHECK(workspace.files() == Strings{"in.txt"});
}

TEST_CASE("usage: the input defaults to perf.data and the output to a printed callgrind name") {
  Workspace workspace;
  write_input(workspace, "perf.data");
  const std::string name = trim(workspace.convert(""));
  CHECK(name.starts_with("callgrind.out."));
  CHECK(parse_callgrind(workspace.read(name)).function("work").inclusive() == 7);

  // KCachegrind also loads every file whose name starts with that of the one opened.
  write_input(workspace, "run1");
  write_input(workspace, "run12");
  CHECK_FALSE(workspace.convert("run12").starts_with(trim(workspace.convert("run1"))));
}

TEST_CASE("usage: one pass writes several formats chosen by name unless -f is given") {
  Workspace workspace;
  write_input(workspace);
  CHECK(workspace.convert("in.txt -o a.folded -o b.xml -o c.other") == "");
  CHECK(workspace.read("a.folded") == kStacks);
  CHECK(parse_xml(workspace.read("b.xml")).total("cycles") == 7);
  CHECK(parse_callgrind(workspace.read("c.other")).total() == 7);
  CHECK(workspace.convert("--format folded --output d.xml -o - - <in.txt") == kStacks);
  CHECK(workspace.read("d.xml") == kStacks);
}

TEST_CASE("usage: any input may be compressed") {
  need_tools({"gzip", "bzip2", "xz", "zstd"});
  Workspace workspace;
  write_input(workspace);
  construct_chain_recording(workspace, build_chain(workspace));
  for (const std::string tool : {"gzip", "bzip2", "xz", "zstd"}) {
    INFO(tool);
    workspace.must(fmt::format("{0} <in.txt >text && {0} <perf.data >data", tool));
    CHECK(workspace.convert("-f folded text") == kStacks);
    CHECK(workspace.must("cat text text | inlinegrind -f folded -") == "demo;main;work 14\n");
    CHECK(workspace.convert("-f folded data") == "chain;" + kChain + " 1\n");
    CHECK(workspace.must("cat data | inlinegrind -f folded -") == "chain;" + kChain + " 1\n");
  }
}

TEST_CASE("usage: compressed inputs may be nested or padded, and damage is named") {
  need_tools({"gzip", "bzip2", "xz", "zstd"});
  Workspace workspace;
  write_input(workspace);
  CHECK(workspace.must("gzip <in.txt | xz | zstd | bzip2 | inlinegrind -f folded -") == kStacks);
  workspace.must("cp in.txt deep; for _ in {1..30}; do gzip deep && mv deep.gz deep; done");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded deep").err, "compressed more than 24 times");
  workspace.must("seq -f 'main;f%g 1' 30000 >many");
  for (const std::string tool : {"gzip", "bzip2", "xz", "zstd"}) {
    INFO(tool);
    workspace.must(fmt::format("{0} <in.txt >small && {0} -1 <many >large", tool));
    if (tool != "zstd")
      CHECK(workspace.must("cat small <(head -c 512 /dev/zero) | inlinegrind -f folded -") ==
            kStacks);
    const Result cut = workspace.run("head -c -3 small | inlinegrind -f folded -");
    CHECK(cut.status == 1);
    CHECK_CONTAINS(cut.err, "cannot decompress: the " + tool + " data is cut short");
    const Result mostly = workspace.run("head -c -3 large | inlinegrind -f folded -");
    CHECK(lines(mostly.out).size() > 20000);
    CHECK_CONTAINS(mostly.err, "the compressed file is cut short or damaged");

    std::string flipped = workspace.read("large");
    flipped[flipped.size() / 2] ^= 1;
    workspace.write("flipped", flipped);
    CHECK(workspace.inlinegrind("--strict -f folded flipped").status == 1);
  }
}

TEST_CASE("usage: a compressed input that was cut short gives its samples and a warning") {
  Workspace workspace;
  workspace.write("in.txt", script_text(random_stacks(1, 100, 5000, 20)));
  workspace.must("gzip in.txt && head -c $(($(stat -c %s in.txt.gz) / 2)) in.txt.gz >cut.gz");
  const Result result = workspace.inlinegrind("-f folded cut.gz");
  CHECK(result.status == 0);
  CHECK(parse_folded(result.out).stacks.size() > 1000);
  CHECK_CONTAINS(result.err, "warning: cut.gz: the compressed file is cut short");
}

TEST_CASE("usage: the summary gives the samples and what is unresolved") {
  Workspace workspace;
  std::string text;
  for (int sample = 0; sample < 40; ++sample) {
    text += fmt::format("demo 1 1.0: 7 cycles:\n\t{}\n\n",
                        sample < 10 ? "10 [unknown] (/opt/libbare.so)" : "10 work (/opt/demo)");
  }
  workspace.write("in.txt", text);
  const std::string summary = workspace.inlinegrind("-f folded in.txt").err;
  CHECK_CONTAINS(summary, " cycles: 40 samples, 280 in all\n");
  CHECK_CONTAINS(summary, " 25.0% of the self cost is unresolved");
  CHECK_CONTAINS(summary, " 25.0% /opt/libbare.so: ");
  CHECK(workspace.inlinegrind("-f folded --quiet in.txt").err == "");
  CHECK(workspace.inlinegrind("--strict -o out.cg in.txt").status == 1);
  CHECK_FALSE(workspace.exists("out.cg"));
}

}  // namespace test::cli_usage
