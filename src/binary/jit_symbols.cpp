#include "binary/jit_symbols.h"

#include <absl/container/flat_hash_map.h>

#include "base/byte_cursor.h"
#include "base/escaping.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

class JitdumpParser {
 public:
  void parse(std::string_view bytes) {
    constexpr uint32_t kMagic = 0x4a695444;
    constexpr uint64_t kUsesProcessorClock = 1;
    ByteCursor file(bytes, ByteCursor(bytes).u32() != kMagic);
    ByteCursor header = file;
    if (header.u32() != kMagic) return;
    header.skip(4);  // version
    file.skip(header.u32());
    header.skip(20);  // machine, padding, pid, time
    const bool timed = (header.u64() & kUsesProcessorClock) == 0;
    while (!file.empty()) {
      const uint32_t type = file.u32();
      ByteCursor record = file.take(uint64_t{file.u32()} - 8);
      const uint64_t time = record.u64();
      if (type == kLoad) load(record, timed ? time : 0);
      if (type == kMove) move(record, timed ? time : 0);
      if (type == kLines) lines(record);
    }
  }

  std::vector<JitCode> take_code() { return std::move(code_); }

 private:
  enum : uint32_t { kLoad = 0, kMove = 1, kLines = 2 };

  void load(ByteCursor record, uint64_t time) {
    record.skip(16);  // pid, tid, vma
    JitCode code{.start = RuntimeAddress(record.u64()), .size = record.u64(), .time = time};
    const uint64_t serial = record.u64();
    code.name = record.c_string();
    if (lines_for_ == code.start) {
      code.lines = std::move(lines_);
      code.lost_lines = lines_damaged_;
    }
    lines_for_ = {};
    lines_.clear();
    by_serial_[serial] = code_.size();
    code_.push_back(std::move(code));
  }

  void move(ByteCursor record, uint64_t time) {
    record.skip(24);  // pid, tid, vma, old address
    const RuntimeAddress start(record.u64());
    record.skip(8);  // size
    const auto original = by_serial_.find(record.u64());
    if (original == by_serial_.end()) return;
    JitCode moved = code_[original->second];
    moved.start = start;
    moved.time = time;
    code_.push_back(std::move(moved));
  }

  /// These come before the code that they describe.
  void lines(ByteCursor record) {
    lines_for_ = RuntimeAddress(record.u64());
    lines_damaged_ = false;
    lines_.clear();
    for (uint64_t left = record.u64(); left > 0 && record.size() > 16; --left) {
      JitLine line{.offset = RuntimeAddress(record.u64()) - lines_for_, .line = record.u32()};
      record.skip(4);  // column
      line.file = record.c_string();
      if (line.file == "\xff" && !lines_.empty()) line.file = lines_.back().file;
      // Some releases of V8 write freed memory here, and then no entry can be trusted.
      lines_damaged_ = printable(line.file) != line.file;
      if (lines_damaged_) return lines_.clear();
      lines_.push_back(line);
    }
  }

  std::vector<JitCode> code_;
  absl::flat_hash_map<uint64_t, size_t> by_serial_;
  RuntimeAddress lines_for_;
  std::vector<JitLine> lines_;
  bool lines_damaged_ = false;
};

}  // namespace

std::vector<JitCode> parse_perf_map(std::string_view text) {
  std::vector<JitCode> code;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const auto start = parse_hex(take_word(line));
    const auto size = parse_hex(take_word(line));
    if (start && size && !trim(line).empty()) {
      code.push_back({.start = RuntimeAddress(*start), .size = *size, .name = trim_left(line)});
    }
  }
  return code;
}

std::vector<JitCode> parse_jitdump(std::string_view bytes) {
  JitdumpParser parser;
  try {
    parser.parse(bytes);
  } catch (const Error&) {
    return parser.take_code();  // A killed program leaves half a record.
  }
  return parser.take_code();
}

}  // namespace inlinegrind
