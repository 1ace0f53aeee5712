#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/workspace.h"

namespace test {

struct CorpusFile {
  struct Event {
    std::string name;
    std::string samples;  // as written: not every folder has a number here
    std::string period;
    std::string notes;
  };

  std::filesystem::path path;
  std::vector<Event> events;
};

// The rows of FOLDER/expected.tsv, grouped by file. Skips the test without the corpus.
std::vector<CorpusFile> corpus_files(std::string_view folder);

// Converts a perf recording or its text, and checks each event's samples and periods. One that has
// no samples must be refused.
Result check_recorded_totals(Workspace& workspace, const CorpusFile& file);

}  // namespace test
