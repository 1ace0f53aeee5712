// Readers compare a listing with objdump's, perf annotate's and GDB's, which all spell x86 one way.
// Zydis has an AT&T style of its own, so it only decodes here.
#include "binary/elf/disassembly.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "binary/elf/att_mnemonic.h"

namespace inlinegrind {
namespace {

using RawPrefix = std::remove_extent_t<decltype(ZydisDecodedInstructionRaw::prefixes)>;

constexpr unsigned kWidestBits = 64;
constexpr uint8_t kCodeSegment = 0x2e;

uint64_t truncated(uint64_t value, unsigned bits) {
  return bits < kWidestBits ? value & ((uint64_t{1} << bits) - 1) : value;
}

std::string register_text(ZydisRegister name) {
  if (name == ZYDIS_REGISTER_NONE) return {};
  if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_X87)
    return fmt::format("%st({})", ZydisRegisterGetId(name));
  return fmt::format("%{}", ZydisRegisterGetString(name));
}

class AttPrinter {
 public:
  explicit AttPrinter(const ZydisDisassembledInstruction& decoded)
      : instruction_(decoded.info), address_(decoded.runtime_address) {
    for (const ZydisDecodedOperand& operand :
         std::span(decoded.operands).first(instruction_.operand_count)) {
      if (is_shown(operand)) operands_.push_back(operand);
    }
    // A multi-byte nop has a register in its encoding, which means nothing.
    if (is(ZYDIS_MNEMONIC_NOP) && operands_.size() > 1) operands_.resize(1);
    if (is_string() && operands_.size() > 2) operands_.resize(2);
  }

  Assembly print() {
    if (is(ZYDIS_MNEMONIC_NOP) && operands_.empty() && has(ZYDIS_ATTRIB_HAS_OPERANDSIZE))
      return {"xchg   %ax,%ax"};
    const AttMnemonic mnemonic = att_mnemonic(instruction_, operands_);
    if (mnemonic.holds_last_operand) operands_.pop_back();
    std::vector<std::string> texts;
    texts.reserve(operands_.size());
    for (const ZydisDecodedOperand& operand : operands_) texts.push_back(text_of(operand));
    if (!texts.empty()) add_vector_modes(texts);
    if (!is(ZYDIS_MNEMONIC_ENTER)) std::ranges::reverse(texts);
    const std::string name = prefixes() + mnemonic.text;
    return {texts.empty() ? name : fmt::format("{:<6} {}", name, fmt::join(texts, ",")), target_};
  }

 private:
  bool is(ZydisMnemonic mnemonic) const { return instruction_.mnemonic == mnemonic; }
  bool has(ZydisInstructionAttributes attribute) const {
    return (instruction_.attributes & attribute) != 0;
  }
  bool is_string() const { return instruction_.meta.category == ZYDIS_CATEGORY_STRINGOP; }

  bool is_shown(const ZydisDecodedOperand& operand) const {
    if (is_string()) return true;
    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) return false;
    const bool is_implied = operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    if (is_implied && operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return false;  // a shift by 1
    if (is_implied && operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
        operand.reg.value == ZYDIS_REGISTER_XMM0)
      return instruction_.meta.isa_set != ZYDIS_ISA_SET_SSE42 && instruction_.operand_count <= 3;
    return operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  }

  std::span<const RawPrefix> raw_prefixes() const {
    return std::span(instruction_.raw.prefixes).first(instruction_.raw.prefix_count);
  }

  /// In 32-bit code a segment stands with the operand, even where lea or nop makes no use of it.
  bool pads_operand() const {
    return instruction_.machine_mode != ZYDIS_MACHINE_MODE_LONG_64 &&
           std::ranges::count(operands_, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type) !=
               0 &&
           std::ranges::any_of(raw_prefixes(),
                               [](const auto& prefix) { return prefix.value == kCodeSegment; });
  }

  std::string prefixes() const {
    constexpr uint8_t kOperandSize = 0x66;
    constexpr uint8_t kRepeat = 0xf3;
    std::string text;
    // Compilers pad with prefixes that do nothing.
    for (const auto& prefix : raw_prefixes()) {
      if (prefix.value == kOperandSize && prefix.type == ZYDIS_PREFIX_TYPE_IGNORED)
        text += "data16 ";
      if (prefix.value == kCodeSegment && !has(ZYDIS_ATTRIB_HAS_SEGMENT_CS) && !pads_operand())
        text += "cs ";
      if (prefix.value == kRepeat && is(ZYDIS_MNEMONIC_RET)) text += "repz ";
    }
    constexpr std::array<std::pair<ZydisInstructionAttributes, std::string_view>, 6> kNamed = {{
        {ZYDIS_ATTRIB_HAS_NOTRACK, "notrack "},
        {ZYDIS_ATTRIB_HAS_BND, "bnd "},
        {ZYDIS_ATTRIB_HAS_LOCK, "lock "},
        {ZYDIS_ATTRIB_HAS_REP, "rep "},
        {ZYDIS_ATTRIB_HAS_REPE, "repz "},
        {ZYDIS_ATTRIB_HAS_REPNE, "repnz "},
    }};
    for (const auto& [attribute, name] : kNamed) text += has(attribute) ? name : "";
    return text;
  }

  std::string text_of(const ZydisDecodedOperand& operand) {
    const std::string_view star = is(ZYDIS_MNEMONIC_CALL) || is(ZYDIS_MNEMONIC_JMP) ? "*" : "";
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const bool is_top = operand.reg.value == ZYDIS_REGISTER_ST0 &&
                          operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
      return is_top ? "%st" : fmt::format("{}{}", star, register_text(operand.reg.value));
    }
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return fmt::format("{}{}", star, memory_text(operand.mem));
    if (operand.type == ZYDIS_OPERAND_TYPE_POINTER)
      return fmt::format("${:#x},${:#x}", operand.ptr.segment, operand.ptr.offset);
    if (operand.imm.is_relative != 0) {
      target_ = ElfAddress(address_ + instruction_.length + operand.imm.value.u);
      return fmt::format("{:x}", target_.value());
    }
    return fmt::format("${:#x}", truncated(operand.imm.value.u, instruction_.operand_width));
  }

  std::string memory_text(const ZydisDecodedOperandMem& memory) const {
    std::string text;
    if (pads_operand()) text = "%cs:";
    if (is_string() || has(ZYDIS_ATTRIB_HAS_SEGMENT)) text = register_text(memory.segment) + ":";
    const auto displacement = static_cast<uint64_t>(memory.disp.value);
    if (memory.base == ZYDIS_REGISTER_NONE && memory.index == ZYDIS_REGISTER_NONE)
      return text + fmt::format("{:#x}", truncated(displacement, instruction_.address_width));
    if (memory.disp.has_displacement != 0) text += fmt::format("{:#x}", memory.disp.value);
    text += "(" + register_text(memory.base);
    if (memory.index != ZYDIS_REGISTER_NONE)
      text += fmt::format(",{},{}", register_text(memory.index), memory.scale);
    // Padding may spend a byte on an index that is none, which only the stack pointer needs.
    const auto& sib = instruction_.raw.sib;
    constexpr uint8_t kStackPointer = 4;
    if (memory.index == ZYDIS_REGISTER_NONE && has(ZYDIS_ATTRIB_HAS_SIB) &&
        sib.base != kStackPointer) {
      text += fmt::format(",%{}iz,{}", instruction_.address_width == kWidestBits ? 'r' : 'e',
                          1 << sib.scale);
    }
    return text + ")";
  }

  /// AVX-512's mask, broadcast and rounding. `texts` are in Intel's order.
  void add_vector_modes(std::vector<std::string>& texts) const {
    const ZydisDecodedInstructionAvx& avx = instruction_.avx;
    if (instruction_.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX) return;
    if (avx.mask.reg != ZYDIS_REGISTER_K0) texts[0] += "{" + register_text(avx.mask.reg) + "}";
    if (instruction_.raw.evex.z != 0) texts[0] += "{z}";
    size_t after_vectors = 0;
    for (size_t index = 0; index < operands_.size(); ++index) {
      const ZydisDecodedOperand& operand = operands_[index];
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && instruction_.raw.evex.b != 0) {
        texts[index] +=
            fmt::format("{{1to{}}}", 2 << (avx.broadcast.mode - ZYDIS_BROADCAST_MODE_1_TO_2));
      }
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
          ZydisRegisterGetClass(operand.reg.value) >= ZYDIS_REGCLASS_XMM)
        after_vectors = index + 1;
    }
    constexpr std::array kRoundings = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"};
    if (avx.has_sae != 0) {
      texts.insert(texts.begin() + static_cast<ptrdiff_t>(after_vectors),
                   kRoundings.at(avx.rounding.mode));
    }
  }

  const ZydisDecodedInstruction& instruction_;
  uint64_t address_;
  std::vector<ZydisDecodedOperand> operands_;
  ElfAddress target_;
};

}  // namespace

Assembly disassemble(Machine machine, std::string_view code, ElfAddress address) {
  if (machine != Machine::kX86_64 && machine != Machine::kX86) return {};
  ZydisDisassembledInstruction decoded;
  const ZydisMachineMode mode =
      machine == Machine::kX86_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;
  if (ZYAN_FAILED(ZydisDisassembleATT(mode, address.value(), code.data(), code.size(), &decoded)))
    return {};
  return AttPrinter(decoded).print();
}

}  // namespace inlinegrind
