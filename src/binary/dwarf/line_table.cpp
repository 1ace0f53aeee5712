// A line program is a state machine that emits rows, in sequences of ascending addresses; a row
// holds until the next row's address. The wanted addresses ascend too, so each sequence is merged
// with them as it is decoded, and no row is kept. The linker leaves the sequences of discarded code
// in place, at about address 0, where they can run over live code. So a sequence counts only if it
// starts in code, and the first that covers an address keeps it.

#include "binary/dwarf/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// In place of a length: the unit is in the 64-bit format, and its length follows.
constexpr uint32_t kLongUnitMark = 0xffffffff;
constexpr uint16_t kOldestVersion = 2;
constexpr uint16_t kNewestVersion = 5;
constexpr uint8_t kExtendedOpcode = 0;
constexpr unsigned kLastSpecialOpcode = 255;
constexpr uint64_t kHighestKnownAddress = ~uint64_t{1};

struct FormValue {
  std::string_view text;
  uint64_t number = 0;
};

FormValue read_form(ByteCursor& header, uint64_t form, const LineSections& sections,
                    bool is_64_bit) {
  const auto string_in = [&](std::string_view section) {
    ByteCursor strings(section);
    strings.skip(header.word(is_64_bit));
    return FormValue{strings.c_string()};
  };
  switch (form) {
    case DW_FORM_string:
      return {header.c_string()};
    case DW_FORM_line_strp:
      return string_in(sections.line_strings);
    case DW_FORM_strp:
      return string_in(sections.strings);
    case DW_FORM_udata:
      return {.number = header.uleb()};
    case DW_FORM_data1:
      return {.number = header.u8()};
    case DW_FORM_data2:
      return {.number = header.u16()};
    case DW_FORM_data4:
      return {.number = header.u32()};
    case DW_FORM_data8:
      return {.number = header.u64()};
    case DW_FORM_data16:
      return {header.bytes(16)};
    case DW_FORM_block:
      return {header.bytes(header.uleb())};
    default:
      throw Error("a line table uses the unknown form {:#x}", form);
  }
}

/// Hands each address the last row at or before it in its sequence, without keeping the rows.
class RowMatcher {
 public:
  RowMatcher(std::span<const ElfAddress> addresses, const std::function<bool(ElfAddress)>& is_live)
      : addresses_(addresses), is_live_(is_live), rows_(addresses.size()) {}

  /// A discriminator holds for one row only, so this clears it.
  void add(LineRow& row) {
    if (!previous_.address.known() || row.address < previous_.address) [[unlikely]] {
      const auto first = std::lower_bound(addresses_.begin(), addresses_.end(), row.address);
      if (!previous_.address.known()) live_ = is_live_(row.address);
      next_ = live_ ? static_cast<size_t>(first - addresses_.begin()) : addresses_.size();
    }
    for (; next_ < addresses_.size() && addresses_[next_] < row.address; ++next_) {
      if (rows_[next_].address.known()) continue;
      rows_[next_] = previous_;
      --unmatched_;
    }
    previous_ = row;
    row.discriminator = 0;
  }
  void end_sequence() { previous_ = {}; }
  bool is_done() const { return unmatched_ == 0; }
  std::vector<LineRow> take_rows() { return std::move(rows_); }

 private:
  std::span<const ElfAddress> addresses_;
  const std::function<bool(ElfAddress)>& is_live_;
  std::vector<LineRow> rows_;
  LineRow previous_;
  size_t unmatched_ = rows_.size();
  size_t next_ = 0;
  bool live_ = false;
};

/// The system applies ".." after following a symbolic link, so removing it from the text may lead
/// to another file. The textually normalized path is used unless the file exists and shows that it
/// does.
std::string normal_path(const std::filesystem::path& path) {
  std::filesystem::path plain = path.lexically_normal();
  std::error_code error;
  if (!path.is_absolute() || !contains(path.native(), "/../") ||
      !std::filesystem::exists(path, error) || std::filesystem::equivalent(path, plain, error)) {
    return plain;
  }
  const std::filesystem::path directory = std::filesystem::canonical(path.parent_path(), error);
  return error ? plain : directory / path.filename();
}

constexpr LineRow kInitialRow{.address = ElfAddress(0), .file = 1, .line = 1};

/// Before most rows a compiler sets the column, and before many it flips is_stmt. Neither matters
/// here, and which comes is too random for a branch to be predicted.
size_t bytes_to_ignore(std::string_view program) {
  constexpr size_t kMostBytes = 3;
  if (program.size() <= kMostBytes) return 0;
  const size_t column =
      2 * (size_t{program[0] == DW_LNS_set_column} & size_t{static_cast<int8_t>(program[1]) >= 0});
  return column + size_t{program[column] == DW_LNS_negate_stmt};
}

void run_extended_opcode(ByteCursor instruction, LineRow& row, RowMatcher& matcher) {
  const uint8_t opcode = instruction.u8();
  if (opcode == DW_LNE_end_sequence) {
    matcher.add(row);
    matcher.end_sequence();
    row = kInitialRow;
  } else if (opcode == DW_LNE_set_address) {
    // A tombstone of all ones must stay a known address, so that its sequence counts as begun.
    row.address = ElfAddress(
        std::min(instruction.word(instruction.size() >= sizeof(uint64_t)), kHighestKnownAddress));
  } else if (opcode == DW_LNE_set_discriminator) {
    row.discriminator = static_cast<uint32_t>(instruction.uleb());
  }
}

}  // namespace

LineTable::LineTable(const LineSections& sections, uint64_t offset,
                     std::string_view compilation_directory)
    : compilation_directory_(compilation_directory) {
  ByteCursor section(sections.line, sections.swapped);
  section.skip(offset);
  uint64_t length = section.u32();
  is_64_bit_ = length == kLongUnitMark;
  if (is_64_bit_) length = section.u64();
  program_ = section.take(length);
  const uint16_t version = program_.u16();
  if (version < kOldestVersion || version > kNewestVersion)
    throw Error("a line table has the unknown version {}", version);
  if (version >= 5) program_.skip(2);  // sizes of addresses and segment selectors

  ByteCursor header = program_.take(program_.word(is_64_bit_));
  instruction_length_ = header.u8();
  header.skip(version >= 4 ? 2 : 1);  // operations per instruction, default is_stmt
  line_base_ = static_cast<int8_t>(header.u8());
  line_range_ = header.u8();
  opcode_base_ = header.u8();
  if (line_range_ == 0 || opcode_base_ == 0) throw Error("a line table's header is damaged");
  operand_counts_ = header.bytes(opcode_base_ - 1U);
  if (version < 5) {
    read_legacy_entries(header);
  } else {
    directories_ = read_entries(header, sections);
    files_ = read_entries(header, sections);
    // Directory 0 is the compilation directory itself, even where that is relative.
    if (!directories_.empty() && !directories_[0].name.empty()) {
      if (compilation_directory_.empty()) compilation_directory_ = directories_[0].name;
      if (compilation_directory_ == directories_[0].name) directories_[0].name = {};
    }
  }
}

void LineTable::read_legacy_entries(ByteCursor& header) {
  directories_.emplace_back();  // Before DWARF 5, numbers start at 1.
  files_.emplace_back();
  for (std::string_view name; !(name = header.c_string()).empty();) directories_.push_back({name});
  for (std::string_view name; !(name = header.c_string()).empty();) {
    files_.push_back({name, header.uleb()});
    header.uleb();  // time
    header.uleb();  // size
  }
}

std::vector<LineTable::Entry> LineTable::read_entries(ByteCursor& header,
                                                      const LineSections& sections) const {
  std::vector<std::array<uint64_t, 2>> formats(header.u8());
  for (auto& [content, form] : formats) {
    content = header.uleb();
    form = header.uleb();
  }
  const uint64_t count = header.uleb();
  if (count > header.size()) throw Error("a line table lists more files than it holds");
  std::vector<Entry> entries(count);
  for (Entry& entry : entries) {
    for (const auto& [content, form] : formats) {
      const FormValue value = read_form(header, form, sections, is_64_bit_);
      if (content == DW_LNCT_path) entry.name = value.text;
      if (content == DW_LNCT_directory_index) entry.directory = value.number;
      // Assemblers write zeros for a file without a sum where others have one.
      if (content == DW_LNCT_MD5 && value.text.find_first_not_of('\0') != std::string_view::npos)
        entry.checksum = value.text;
    }
  }
  return entries;
}

const std::string* LineTable::file(uint64_t number) {
  if (number >= files_.size() || files_[number].name.empty()) return nullptr;
  Entry& entry = files_[number];
  if (entry.path.empty()) {
    std::filesystem::path path(compilation_directory_);
    if (entry.directory < directories_.size()) path /= directories_[entry.directory].name;
    entry.path = normal_path(path / entry.name);
  }
  return &entry.path;
}

std::vector<LineTable::SourceFile> LineTable::files_named(std::string_view name) {
  std::vector<SourceFile> found;
  for (size_t number = 0; number < files_.size(); ++number) {
    const Entry& entry = files_[number];
    if (!name.empty() && entry.name.ends_with(name) && base_name(entry.name) == name)
      found.push_back({*file(number), entry.checksum});
  }
  return found;
}

std::vector<LineRow> LineTable::rows_at(std::span<const ElfAddress> addresses,
                                        const std::function<bool(ElfAddress)>& is_live) const {
  RowMatcher matcher(addresses, is_live);
  LineRow row = kInitialRow;
  const auto advance = [&](uint64_t instructions) {
    row.address = row.address + instructions * instruction_length_;
  };
  // Most opcodes are special ones. Their steps are tabulated, since the division would dominate
  // their cost.
  std::array<std::pair<uint8_t, int16_t>, kLastSpecialOpcode + 1> steps{};
  for (int special = 0; special + opcode_base_ < std::ssize(steps); ++special) {
    steps[special + opcode_base_] = {static_cast<uint8_t>(special / line_range_),
                                     static_cast<int16_t>(line_base_ + special % line_range_)};
  }
  const bool has_standard_opcodes = opcode_base_ > DW_LNS_negate_stmt;
  for (ByteCursor program = program_; !program.empty() && !matcher.is_done();) {
    if (has_standard_opcodes) program.skip(bytes_to_ignore(program.rest()));
    const uint8_t opcode = program.u8();
    if (opcode >= opcode_base_) {
      advance(steps[opcode].first);
      row.line += static_cast<uint32_t>(steps[opcode].second);
      matcher.add(row);
      continue;
    }
    switch (opcode) {
      case kExtendedOpcode:
        run_extended_opcode(program.take(program.uleb()), row, matcher);
        break;
      case DW_LNS_copy:
        matcher.add(row);
        break;
      case DW_LNS_advance_pc:
        advance(program.uleb());
        break;
      case DW_LNS_advance_line:
        row.line += static_cast<uint32_t>(program.sleb());
        break;
      case DW_LNS_set_file:
        row.file = program.uleb();
        break;
      case DW_LNS_const_add_pc:
        advance(steps.back().first);
        break;
      case DW_LNS_fixed_advance_pc:
        row.address = row.address + program.u16();
        break;
      default:
        for (auto left = static_cast<uint8_t>(operand_counts_[opcode - 1U]); left > 0; --left)
          program.uleb();
    }
  }
  return matcher.take_rows();
}

}  // namespace inlinegrind
