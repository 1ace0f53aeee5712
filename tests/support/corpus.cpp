#include "support/corpus.h"

#include <stdexcept>

#include "support/needs.h"
#include "support/text.h"

namespace test {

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

}  // namespace test
