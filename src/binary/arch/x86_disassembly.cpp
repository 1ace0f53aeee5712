// Disassembles x86 as objdump does. People compare our listings with those of objdump, perf
// annotate and GDB, which share one spelling. Zydis's AT&T style differs from it, so Zydis only
// decodes here.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "base/text/text.h"
#include "binary/arch/x86.h"

namespace inlinegrind {
namespace {

// AT&T's names differ from Intel's in four ways: some are other words, conditions have other
// spellings, a comparison may name its predicate, and a letter gives the size of a memory operand
// wherever no register does.

struct AttMnemonic {
  std::string text;
  /// The name includes the last operand, as "cmpltsd" includes its immediate.
  bool holds_last_operand = false;
};

using Operands = std::span<const ZydisDecodedOperand>;

/// The word of `words` at `index`, or nothing.
std::string_view word_at(std::string_view words, uint64_t index) {
  std::string_view word = take_word(words);
  for (; index > 0 && !word.empty(); --index) word = take_word(words);
  return word;
}

bool is_among(std::string_view name, std::string_view words) {
  for (std::string_view word; !(word = take_word(words)).empty();) {
    if (word == name) return true;
  }
  return false;
}

/// `pairs` are "intel=att".
std::string_view renamed(std::string_view name, std::string_view pairs) {
  for (std::string_view pair; !(pair = take_word(pairs)).empty();) {
    if (take_until(pair, '=') == name) return pair;
  }
  return name;
}

std::string_view size_letter(unsigned bits) {
  constexpr unsigned kByteBits = 8;
  return word_at("b w l q", static_cast<uint64_t>(std::countr_zero(bits / kByteBits)));
}

const ZydisDecodedOperand* memory_among(Operands operands) {
  const auto found =
      std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
  return found != operands.end() ? &*found : nullptr;
}

std::string x87_name(std::string_view name, const ZydisDecodedInstruction& instruction,
                     Operands operands) {
  const ZydisDecodedOperand* memory = memory_among(operands);
  if (memory == nullptr) {
    // Where the result is not st(0), the old assemblers had the directions the wrong way round.
    constexpr uint8_t kIntoTop = 0xd8;
    if (instruction.opcode == kIntoTop) return std::string(name);
    return std::string(renamed(name,
                               "fsub=fsubr fsubr=fsub fsubp=fsubrp fsubrp=fsubp fdiv=fdivr "
                               "fdivr=fdiv fdivp=fdivrp fdivrp=fdivp"));
  }
  if (!is_among(name, "fld fst fstp fadd fsub fsubr fmul fdiv fdivr fcom fcomp") &&
      !name.starts_with("fi"))
    return std::string(name);
  const std::string bits = std::to_string(memory->size);
  return fmt::format("{}{}", name,
                     renamed(bits, name.starts_with("fi") ? "16=s 32=l 64=ll" : "32=s 64=l 80=t"));
}

/// Empty unless the instruction's immediate has a name.
std::string with_predicate(std::string_view name, uint64_t immediate) {
  constexpr std::string_view kOfFloats =
      "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq "
      "unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";
  constexpr uint64_t kSsePredicates = 8;
  const auto inserted = [&](std::string_view stem, std::string_view word) {
    return word.empty() || word == "-"
               ? std::string()
               : fmt::format("{}{}{}", stem, word, name.substr(stem.size()));
  };
  if (is_among(name, "cmpps cmppd cmpss cmpsd") && immediate < kSsePredicates)
    return inserted("cmp", word_at(kOfFloats, immediate));
  if (name.starts_with("vcmp")) return inserted("vcmp", word_at(kOfFloats, immediate));
  if (name.starts_with("vpcmp") && !contains(name, "str"))
    return inserted("vpcmp", word_at("eq lt le - neq nlt nle", immediate));
  const std::string number = std::to_string(immediate);
  const std::string_view halves = renamed(number, "0=lqlq 1=hqlq 16=lqhq 17=hqhq");
  if (consume_suffix(name, "clmulqdq") && halves != number)
    return fmt::format("{}clmul{}dq", name, halves);
  return {};
}

/// The letter for a memory operand whose size nothing else shows.
std::string_view size_suffix(std::string_view name, const ZydisDecodedInstruction& instruction,
                             Operands operands) {
  const ZydisDecodedOperand* memory = memory_among(operands);
  if (name == "crc32") return memory != nullptr ? size_letter(memory->size) : "";
  if (memory == nullptr) return "";
  if (contains(name, "cvtsi2s") || contains(name, "cvtusi2s")) {
    const bool is_ambiguous = instruction.machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
    return is_ambiguous ? size_letter(memory->size) : "";
  }
  constexpr unsigned kXmmBits = 128;
  const bool is_broadcast = instruction.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID;
  const unsigned vector = instruction.avx.vector_length;
  if (name.starts_with("vfpclassp") && !is_broadcast)
    return word_at("x y z", vector / (2 * kXmmBits));
  if (is_among(name, "vcvtpd2ps vcvtpd2dq vcvttpd2dq vcvtpd2udq vcvttpd2udq vcvtqq2ps vcvtuqq2ps"))
    return is_broadcast ? "" : word_at("x y", vector / (2 * kXmmBits));
  const bool has_register =
      std::ranges::count(operands, ZYDIS_OPERAND_TYPE_REGISTER, &ZydisDecodedOperand::type) != 0;
  // A shift's count says nothing of the size.
  const bool is_unsized =
      is_among(name, "shl shr sar rol ror rcl rcr nop") ||
      (!has_register && is_among(name,
                                 "mov add adc sub sbb and or xor cmp test inc dec neg not mul imul "
                                 "div idiv bt bts btr btc"));
  return is_unsized ? size_letter(memory->size) : "";
}

/// The name that objdump gives an instruction. `operands` are those that Intel's manual shows, in
/// its order, which Zydis follows in names too.
AttMnemonic att_mnemonic(const ZydisDecodedInstruction& instruction, Operands operands) {
  std::string_view name = ZydisMnemonicGetString(instruction.mnemonic);
  const ZydisInstructionCategory category = instruction.meta.category;
  if (category == ZYDIS_CATEGORY_X87_ALU || name == "fisttp")
    return {x87_name(name, instruction, operands)};
  if (category == ZYDIS_CATEGORY_STRINGOP) {
    name.remove_suffix(1);
    const bool is_unsized = name == "movs" || name == "cmps";
    return {fmt::format("{}{}", name, is_unsized ? size_letter(instruction.operand_width) : "")};
  }
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    if (!name.starts_with(stem)) continue;
    return {fmt::format("{}{}", stem,
                        renamed(name.substr(stem.size()), "z=e nz=ne nb=ae nbe=a nl=ge nle=g"))};
  }
  if (is_among(name, "movzx movsx movsxd")) {
    return {fmt::format("{}{}{}", name.substr(0, name.find('x')), size_letter(operands[1].size),
                        size_letter(operands[0].size))};
  }
  constexpr uint8_t kWideBits = 64;
  if (name == "mov" &&
      (instruction.raw.imm[0].size == kWideBits || instruction.raw.disp.size == kWideBits))
    return {"movabs"};
  if (!operands.empty() && operands.back().type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    if (std::string named = with_predicate(name, operands.back().imm.value.u); !named.empty())
      return {std::move(named), true};
  }
  return {
      fmt::format("{}{}",
                  renamed(name,
                          "cbw=cbtw cwde=cwtl cdqe=cltq cwd=cwtd cdq=cltd cqo=cqto pushfq=pushf "
                          "popfq=popf pushfd=pushf popfd=popf"),
                  size_suffix(name, instruction, operands))};
}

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

Assembly disassemble_in(ZydisMachineMode mode, std::string_view code, ElfAddress address) {
  ZydisDisassembledInstruction decoded;
  if (ZYAN_FAILED(ZydisDisassembleATT(mode, address.value(), code.data(), code.size(), &decoded)))
    return {};
  return AttPrinter(decoded).print();
}

}  // namespace

Assembly disassemble_x86_64(std::string_view code, ElfAddress address) {
  return disassemble_in(ZYDIS_MACHINE_MODE_LONG_64, code, address);
}

Assembly disassemble_i386(std::string_view code, ElfAddress address) {
  return disassemble_in(ZYDIS_MACHINE_MODE_LEGACY_32, code, address);
}

}  // namespace inlinegrind
