#include "support/corpus.h"

#include <stdexcept>

#include "support/needs.h"
#include "support/prelude.h"
#include "support/text.h"
#include "support/xml_profile.h"

namespace test {
namespace {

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

}  // namespace

std::vector<CorpusFile> corpus_files(std::string_view folder) {
  const std::filesystem::path directory = need_corpus(folder);
  const Strings rows = lines(read_file(directory / "expected.tsv"));
  std::vector<CorpusFile> files;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const Strings cells = split(rows[row], '\t');
    if (files.empty() || files.back().path != directory / cells.at(0)) {
      files.push_back({.path = directory / cells.at(0)});
    }
    files.back().events.push_back({cells.at(1), cells.at(2), cells.at(3), cells.at(4)});
  }
  if (files.empty()) {
    throw std::runtime_error("no rows in the expected.tsv of " + directory.string());
  }
  return files;
}

Result check_recorded_totals(Workspace& workspace, const CorpusFile& file) {
  Result result = workspace.inlinegrind("-f xml " + quote(file.path));
  INFO(file.path.filename().string(), "\n", result.err);
  CHECK(result.status == (file.events[0].samples == "0" ? 1 : 0));
  if (result.status == 0) {
    const XmlProfile profile = parse_xml(result.out);
    for (const CorpusFile::Event& event : file.events) {
      const std::string name = name_in(profile, event);
      CHECK(profile.total(name) == to_number(event.period));
      CHECK(profile.total(name + "_samples") == to_number(event.samples));
    }
  }
  return result;
}

}  // namespace test
