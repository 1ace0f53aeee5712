#include "binary/symbols/jit_symbols.h"

#include <absl/container/flat_hash_map.h>
#include <elf.h>

#include <algorithm>
#include <utility>

#include "base/io/byte_cursor.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/arch/arch.h"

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
    elf_machine_ = header.u32();
    header.skip(16);  // padding, pid, time
    const bool timed = (header.u64() & kUsesProcessorClock) == 0;
    while (!file.empty()) {
      const uint32_t type = file.u32();
      ByteCursor record = file.take(uint64_t{file.u32()} - 8);
      const uint64_t time = record.u64();
      if (type == kLoad) load(record, timed ? time : 0);
      if (type == kMove) move(record, timed ? time : 0);
      if (type == kLines) lines_ = record;
      if (type == kUnwinding && !file.swapped()) unwinding(record);
    }
  }

  std::vector<JitCode> take_code() {
    const uint64_t bias = line_bias();
    for (JitCode& code : code_) {
      for (JitLine& line : code.lines) line.offset -= bias;
      if (has_bytecode_lines(code)) code.lines = {{.file = code.lines.front().file}};
    }
    return std::move(code_);
  }

 private:
  enum : uint32_t { kLoad = 0, kMove = 1, kLines = 2, kUnwinding = 4 };

  /// V8 and LLVM add the size of an ELF header to each line's address, to suit the files that perf
  /// inject once made, although the specification says otherwise. The file does not say who wrote
  /// it. We take the size to be added if no line starts below it, and some line starts exactly
  /// there or past the end of its code.
  uint64_t line_bias() const {
    const bool is_32_bit = arch_of(elf_machine_).word_size == 4;
    const uint64_t header = is_32_bit ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
    bool is_shown = false;
    for (const JitCode& code : code_) {
      for (const JitLine& line : code.lines) {
        if (line.offset < header) return 0;
        is_shown = is_shown || line.offset == header || line.offset > code.size;
      }
    }
    return is_shown ? header : 0;
  }

  /// For its baseline tier, "JS:^name", V8 gives the offsets of the bytecode and not of the code.
  static bool has_bytecode_lines(const JitCode& code) {
    std::string_view name = code.name;
    const std::string_view tag = take_until(name, ':');
    return !code.lines.empty() && name.starts_with('^') &&
           (tag == "JS" || tag == "Function" || tag == "LazyCompile");
  }

  void load(ByteCursor record, uint64_t time) {
    record.skip(16);  // pid, tid, vma
    JitCode code{.start = RuntimeAddress(record.u64()), .size = record.u64(), .time = time};
    const uint64_t serial = record.u64();
    code.name = record.c_string();
    code.bytes = record.rest().substr(0, code.size);
    code.eh_frame = std::exchange(eh_frame_, {});
    if (ByteCursor lines = std::exchange(lines_, {});
        !lines.empty() && RuntimeAddress(lines.u64()) == code.start) {
      code.lost_lines = !read_lines(lines, code, {}) && !read_lines(lines, code, script_of(code));
    }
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

  /// V8 names a function "JS:*name script:line:column".
  static std::string_view script_of(const JitCode& code) {
    std::string_view script = code.name;
    take_until(script, ' ');
    for (int number = 0; number < 2; ++number) script = script.substr(0, script.rfind(':'));
    return script;
  }

  /// False if they are damaged. Some releases of V8 write freed memory for each entry's file, but
  /// as many bytes as its name has. So `file`, if given, is tried for all.
  static bool read_lines(ByteCursor record, JitCode& code, std::string_view file) {
    constexpr size_t kFixedBytes = 16;
    constexpr size_t kMostPadding = 7;
    std::vector<JitLine> lines;
    uint64_t left = record.u64();
    for (; left > 0 && record.size() > kFixedBytes + file.size(); --left) {
      JitLine line{.offset = RuntimeAddress(record.u64()) - code.start, .line = record.u32()};
      record.skip(4);  // column
      line.file = file.empty() ? record.c_string() : file;
      if (!file.empty()) record.skip(file.size() + 1);
      if (line.file == "\xff" && !lines.empty()) line.file = lines.back().file;
      const bool is_near = line.offset <= code.size + sizeof(Elf64_Ehdr);
      if (!is_near || printable(line.file) != line.file) return false;
      lines.push_back(line);
    }
    if (!file.empty() && (left > 0 || record.size() > kMostPadding)) return false;
    code.lines = std::move(lines);
    return true;
  }

  /// An .eh_frame, then an index of it that is of no use for one function.
  void unwinding(ByteCursor record) {
    const uint64_t size = record.u64();
    const uint64_t index_size = record.u64();
    record.skip(8);  // mapped size
    eh_frame_ = record.rest().substr(0, size - std::min(size, index_size));
  }

  uint32_t elf_machine_ = 0;
  /// These come before the code that they describe.
  ByteCursor lines_;
  std::string_view eh_frame_;
  std::vector<JitCode> code_;
  absl::flat_hash_map<uint64_t, size_t> by_serial_;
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
