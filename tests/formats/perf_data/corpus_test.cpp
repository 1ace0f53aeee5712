#include "support/prelude.h"

namespace test::perf_data_corpus {

// Without an event description in the file, only the name before any modifier is certain.
std::string name_in(const XmlProfile& profile, const CorpusFile::Event& event) {
  if (contains(event.notes, "may be spelled otherwise")) {
    for (const std::string& type : profile.types()) {
      if (split(type, ':').front() == split(event.name, ':').front()) {
        return type;
      }
    }
  }
  return event.name;
}

TEST_CASE("perf.data corpus: every file gives its samples and periods") {
  Workspace workspace;
  for (const CorpusFile& file : corpus_files("perf-data")) {
    const Result result = workspace.inlinegrind("-f xml " + quote(file.path));
    INFO(file.path.filename().string(), "\n", result.err);
    const bool empty = file.events[0].samples == "0";
    CHECK(result.status == (empty ? 1 : 0));
    if (result.status != 0) {
      continue;
    }
    const XmlProfile profile = parse_xml(result.out);
    for (const CorpusFile::Event& event : file.events) {
      const std::string name = name_in(profile, event);
      CHECK(profile.total(name) == to_number(event.period));
      CHECK(profile.total(name + "_samples") == to_number(event.samples));
    }
    if (contains(file.events[0].notes, "AUXTRACE")) {
      CHECK_CONTAINS(result.err, "AUX");
    }
    if (contains(file.events[0].notes, "lost samples")) {
      CHECK_CONTAINS(result.err, "lost");
    }
  }
}

}  // namespace test::perf_data_corpus
