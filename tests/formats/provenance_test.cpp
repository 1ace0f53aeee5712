// The date, processor, cores, kernel and recorder of a recording.
#include "support/prelude.h"

namespace test::provenance {

// The members of the JSON object "recording".
std::string facts_of(Workspace& workspace, const std::string& inputs) {
  const std::string json = workspace.convert("-q -f json " + inputs);
  const std::string opening = "\"recording\": {";
  const std::size_t begin = json.find(opening) + opening.size();
  return replace_all(json.substr(begin, json.find("},\n", begin) - begin), "\"", "");
}

PerfDataBuilder recording(const std::string& version, std::uint32_t cores, std::uint64_t seconds,
                          bool big_endian = false) {
  PerfDataBuilder builder({PerfEvent{}}, {.big_endian = big_endian});
  const auto set_text = [&](unsigned feature, const std::string& text) {
    const std::string padded = builder.bytes().padded(text).str();
    builder.set_feature(feature, builder.bytes().u32(padded.size()).raw(padded).str());
  };
  set_text(3, "private-host");
  set_text(4, "6.8.0-test");
  set_text(5, version);
  set_text(8, "Test CPU @ 3GHz");
  builder.set_feature(7, builder.bytes().u32(64).u32(cores).str());
  builder.set_feature(29, builder.bytes().u32(1).u32(1).u64(seconds * 1'000'000'000).u64(5).str());
  builder.sample({.ip = 0x1000});
  return builder;
}

// `date -u -d @1000000000` gives this date.
const std::string kFacts =
    "date: 2001-09-09T01:46:40Z, processor: Test CPU @ 3GHz, cores: 6, kernel: 6.8.0-test, "
    "recorder: perf 6.8.12";

TEST_CASE("provenance: it is read from files and pipes, and survives stored formats") {
  Workspace workspace;
  workspace.write("file", recording("6.8.12", 6, 1'000'000'000).file());
  workspace.write("pipe", recording("6.8.12", 6, 1'000'000'000).pipe());
  workspace.write("swapped", recording("6.8.12", 6, 1'000'000'000, true).file());
  workspace.convert("file -o o.xml -o o.cg -o o.json -o o.pb.gz");
  workspace.convert("o.cg -o again.xml");
  for (const std::string input :
       {"file", "- < pipe", "swapped", "o.xml", "o.cg", "o.pb.gz", "again.xml"}) {
    INFO(input);
    CHECK(facts_of(workspace, input) == kFacts);
  }
  for (const std::string name : {"o.xml", "o.cg", "o.json"})
    CHECK_LACKS(workspace.read(name), "private-host");

  workspace.write("other", recording("sampler 2.0", 6, 1).pipe());
  CHECK(facts_of(workspace, "other").ends_with("recorder: sampler 2.0"));
}

TEST_CASE("provenance: a merge keeps the earliest date and what agrees, and a base adds nothing") {
  Workspace workspace;
  workspace.write("a", recording("6.8.12", 6, 1'000'000'000).file());
  workspace.write("b", recording("6.9", 8, 1'100'000'000).file());
  workspace.convert("b a b -o merged.xml");
  for (const std::string inputs : {"a b", "b a", "--runs a b", "merged.xml", "merged.xml a"}) {
    INFO(inputs);
    CHECK(facts_of(workspace, inputs) ==
          "date: 2001-09-09T01:46:40Z, processor: Test CPU @ 3GHz, cores: null, kernel: "
          "6.8.0-test, recorder: various");
  }
  CHECK(facts_of(workspace, "a --base merged.xml") == kFacts);
}

TEST_CASE("provenance: it is read from perf script's header and from Valgrind's creator") {
  Workspace workspace;
  const std::string header =
      "# ========\n# captured on    : Sun Sep  9 03:46:41 2001\n# hostname : private-host\n"
      "# os release : 6.8.0-test\n# perf version : 6.8.12\n# nrcpus online : 6\n"
      "# nrcpus avail : 64\n# cpudesc : Test CPU @ 3GHz\n";
  const std::string clock =
      "# reference time: 2001-09-09 03:46:40.5 = 1000000000.5 (TOD) = 5.0 (monotonic)\n";
  const std::string samples = "# ========\n#\napp 7 1.0: 1 cycles:\n\t10 f (/absent/app)\n\n";
  workspace.write("text", header + clock + samples);
  workspace.write("crlf", replace_all(header + clock + samples, "\n", "\r\n"));
  workspace.write("local", header + samples);
  CHECK(facts_of(workspace, "text") == kFacts);
  CHECK(facts_of(workspace, "crlf") == kFacts);
  CHECK(facts_of(workspace, "local") == replace_all(kFacts, "01:46:40Z", "03:46:41"));

  workspace.write("graph", "creator: callgrind-3.19.0\nevents: Ir\nfn=f\n1 5\ntotals: 5\n");
  workspace.convert("graph -o own.cg");
  for (const std::string input : {"graph", "own.cg"}) {
    CHECK(facts_of(workspace, input) ==
          "date: null, processor: null, cores: null, kernel: null, recorder: callgrind-3.19.0");
  }
}

}  // namespace test::provenance
