// Turns libdw's general description of a frame into a rule that is quick to apply. Nearly every
// frame is "register plus offset", with registers saved at offsets from there; only the rest keeps
// its expressions. .eh_frame is asked first, then .debug_frame. Code that has neither but whose
// frames are known, such as PLT stubs and signal trampolines, gets its rule from here.
#include "binary/dwarf/unwind_table.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "base/text/text.h"
#include "binary/arch/arch.h"
#include "binary/dwarf/debug_sections.h"
#include "binary/dwarf/die.h"

namespace inlinegrind {
namespace {

using Operations = std::span<const Dwarf_Op>;

CfiExpression to_expression(Operations operations) {
  CfiExpression expression;
  for (const Dwarf_Op& operation : operations) {
    expression.push_back({operation.atom, operation.number, operation.number2});
  }
  return expression;
}

void add_register_rule(UnwindRule& rule, uint8_t number, Operations operations) {
  const bool from_cfa = operations.front().atom == DW_OP_call_frame_cfa;
  if (from_cfa) operations = operations.subspan(1);
  if (from_cfa && operations.empty()) {
    rule.add_slot(number, 0);
  } else if (from_cfa && operations.size() == 1 && operations[0].atom == DW_OP_plus_uconst) {
    rule.add_slot(number, static_cast<int32_t>(operations[0].number));
  } else if (operations[0].atom == DW_OP_regx) {
    rule.computed.push_back({number, {{DW_OP_bregx, operations[0].number, 0}}, true});
  } else {
    const bool gives_value = operations.back().atom == DW_OP_stack_value;
    rule.computed.push_back(
        {number, to_expression(operations.first(operations.size() - (gives_value ? 1 : 0))),
         gives_value});
  }
}

std::optional<UnwindRule> to_rule(Dwarf_Frame* frame, const RegisterNames& names) {
  UnwindRule rule;
  const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame);
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (return_column != names.return_address || dwarf_frame_cfa(frame, &operations, &count) != 0 ||
      count == 0) {
    return std::nullopt;
  }
  if (count == 1 && operations->atom == DW_OP_bregx && operations->number < kRegisterCount) {
    rule.cfa_register = static_cast<uint8_t>(operations->number);
    rule.cfa_offset = static_cast<int64_t>(operations->number2);
  } else {
    rule.cfa_expression = to_expression({operations, count});
  }
  for (uint8_t number = 0; number < kRegisterCount; ++number) {
    const bool is_return = number == names.return_address;
    if (!is_return && (names.preserved >> number & 1) == 0 && !rule.signal_frame) continue;
    std::array<Dwarf_Op, 3> storage{};
    if (dwarf_frame_register(frame, number, storage.data(), &operations, &count) != 0)
      return std::nullopt;
    if (count > 0) {
      add_register_rule(rule, number, {operations, count});
    } else if (is_return) {
      // No operations: a null pointer means unchanged, any other undefined. libdw also calls an
      // untouched rbx undefined, so for other registers the difference is ignored.
      (operations == nullptr ? rule.return_in_register : rule.outermost) = true;
    }
  }
  return rule;
}

bool has_code_from_llvm(const ElfFile& file) {
  const std::string_view tools = file.section_bytes(".comment");
  return contains(tools, "clang") || contains(tools, "rustc");
}

/// An epilogue frees the function's own variables, then restores the registers, and then returns by
/// the link register.
void add_epilogue_stages(UnwindRule& rule, const Arch& machine) {
  if (rule.outermost || rule.signal_frame || !rule.cfa_expression.empty()) return;
  const uint8_t stack_pointer = machine.unwinding->registers.stack_pointer;
  std::vector<UnwindRule> stages = {rule};
  const auto add = [&](const UnwindRule& stage) {
    if (std::ranges::count(stages, stage) == 0) stages.push_back(stage);
  };
  UnwindRule saved = rule;
  saved.cfa_register = stack_pointer;
  saved.cfa_offset = 0;
  for (const UnwindRule::Slot& slot : std::span(rule.slots).first(rule.slot_count))
    saved.cfa_offset = std::max(saved.cfa_offset, -int64_t{slot.from_cfa});
  add(saved);
  add({.cfa_register = stack_pointer, .return_in_register = true});
  if (stages.size() > 1) rule.stages = std::move(stages);
}

// libdw reads call-frame information only from an ELF file, so code that is unwound through gets a
// small one in memory. Its .eh_frame finds the code by a relative address, which holds if the table
// follows the code at the next multiple of 8 bytes, as in the files that perf inject makes.

/// Offsets in the image are its addresses too.
constexpr uint64_t kCodeStart = sizeof(Elf64_Ehdr);

/// Tells the machine by the CIE's return-address register, since some CPythons name none in the
/// jitdump's header.
uint16_t machine_of(ByteCursor common_entry) {
  try {
    common_entry.skip(9);     // length, id, version
    common_entry.c_string();  // augmentation
    common_entry.uleb();      // code alignment
    common_entry.sleb();      // data alignment
    const uint8_t column = common_entry.u8();
    const auto has_column = [&](const Arch& arch) {
      return arch.unwinding && arch.unwinding->registers.return_address == column;
    };
    return find_arch(has_column).elf_machine;
  } catch (const Error&) {
    return EM_NONE;
  }
}

std::string elf_image_of(const JitCode& code) {
  using namespace std::string_view_literals;
  constexpr auto kNames = "\0.text\0.eh_frame\0.shstrtab\0"sv;
  constexpr uint64_t kAlignment = 8;
  std::string image(kCodeStart, '\0');
  const auto add_section = [&](std::string_view name, uint32_t type, uint64_t flags,
                               std::string_view bytes) {
    const Elf64_Shdr section{.sh_name = static_cast<uint32_t>(kNames.find(name)),
                             .sh_type = type,
                             .sh_flags = flags,
                             .sh_addr = image.size(),
                             .sh_offset = image.size(),
                             .sh_size = bytes.size()};
    image.append(bytes).append(-bytes.size() % kAlignment, '\0');
    return section;
  };
  const std::array sections = {
      Elf64_Shdr{}, add_section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code.bytes),
      add_section(".eh_frame", SHT_PROGBITS, SHF_ALLOC, code.eh_frame),
      add_section(".shstrtab", SHT_STRTAB, 0, kNames)};
  constexpr uint8_t kOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, kOrder, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = machine_of(ByteCursor(code.eh_frame)),
      .e_version = EV_CURRENT,
      .e_shoff = image.size(),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(sections.size()),
      .e_shstrndx = static_cast<uint16_t>(sections.size() - 1)};
  image.append(bytes_of(sections));
  bytes_of(header).copy(image.data(), kCodeStart);
  return image;
}

}  // namespace

/// One .eh_frame or .debug_frame, opened when first needed, through handles of its own.
class UnwindTable::Source {
 public:
  Source(const ElfFile& file, bool debug_frame) : original_(file), debug_frame_(debug_frame) {}

  Dwarf_CFI* cfi() {
    if (std::exchange(opened_, true)) return cfi_;
    if (!debug_frame_) {
      file_ = original_.reopen();
      if (file_) eh_frame_.reset(dwarf_getcfi_elf(file_->handle()));
      return cfi_ = eh_frame_.get();
    }
    try {
      sections_.emplace(original_, DebugSections::Purpose::kUnwinding);
      dwarf_.reset(dwarf_begin_elf(sections_->prepared().handle(), DWARF_C_READ, nullptr));
    } catch (const Error&) {
      return nullptr;  // The stacks that need it are counted as cut off.
    }
    return cfi_ = dwarf_getcfi(dwarf_.get());
  }

 private:
  const ElfFile& original_;
  bool debug_frame_;
  bool opened_ = false;
  std::unique_ptr<ElfFile> file_;
  CHandle<Dwarf_CFI, dwarf_cfi_end> eh_frame_;
  std::optional<DebugSections> sections_;
  DwarfHandle dwarf_;
  Dwarf_CFI* cfi_ = nullptr;
};

UnwindTable::UnwindTable(const ElfFile& file, const ElfFile* debug) : file_(file) {
  if (!file.machine().unwinding) return;
  if (file.has_code()) sources_.push_back(std::make_unique<Source>(file, false));
  for (const ElfFile* holder : {&file, debug}) {
    if (holder != nullptr && file.machine().unwinding->llvm_omits_epilogues)
      may_omit_epilogues_ = may_omit_epilogues_ || has_code_from_llvm(*holder);
    if (holder != nullptr && (holder->section(".debug_frame") != nullptr ||
                              holder->section(".zdebug_frame") != nullptr)) {
      sources_.push_back(std::make_unique<Source>(*holder, true));
    }
  }
}

UnwindTable::UnwindTable(UnwindTable&&) noexcept = default;
UnwindTable::~UnwindTable() = default;

std::optional<UnwindRule> UnwindTable::rule_at(ElfAddress address) {
  const std::optional<Unwinding>& unwinding = file_.machine().unwinding;
  if (unwinding && unwinding->signal_rule_overrides_cfi) {
    if (auto rule = unwinding->signal_rule(file_, address)) return rule;
  }
  for (const auto& source : sources_) {
    Dwarf_Frame* found = nullptr;
    if (source->cfi() == nullptr ||
        dwarf_cfi_addrframe(source->cfi(), address.value(), &found) != 0)
      continue;
    const CHandle<Dwarf_Frame, std::free> frame(found);
    // .debug_frame keeps the entries of discarded functions, at address 0.
    Dwarf_Addr start = 0;
    dwarf_frame_info(found, &start, nullptr, nullptr);
    if (!file_.is_code(ElfAddress(start + 1))) continue;
    std::optional<UnwindRule> rule = to_rule(found, unwinding->registers);
    if (rule && may_omit_epilogues_) add_epilogue_stages(*rule, file_.machine());
    return rule;
  }
  return rule_without_cfi(address);
}

std::optional<UnwindRule> UnwindTable::rule_without_cfi(ElfAddress address) const {
  const Arch& arch = file_.machine();
  if (auto rule = arch.unwinding ? arch.unwinding->signal_rule(file_, address) : std::nullopt)
    return rule;
  UnwindRule rule;
  constexpr uint64_t kEntryCodeBytes = 96;  // The loader's _start and _dl_start_user
  if (file_.is_code(file_.entry_point()) && address - file_.entry_point() < kEntryCodeBytes &&
      file_.section(".interp") == nullptr && file_.section(".dynamic") != nullptr) {
    rule.outermost = true;
    return rule;
  }
  // lld and mold describe no PLT. Its stubs leave the stack as the call did.
  if (!arch.unwinding || !is_in_plt(file_, address)) return std::nullopt;
  rule.cfa_register = arch.unwinding->registers.stack_pointer;
  rule.return_in_register = arch.unwinding->has_link_register;
  if (!rule.return_in_register) {
    rule.cfa_offset = arch.word_size;
    rule.add_slot(arch.unwinding->registers.return_address, -arch.word_size);
  }
  return rule;
}

std::optional<ElfRange> unwound_range_at(const ElfFile& file, ElfAddress address) {
  // Version 1 with 4-byte fields, which is what every linker writes: where .eh_frame is, a count,
  // and sorted pairs of a function and its entry, both relative to this section.
  constexpr std::string_view kEncodings = "\x01\x1b\x03\x3b";
  constexpr size_t kHeaderSize = 12;
  constexpr size_t kPairSize = 8;
  const ElfSection* index = file.section(".eh_frame_hdr");
  const ElfSection* entries = file.section(".eh_frame");
  if (index == nullptr || entries == nullptr || index->bytes.size() < kHeaderSize ||
      !index->bytes.starts_with(kEncodings)) {
    return std::nullopt;
  }
  const auto distance = [&](std::string_view bytes, size_t at) {
    return static_cast<uint64_t>(file.cursor(bytes.substr(at)).i32());
  };
  const auto listed = [&](size_t pair, size_t member) {
    return index->range.begin + distance(index->bytes, kHeaderSize + pair * kPairSize + 4 * member);
  };
  size_t after = 0;
  size_t end = std::min<size_t>(distance(index->bytes, kHeaderSize - 4),
                                (index->bytes.size() - kHeaderSize) / kPairSize);
  while (after < end) {
    const size_t middle = after + (end - after) / 2;
    if (listed(middle, 0) <= address) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  if (after == 0) return std::nullopt;

  // An entry holds its length, its common entry, the function's relative address and its size.
  constexpr size_t kStartAt = 8;
  constexpr size_t kSizeAt = 12;
  const ElfAddress begin = listed(after - 1, 0);
  const ElfAddress entry = listed(after - 1, 1);
  const uint64_t at = entry - entries->range.begin;
  if (at > entries->bytes.size() || entries->bytes.size() - at < kSizeAt + 4 ||
      entry + kStartAt + distance(entries->bytes, at + kStartAt) != begin) {
    return std::nullopt;
  }
  const ElfRange range{begin, begin + distance(entries->bytes, at + kSizeAt)};
  return range.contains(address) ? std::optional(range) : std::nullopt;
}

std::optional<UnwindRule> JitUnwindTables::rule_at(const JitCode& code, uint64_t offset) {
  if (code.eh_frame.empty() || code.bytes.size() != code.size) return std::nullopt;
  const auto [entry, is_new] = tables_.try_emplace({code.size, code.eh_frame});
  Table& table = entry->second;
  if (is_new) {
    table.file = ElfFile::from_bytes(std::string(code.name), elf_image_of(code));
    if (table.file) table.rules.emplace(*table.file, nullptr);
  }
  return table.rules ? table.rules->rule_at(ElfAddress(kCodeStart + offset)) : std::nullopt;
}

}  // namespace inlinegrind
