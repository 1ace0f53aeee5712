#include "support/prelude.h"

// Public files of other profilers: those that are read, and those that are refused with advice.
namespace test::other_corpus {

/// The event that holds what expected.tsv counts in `unit`, and how many of its own make one.
std::pair<std::string, std::uint64_t> event_for(const std::string& folder,
                                                const std::string& unit) {
  if (unit == "microseconds") return {folder == "bcc" ? "off-cpu" : "time", 1};
  if (unit == "seconds") return {"time", 1'000'000'000};
  return {"samples", 1};
}

TEST_CASE("other profilers: public files give their totals, and keep them through a round trip") {
  for (const std::string folder : {"firefox", "cpuprofile", "speedscope", "bpftrace", "bcc"}) {
    const std::filesystem::path directory = need_corpus(folder);
    const Strings rows = lines(read_file(directory / "expected.tsv"));
    REQUIRE(rows.size() > 1);
    for (std::size_t row = 1; row < rows.size(); ++row) {
      INFO(rows[row]);
      const Strings cells = split(rows[row], '\t');
      const auto [event, scale] = event_for(folder, cells.at(1));
      const std::uint64_t expected = to_number(cells.at(2)) * scale;
      Workspace workspace;
      workspace.convert(
          fmt::format("--no-binaries --event-filter {} -o a.xml -o a.pb.gz -o a.cg -o a.folded {}",
                      event, quote(directory / cells.at(0))));
      CHECK(parse_xml(workspace.read("a.xml")).total(event) == expected);
      const Folded folded = parse_folded(workspace.read("a.folded"));
      CHECK(folded.total() == expected);
      for (const std::string stored : {"a.xml", "a.pb.gz"})
        CHECK(to_folded(workspace, "--no-binaries " + stored).text() == folded.text());
      CHECK(to_folded(workspace, "--no-binaries a.cg").total() == expected);
    }
  }
}

TEST_CASE("other profilers: gmon.out and OTLP are refused by name") {
  Workspace workspace;
  for (const auto& [file, name] : {std::pair("gmon/foox.gmon.out", "gmon.out"),
                                   {"otlp/profile.otlp", "OTLP"},
                                   {"otlp/k8s.otlp", "OTLP"}}) {
    const Result result = workspace.run("inlinegrind - <" + quote(need_corpus(file)));
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, name);
  }
}

TEST_CASE("other profilers: JFR is refused with a command that folds it") {
  Workspace workspace;
  const std::string file = quote(need_corpus("jfr/heavy.jfr"));
  const Result result = workspace.inlinegrind(file);
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "Java Flight Recorder");
  REQUIRE(contains(result.err, "jfr print"));
  need_tools({"jfr"});
  const std::string advice = lines(result.err.substr(result.err.find("jfr print"))).at(0);
  workspace.must(replace_all(advice, "FILE", file) + " >stacks");
  const Folded folded = to_folded(workspace, "stacks");
  const Strings summary = words(workspace.must("jfr summary " + file + " | grep ExecutionSample"));
  CHECK(folded.total() == to_number(summary.at(1)));
  CHECK(folded.inclusive("Heavy.main;java.util.stream.IntPipeline.toArray") > 0);
}

}  // namespace test::other_corpus
