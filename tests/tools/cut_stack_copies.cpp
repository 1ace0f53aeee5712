// Usage: cut-stack-copies BYTES IN OUT
// Rewrites a `perf record --call-graph dwarf,SIZE` file of one event as if perf had copied only
// BYTES of each stack. The original then tells the truth about the stacks that are cut off.
#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace {

// In the file's header.
constexpr std::uint64_t kAttributeSizeAt = 16;
constexpr std::uint64_t kAttributesAt = 24;
constexpr std::uint64_t kDataAt = 40;
constexpr std::uint64_t kWord = 8;

constexpr std::uint64_t kOneWordFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                         PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                         PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                         PERF_SAMPLE_PERIOD;
constexpr std::uint64_t kNeededFields =
    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
constexpr std::uint64_t kRefusedFields =
    PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK;

class File {
 public:
  explicit File(const std::string& path) : stream_(path, std::ios::in | std::ios::out) {
    stream_.exceptions(std::ios::failbit | std::ios::badbit);
  }

  template <class Value = std::uint64_t>
  Value get(std::uint64_t at) {
    Value value{};
    stream_.seekg(static_cast<std::streamoff>(at))
        .read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  template <class Value>
  void put(std::uint64_t at, const Value& value) {
    stream_.seekp(static_cast<std::streamoff>(at))
        .write(reinterpret_cast<const char*>(&value), sizeof value);
  }

 private:
  std::fstream stream_;
};

// A copy is followed by the number of its bytes that are valid.
void cut_sample(File& file, std::uint64_t at, const perf_event_attr& event, std::uint64_t bytes) {
  at += kWord * std::popcount(event.sample_type & kOneWordFields);
  at += kWord * (1 + file.get(at));  // call chain
  at += kWord * (1 + (file.get(at) != 0 ? std::popcount(event.sample_regs_user) : 0));
  const std::uint64_t size = file.get(at);
  if (size != 0) file.put(at + kWord + size, std::min(bytes, file.get(at + kWord + size)));
}

void cut(File file, std::uint32_t bytes) {
  auto event = file.get<perf_event_attr>(file.get(kAttributesAt));
  if (file.get(kAttributesAt + kWord) != file.get(kAttributeSizeAt) ||
      (event.sample_type & (kNeededFields | kRefusedFields)) != kNeededFields)
    throw std::runtime_error("not a recording of one event with --call-graph dwarf");
  event.sample_stack_user = bytes;
  file.put(file.get(kAttributesAt), event);

  const std::uint64_t end = file.get(kDataAt) + file.get(kDataAt + kWord);
  for (std::uint64_t at = file.get(kDataAt); at < end;) {
    const auto header = file.get<perf_event_header>(at);
    if (header.size == 0) throw std::runtime_error("a record is empty");
    if (header.type == PERF_RECORD_SAMPLE) cut_sample(file, at + sizeof header, event, bytes);
    at += header.size;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::runtime_error("usage: cut-stack-copies BYTES IN OUT");
    std::filesystem::copy_file(argv[2], argv[3], std::filesystem::copy_options::overwrite_existing);
    cut(File(argv[3]), static_cast<std::uint32_t>(std::stoul(argv[1])));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "cut-stack-copies: {}\n", error.what());
    return 1;
  }
}
