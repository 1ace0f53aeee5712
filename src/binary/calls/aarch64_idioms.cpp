#include <algorithm>
#include <array>

#include "binary/calls/idioms.h"
#include "binary/elf/aarch64_fields.h"

namespace inlinegrind {
namespace {

/// 0, which is no instruction, outside the code.
uint32_t word_at(const ElfFile& file, ElfAddress address) {
  const std::string_view code = file.code_at(address);
  return code.size() >= 4 ? ByteCursor(code).u32() : 0;
}

uint64_t written_register(uint32_t word) { return field(word, 0, 5); }
uint64_t read_register(uint32_t word) { return field(word, 5, 5); }

bool is_adr(uint32_t word) { return (word & 0x9f000000) == 0x10000000; }
bool is_adrp(uint32_t word) { return (word & 0x9f000000) == 0x90000000; }
bool adds_constant(uint32_t word) { return (word & 0xffc00000) == 0x91000000; }
bool adds_register(uint32_t word) { return (word & 0xff000000) == 0x8b000000; }
bool loads_with_index(uint32_t word) { return (word & 0xffe00c00) == 0xf8600800; }
bool moves_register(uint32_t word) { return (word & 0xffe0ffe0) == 0xaa0003e0; }
bool is_store(uint32_t word) { return (word & 0x0a400000) == 0x08000000; }

/// Whether `code` leaves in `holder` a label of the function.
bool holds_label(const ElfFile& file, std::span<const Instruction> code, uint64_t holder,
                 ElfRange function) {
  for (auto earlier = code.rbegin(); earlier != code.rend(); ++earlier) {
    const uint32_t word = word_at(file, earlier->address);
    if (earlier->flow == Flow::kNext && written_register(word) == holder && !is_store(word))
      return is_adr(word) && function.contains(earlier->address + adr_distance(word));
  }
  return false;
}

/// A switch adds a table's entry to a label. A call through a relative vtable adds one to the
/// table.
JumpSource aarch64_jump_source(const ElfFile& file, std::span<const Instruction> code,
                               ElfRange function) {
  uint64_t holder = read_register(word_at(file, code.back().address));
  for (size_t back = 2; back <= std::min(code.size(), kJumpLookBack); ++back) {
    const Instruction& earlier = code[code.size() - back];
    if (earlier.flow == Flow::kConditionalJump) continue;
    if (earlier.flow != Flow::kNext) break;
    const uint32_t word = word_at(file, earlier.address);
    if (written_register(word) != holder || is_store(word)) continue;
    if (adds_register(word)) {
      return holds_label(file, code.first(code.size() - back), read_register(word), function)
                 ? JumpSource::kSwitch
                 : JumpSource::kTable;
    }
    if (loads_with_index(word)) return JumpSource::kTable;
    if (!moves_register(word)) break;
    holder = field(word, 16, 5);
  }
  return JumpSource::kPointer;
}

/// An adrp gives a page, and a later add the place in it.
std::vector<ElfAddress> aarch64_addresses_taken(const ElfFile& file,
                                                std::span<const Instruction> code) {
  std::array<ElfAddress, 32> pages;
  std::vector<ElfAddress> addresses;
  for (const Instruction& instruction : code) {
    const uint32_t word = word_at(file, instruction.address);
    if (is_adrp(word)) {
      pages.at(written_register(word)) = adrp_page(instruction.address, word);
    } else if (is_adr(word)) {
      addresses.push_back(instruction.address + adr_distance(word));
    } else if (adds_constant(word) && pages.at(read_register(word)).known()) {
      addresses.push_back(pages.at(read_register(word)) + field(word, 10, 12));
    }
  }
  return addresses;
}

/// The ABI leaves x16 and x17 to linkers for this.
std::optional<Veneer> aarch64_veneer_at(const ElfFile& file, ElfAddress address) {
  constexpr uint32_t kBranchToX16 = 0xd61f0200;
  constexpr uint32_t kOwnAddressToX17 = 0x10000011;
  constexpr uint64_t kX16 = 16;
  const auto word = [&](uint64_t index) { return word_at(file, address + 4 * index); };
  const auto veneer = [&](uint64_t words, ElfAddress target) {
    return Veneer{{address, address + 4 * words}, target};
  };
  if (written_register(word(0)) != kX16) return std::nullopt;
  if (is_adrp(word(0)) && adds_constant(word(1)) && word(2) == kBranchToX16)
    return veneer(3, adrp_page(address, word(0)) + field(word(1), 10, 12));
  const bool loads_literal = (word(0) & 0xff000000) == 0x58000000;
  if (!loads_literal) return std::nullopt;
  const ElfAddress literal = stored_address(file, address + 4 * signed_field(word(0), 5, 19));
  if (word(1) == kBranchToX16) return veneer(2, literal);
  if (word(1) == kOwnAddressToX17 && adds_register(word(2)) && word(3) == kBranchToX16)
    return veneer(4, address + 4 + literal.value());
  return std::nullopt;
}

bool aarch64_precedes_frame_setup(const ElfFile& file, ElfAddress address) {
  constexpr uint64_t kLongestPrologue = 16;
  constexpr uint64_t kFramePointer = 29;
  constexpr uint64_t kStackPointer = 31;
  for (uint64_t index = 0; index < kLongestPrologue; ++index) {
    const std::optional<Instruction> next = decode_instruction(file, address + 4 * index);
    if (!next || next->flow != Flow::kNext) break;
    const uint32_t word = word_at(file, next->address);
    if (adds_constant(word) && written_register(word) == kFramePointer &&
        read_register(word) == kStackPointer) {
      return true;
    }
  }
  return false;
}

}  // namespace

const Idioms kAarch64Idioms{.jump_source = aarch64_jump_source,
                            .addresses_taken = aarch64_addresses_taken,
                            .veneer_at = aarch64_veneer_at,
                            .precedes_frame_setup = aarch64_precedes_frame_setup};

}  // namespace inlinegrind
