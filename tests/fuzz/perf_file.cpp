#include "fuzz/perf_file.h"

#include <bit>

#include "formats/perf_data/file/record_stream.h"

namespace inlinegrind {
namespace {

constexpr size_t kDataSectionAt = 40;
constexpr size_t kFeatureBitsAt = 72;
constexpr size_t kFileHeaderBytes = 104;
constexpr size_t kSectionBytes = 16;

template <class Integer>
std::string bytes_of(Integer value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Reads an offset and a size, and gives that part of the file.
std::string_view section_of(std::string_view file, ByteCursor& entry) {
  ByteCursor in(file);
  in.skip(entry.u64());
  return in.rest().substr(0, entry.u64());
}

std::vector<PerfFile::Piece> records_in(ByteCursor in) {
  std::vector<PerfFile::Piece> records;
  while (in.size() >= kRecordHeaderBytes) {
    PerfFile::Piece record{in.u32(), in.u16()};
    const size_t size = in.u16() - kRecordHeaderBytes;
    if (size > in.size()) break;
    record.body = in.bytes(size);
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace

std::optional<PerfFile> PerfFile::parse(std::string_view bytes) try {
  ByteCursor header(bytes);
  if (header.bytes(8) != "PERFILE2") return std::nullopt;
  if (header.u64() == kPipeHeaderBytes)
    return PerfFile{std::string(bytes.substr(0, kPipeHeaderBytes)), records_in(header)};

  header.skip(kDataSectionAt - kPipeHeaderBytes);
  const std::string_view data = section_of(bytes, header);
  PerfFile file{std::string(bytes.begin(), data.begin()), records_in(ByteCursor(data))};
  if (file.head.size() < kFileHeaderBytes) return std::nullopt;
  ByteCursor table(bytes.substr(file.head.size() + data.size()));
  for (const char bits : bytes.substr(kFeatureBitsAt, kFileHeaderBytes - kFeatureBitsAt)) {
    for (int left = std::popcount(static_cast<uint8_t>(bits)); left > 0; --left)
      file.features.emplace_back(section_of(bytes, table));
  }
  return file;
} catch (const Error&) {
  return std::nullopt;
}

std::string PerfFile::bytes() const {
  std::string out = head;
  for (const auto& [type, misc, body] : records) {
    const auto size = static_cast<uint16_t>(kRecordHeaderBytes + body.size());
    out.append(bytes_of(type)).append(bytes_of(misc)).append(bytes_of(size)).append(body);
  }
  if (head.size() < kFileHeaderBytes) return out;

  out.replace(kDataSectionAt, kSectionBytes,
              bytes_of<uint64_t>(head.size()) + bytes_of<uint64_t>(out.size() - head.size()));
  uint64_t offset = out.size() + kSectionBytes * features.size();
  for (const std::string& feature : features) {
    out.append(bytes_of(offset)).append(bytes_of<uint64_t>(feature.size()));
    offset += feature.size();
  }
  for (const std::string& feature : features) out += feature;
  return out;
}

}  // namespace inlinegrind
