// AT&T's names differ from Intel's in four ways: some are other words, conditions have other
// spellings, a comparison may name its predicate, and a letter gives the size of a memory operand
// wherever no register does.
#include "binary/elf/att_mnemonic.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace inlinegrind {
namespace {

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

}  // namespace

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

}  // namespace inlinegrind
