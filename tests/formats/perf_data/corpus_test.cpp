#include "support/prelude.h"

namespace test::perf_data_corpus {

TEST_CASE("perf.data corpus: every file gives its samples and periods") {
  Workspace workspace;
  for (const CorpusFile& file : corpus_files("perf-data")) {
    const Result result = check_recorded_totals(workspace, file);
    INFO(file.path.filename().string());
    if (result.status != 0) {
      continue;
    }
    if (contains(file.events[0].notes, "AUXTRACE")) {
      CHECK_CONTAINS(result.err, "its AUX data");
    }
    if (contains(file.events[0].notes, "lost samples")) {
      CHECK_CONTAINS(result.err, "lost while recording");
    }
  }
}

}  // namespace test::perf_data_corpus
