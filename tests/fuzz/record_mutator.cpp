// A mutation of bytes mostly breaks a perf.data's framing, and the reader stops there. These add,
// remove, move and change whole records and keep the framing right, so that the reader goes on to
// meet odd records in odd orders. A share of mutations stays with the bytes, for the framing
// itself.
#include <zstd.h>

#include <algorithm>
#include <array>
#include <random>

#include "formats/perf_data/file/record_stream.h"
#include "fuzz/perf_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace inlinegrind {
namespace {

class RecordMutator {
 public:
  RecordMutator(PerfFile& file, unsigned seed) : file_(file), random_(seed) {}

  void mutate() {
    using Self = RecordMutator;
    static constexpr std::array kMutations = {
        &Self::remove,      &Self::repeat,      &Self::move,           &Self::change_type,
        &Self::change_misc, &Self::change_body, &Self::change_body,    &Self::set_extreme,
        &Self::share_word,  &Self::change_head, &Self::change_feature, &Self::compress};
    (this->*kMutations.at(below(kMutations.size())))();
  }

  void splice(const PerfFile& other) {
    const auto first = other.records.begin() + static_cast<ptrdiff_t>(below(other.records.size()));
    file_.records.insert(any(), first, first + std::min<ptrdiff_t>(other.records.end() - first, 3));
  }

  /// Returns the size of what it has written to `out`; 0 if that does not fit.
  size_t write(uint8_t* out, size_t most) {
    std::string bytes = file_.bytes();
    for (; bytes.size() > most && !file_.records.empty(); bytes = file_.bytes()) remove();
    return bytes.size() > most ? 0 : bytes.copy(reinterpret_cast<char*>(out), most);
  }

 private:
  static constexpr size_t kWordBytes = 8;

  size_t below(size_t limit) { return random_() % limit; }
  std::vector<PerfFile::Piece>::iterator any() {
    return file_.records.begin() + static_cast<ptrdiff_t>(below(file_.records.size()));
  }
  size_t any_word(const std::string& bytes) {
    return below(bytes.size() / kWordBytes + 1) * kWordBytes;
  }

  void remove() { file_.records.erase(any()); }
  void repeat() { file_.records.insert(any(), PerfFile::Piece(*any())); }
  void move() { std::iter_swap(any(), any()); }
  void change_misc() { any()->misc ^= static_cast<uint16_t>(1U << below(16)); }
  void change_body() { mutate_bytes(any()->body); }

  void change_type() {
    constexpr size_t kTypesOfEachWriter = 24;
    any()->type = static_cast<uint32_t>((below(2) == 0 ? kRecordMmap : kRecordAttributes) +
                                        below(kTypesOfEachWriter));
  }

  /// Small counts, the edges of 32 and 64 bits, and the context markers of call chains.
  void set_extreme() {
    constexpr std::array<uint64_t, 9> kEdges = {
        0, 0, 1ULL << 31, 1ULL << 32, 1ULL << 62, 1ULL << 63, -128ULL, -512ULL, -640ULL};
    const uint64_t value = kEdges.at(below(kEdges.size())) + below(3) - 1;
    put_word({reinterpret_cast<const char*>(&value), sizeof value});
  }

  /// Ids, threads, times and addresses matter where two records agree on them.
  void share_word() {
    const std::string& donor = any()->body;
    put_word(donor.substr(any_word(donor), kWordBytes));
  }

  void put_word(const std::string& word) {
    std::string& body = any()->body;
    body.replace(any_word(body), word.size(), word);
  }

  /// The attributes' bits decide the layout of all records.
  void change_head() {
    std::string& bytes = file_.features.empty() ? file_.records.front().body : file_.head;
    if (bytes.empty()) return;
    char& byte = bytes[below(bytes.size())];
    byte = static_cast<char>(byte ^ 1 << below(8));
  }

  void change_feature() {
    if (file_.features.empty()) return change_body();
    mutate_bytes(file_.features[below(file_.features.size())]);
  }

  void compress() {
    PerfFile::Piece& record = *any();
    const std::string plain = PerfFile{.records = {record}}.bytes();
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
    record = {kRecordCompressed, 0, packed};
  }

  static void mutate_bytes(std::string& bytes) {
    const size_t size = bytes.size();
    bytes.resize(size + 4 * kWordBytes);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  }

  PerfFile& file_;
  std::minstd_rand random_;
};

std::optional<PerfFile> with_records(const uint8_t* data, size_t size) {
  std::optional<PerfFile> file = PerfFile::parse({reinterpret_cast<const char*>(data), size});
  if (file && file->records.empty()) file.reset();
  return file;
}

}  // namespace
}  // namespace inlinegrind

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  constexpr unsigned kMutationsForOneOfBytes = 8;
  auto file = inlinegrind::with_records(data, size);
  if (!file || seed % kMutationsForOneOfBytes == 0) return LLVMFuzzerMutate(data, size, most);
  inlinegrind::RecordMutator mutator(*file, seed);
  mutator.mutate();
  return mutator.write(data, most);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size,
                                            const uint8_t* other_data, size_t other_size,
                                            uint8_t* out, size_t most, unsigned seed) {
  auto file = inlinegrind::with_records(data, size);
  const auto other = inlinegrind::with_records(other_data, other_size);
  if (!file || !other) return 0;
  inlinegrind::RecordMutator mutator(*file, seed);
  mutator.splice(*other);
  return mutator.write(out, most);
}
