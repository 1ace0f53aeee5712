// Random rows are encoded with a random choice among the opcodes that can express them.
#include "binary/dwarf/line_table.h"

#include <doctest/doctest.h>
#include <dwarf.h>

#include <algorithm>

#include "support/bytes.h"
#include "unit/random.h"

namespace inlinegrind::line_table_test {

/// The last row only ends it.
using Sequence = std::vector<LineRow>;

struct Encoding {
  uint64_t version;
  bool is_64_bit;
  bool big_endian;
  uint64_t instruction_length;
  int64_t line_base;
  int64_t line_range;
};
/// One more than DWARF defines. The last takes two operands.
constexpr int64_t kOpcodeBase = 14;
constexpr int64_t kLastOpcode = 255;
constexpr uint64_t kFirstLiveAddress = 64;

/// As SLEB128, which for a number that is not negative also reads as ULEB128.
std::string leb(int64_t value) {
  std::string bytes;
  for (; value < -64 || value > 63; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value & 0x7f);
}

Sequence random_sequence(test::Random& random, const Encoding& encoding) {
  Sequence rows;
  uint64_t address = random.one_in(4) ? 0 : kFirstLiveAddress * random.between(1, 20);
  for (uint64_t left = random.between(2, 12); left > 0; --left) {
    const auto line = static_cast<uint32_t>(random.between(1, random.one_in(4) ? 100000 : 8));
    rows.push_back({ElfAddress(address), random.between(1, 2), line});
    address += encoding.instruction_length * random.below(random.one_in(4) ? 150 : 4);
  }
  return rows;
}

void encode(const Sequence& rows, const Encoding& encoding, test::Random& random,
            test::Bytes& out) {
  out.u8(0).u8(9).u8(DW_LNE_set_address).u64(rows.front().address.value());
  LineRow state{rows.front().address, 1, 1};
  const int64_t constant_step = (kLastOpcode - kOpcodeBase) / encoding.line_range;
  for (const LineRow& row : rows) {
    if (random.one_in(4)) out.u8(DW_LNS_set_column).raw(leb(300)).u8(DW_LNS_negate_stmt);
    if (random.one_in(4)) out.u8(kOpcodeBase - 1).raw(leb(1) + leb(9000));
    if (random.one_in(4)) out.u8(0).u8(2).u8(DW_LNE_set_discriminator).u8(1);
    if (row.file != state.file) out.u8(DW_LNS_set_file).u8(row.file);
    auto steps = static_cast<int64_t>((row.address - state.address) / encoding.instruction_length);
    const int64_t lines = int64_t{row.line} - state.line;
    state = row;
    if (steps >= constant_step && random.one_in(2)) {
      out.u8(DW_LNS_const_add_pc);
      steps -= constant_step;
    }
    const bool is_last = &row == &rows.back();
    const int64_t line_part = lines - encoding.line_base;
    const int64_t special = line_part + encoding.line_range * steps + kOpcodeBase;
    if (!is_last && line_part >= 0 && line_part < encoding.line_range && special <= kLastOpcode) {
      out.u8(special);
      continue;
    }
    if (random.one_in(2)) {
      out.u8(DW_LNS_advance_pc).raw(leb(steps));
    } else {
      out.u8(DW_LNS_fixed_advance_pc).u16(steps * encoding.instruction_length);
    }
    out.u8(DW_LNS_advance_line).raw(leb(lines));
    if (!is_last) out.u8(DW_LNS_copy);
  }
  out.u8(0).u8(1).u8(DW_LNE_end_sequence);
}

/// File 1 is a.c in the compilation directory, and file 2 is b.h in "../lib".
std::string unit_of(const std::string& program, const Encoding& encoding) {
  using namespace std::string_view_literals;
  test::Bytes header(encoding.big_endian);
  header.u8(encoding.instruction_length);
  if (encoding.version >= 4) header.u8(1);
  header.u8(1).u8(encoding.line_base).u8(encoding.line_range).u8(kOpcodeBase);
  header.raw("\0\1\1\1\1\0\0\0\1\0\0\1\2"sv);
  if (encoding.version >= 5) {
    header.u8(1).u8(DW_LNCT_path).u8(DW_FORM_string).u8(2).raw("/src/app\0../lib\0"sv);
    header.u8(2).u8(DW_LNCT_path).u8(DW_FORM_string).u8(DW_LNCT_directory_index).u8(DW_FORM_udata);
    header.u8(3).raw("a.c\0\0a.c\0\0b.h\0\1"sv);
  } else {
    header.raw("../lib\0\0a.c\0\0\0\0b.h\0\1\0\0\0"sv);
  }
  test::Bytes unit(encoding.big_endian);
  const auto add_sized = [&](test::Bytes& out, const std::string& bytes) {
    (encoding.is_64_bit ? out.u64(bytes.size()) : out.u32(bytes.size())).raw(bytes);
  };
  unit.u16(encoding.version);
  if (encoding.version >= 5) unit.u8(8).u8(0);
  add_sized(unit, header.str());
  test::Bytes section(encoding.big_endian);
  if (encoding.is_64_bit) section.u32(0xffffffff);
  add_sized(section, unit.str() + program);
  return section.str();
}

LineRow row_by_search(const std::vector<Sequence>& sequences, ElfAddress address) {
  for (const Sequence& rows : sequences) {
    if (rows.front().address.value() < kFirstLiveAddress) continue;
    for (size_t index = 0; index + 1 < rows.size(); ++index) {
      if (rows[index].address <= address && address < rows[index + 1].address) return rows[index];
    }
  }
  return {};
}

TEST_CASE("line table: each address gets the row of the first live sequence that covers it") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    const Encoding encoding{.version = random.between(2, 5),
                            .is_64_bit = random.one_in(3),
                            .big_endian = random.one_in(3),
                            .instruction_length = random.one_in(2) ? 1U : 4U,
                            .line_base = -static_cast<int64_t>(random.below(6)),
                            .line_range = static_cast<int64_t>(random.between(4, 14))};
    std::vector<Sequence> sequences(random.between(1, 8));
    test::Bytes program(encoding.big_endian);
    for (Sequence& rows : sequences) {
      rows = random_sequence(random, encoding);
      encode(rows, encoding, random, program);
    }
    std::vector<ElfAddress> addresses;
    for (uint64_t address = 0; address < 2000; address += random.between(1, 12))
      addresses.emplace_back(address);

    const std::string section = "pad" + unit_of(program.str(), encoding);
    LineTable table({.line = section, .swapped = encoding.big_endian}, 3, "/src/app");
    const std::vector<LineRow> rows = table.rows_at(
        addresses, [](ElfAddress start) { return start.value() >= kFirstLiveAddress; });
    REQUIRE(rows.size() == addresses.size());
    for (size_t index = 0; index < rows.size(); ++index) {
      const LineRow expected = row_by_search(sequences, addresses[index]);
      REQUIRE(rows[index].address.value() == expected.address.value());
      REQUIRE(rows[index].file == expected.file);
      REQUIRE(rows[index].line == expected.line);
    }
    CHECK(*table.file(1) == "/src/app/a.c");
    CHECK(*table.file(2) == "/src/lib/b.h");
    CHECK(table.file(3) == nullptr);
  }
}

}  // namespace inlinegrind::line_table_test
