// Makes a small seed of the perf.data on standard input: a few records of each kind, and only the
// features that are short.
#include <iostream>
#include <map>
#include <sstream>

#include "formats/perf_data/file/record_stream.h"
#include "fuzz/perf_file.h"

int main() {
  using namespace inlinegrind;
  constexpr size_t kLongestPiece = 800;
  constexpr size_t kBytesOfEachKind = 300;
  std::ostringstream bytes;
  bytes << std::cin.rdbuf();
  std::optional<PerfFile> file = PerfFile::parse(bytes.str());
  if (!file) return EXIT_FAILURE;

  std::map<std::pair<uint32_t, uint16_t>, size_t> kept_bytes;
  std::erase_if(file->records, [&](const PerfFile::Piece& record) {
    if (record.type == kRecordAttributes) return false;
    size_t& kept = kept_bytes[{record.type, record.misc}];
    if (record.body.size() > kLongestPiece || kept >= kBytesOfEachKind) return true;
    kept += record.body.size() + kBytesOfEachKind / 4;
    return false;
  });
  for (std::string& feature : file->features) {
    if (feature.size() > kBytesOfEachKind) feature.clear();
  }
  std::cout << file->bytes();
  return EXIT_SUCCESS;
}
