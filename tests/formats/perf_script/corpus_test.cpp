#include "support/prelude.h"

namespace test::script_corpus {

TEST_CASE("perf script corpus: every file gives its samples and periods") {
  Workspace workspace;
  for (const CorpusFile& file : corpus_files("perf-script")) {
    check_recorded_totals(workspace, file);
  }
}

TEST_CASE("perf script corpus: folded output is stackcollapse-perf.pl's wherever that is right") {
  Workspace workspace;
  std::size_t compared = 0;
  for (const CorpusFile& file : corpus_files("perf-script")) {
    if (!contains(file.events[0].notes, "folded ok") || file.events[0].samples == "0") {
      continue;
    }
    // No other tool finishes the names that an old perf half decoded.
    if (file.path.filename() == "flamegraph-rust-Yamakaky-dcpu.txt") continue;
    INFO(file.path.filename().string());
    const std::string reference = replace_all(file.path, ".txt.gz", ".txt");
    workspace.convert("--no-binaries -o ours.folded " + quote(file.path));
    // The script deletes quotes from names, and leaves them mangled.
    const Result difference = workspace.run(
        fmt::format("diff <(tr -d \"\\\"'\" <ours.folded | sort) <(c++filt -p -i <{} | sort)",
                    quote(std::filesystem::path(reference).replace_extension("folded"))));
    CHECK(difference.out.substr(0, 3000) == "");
    CHECK(difference.status == 0);
    ++compared;
  }
  CHECK(compared > 0);
}

}  // namespace test::script_corpus
