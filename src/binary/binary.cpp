#include "binary/binary.h"

#include "base/io/byte_source.h"
#include "base/text/text.h"
#include "binary/elf/relocations.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {

Binary::Binary(Module module, std::unique_ptr<ElfFile> file, const FileSearch& search,
               WorkerPool& pool, Diagnostics& diagnostics)
    : module_(std::move(module)),
      file_(std::move(file)),
      search_(search),
      pool_(pool),
      diagnostics_(diagnostics) {}

ElfAddress Binary::address_of(FileOffset offset) {
  ElfAddress address;
  if (module_.kind == ModuleKind::kKernel) {
    address = ElfAddress(offset.value() - kernel_shift());
  } else if (module_.kind == ModuleKind::kKernelModule) {
    address = ElfAddress(offset.value() - module_.placement.start.value());
  } else if (file_->has_code()) {
    return file_->address_of(offset);
  } else if (file_->code_segments().size() == 1 &&
             has_mapped_size(file_->code_segments()[0], module_.placement.size)) {
    // A debug-only file has lost its offsets, but the mapping of its one code segment tells them.
    const uint64_t first_page = file_->code_segments()[0].range.begin.value() & ~(kPageSize - 1);
    address = ElfAddress(first_page + (offset - module_.placement.offset));
  }
  return file_->is_code(address) ? address : ElfAddress();
}

uint64_t Binary::kernel_shift() {
  return kernel_shift_.get([&]() -> uint64_t {
    const KernelImage& kernel = module_.kernel;
    const ElfFile& holder = holder_of(".symtab");
    const ElfSection* table = holder.section(".symtab");
    if (table == nullptr || !kernel.is_anchored()) return 0;
    const ElfSymbols entries(holder, *table);
    for (size_t index = 0; index < entries.size(); ++index) {
      if (entries[index].name == kernel.anchor_symbol)
        return kernel.anchor.value() - entries[index].value;
    }
    return 0;
  });
}

const ElfFile* Binary::debug_file() {
  const auto find = [&] {
    return file_->has_dwarf()
               ? nullptr
               : search_.safe_from_rewrites(search_.find_debug_file(*file_, module_));
  };
  return debug_file_.get(find).get();
}

const ElfFile& Binary::holder_of(std::string_view section) {
  return !file_->section_bytes(section).empty() || debug_file() == nullptr ? *file_ : *debug_file();
}

const SymbolTable& Binary::symbols() {
  return symbols_.get([&] {
    SymbolTable table;
    table.add_file(*file_);
    const ElfFile& full = holder_of(".symtab");
    const std::string_view mini = file_->section_bytes(".gnu_debugdata");
    if (&full != file_.get()) {
      table.add_file(full);
    } else if (!mini.empty()) {
      try {
        mini_debug_file_ = ElfFile::from_bytes(file_->path(), decompress(mini));
        if (mini_debug_file_) table.add_file(*mini_debug_file_);
      } catch (const Error& error) {
        diagnostics_.warn("{}: .gnu_debugdata: {}", file_->path(), error.what());
      }
    }
    if (full.section(".symtab") == nullptr) go_table().add_symbols(table);
    table.finish();
    return table;
  });
}

std::vector<const ElfFile*> Binary::symbol_files() {
  symbols();
  std::vector<const ElfFile*> files = {file_.get()};
  if (const ElfFile& full = holder_of(".symtab"); &full != file_.get()) files.push_back(&full);
  if (mini_debug_file_) files.push_back(mini_debug_file_.get());
  return files;
}

DwarfInfo* Binary::unloaded_dwarf() {
  const auto open = [&]() -> std::unique_ptr<DwarfInfo> {
    const ElfFile& holder = debug_file() != nullptr ? *debug_file() : *file_;
    if (!holder.has_dwarf() || (holder.is_relocatable() && !can_relocate(holder))) return nullptr;
    try {
      shared_debug_file_ = search_.find_shared_debug_file(holder);
    } catch (const Error& error) {
      diagnostics_.warn("{}: its debug information is unusable: {}", holder.path(), error.what());
      return nullptr;
    }
    return std::make_unique<DwarfInfo>(holder, shared_debug_file_.get(), pool_, diagnostics_);
  };
  return dwarf_.get(open).get();
}

DwarfInfo* Binary::dwarf() {
  DwarfInfo* info = unloaded_dwarf();
  if (info != nullptr) info->load();
  return info;
}

void Binary::load_ahead() {
  pool_.run_ahead([this] {
    unloaded_dwarf();
    pool_.run_ahead([this] { symbols(); });
    pool_.run_ahead([this] { dwarf(); }, 0);
  });
}

const PseudoProbes& Binary::probes() {
  return probes_.get([&] {
    const ElfFile& holder = holder_of(".pseudo_probe");
    if (holder.section(".pseudo_probe") == nullptr) return PseudoProbes();
    try {
      return PseudoProbes(holder.cursor(holder.section_bytes(".pseudo_probe")),
                          holder.cursor(holder.section_bytes(".pseudo_probe_desc")), symbols());
    } catch (const Error& error) {
      diagnostics_.warn("{}: its pseudo probes are unusable: {}", holder.path(), error.what());
      return PseudoProbes();
    }
  });
}

GoTable& Binary::go_table() {
  return go_table_.get([&] {
    try {
      return GoTable(*file_);
    } catch (const Error& error) {
      warn_of_go_table(error);
      return GoTable();
    }
  });
}

void Binary::resolve_from_go_table(Resolution& one) {
  try {
    go_table().resolve(one);
  } catch (const Error& error) {
    warn_of_go_table(error);
  }
}

void Binary::warn_of_go_table(const Error& error) {
  diagnostics_.warn("{}: its .gopclntab is unusable: {}", file_->path(), error.what());
}

UnwindTable& Binary::unwind_table() {
  return unwind_table_.get([&] { return open_unwind_table(); });
}

BuildFlags Binary::build_flags(ElfAddress address, std::string_view source_file) {
  const BuildNotes& notes = build_notes_.get([&] {
    BuildSections sections{
        .is_64_bit = file_->is_64_bit(),
        .strings = holder_of(".annobin.notes").section_bytes(".annobin.notes"),
        .command_lines = holder_of(".GCC.command.line").section_bytes(".GCC.command.line")};
    const ElfFile& holder = holder_of(".gnu.build.attributes");
    for (const ElfSection& section : holder.sections()) {
      if (section.name.starts_with(".gnu.build.attributes"))
        sections.attributes.push_back(holder.cursor(section.bytes));
    }
    try {
      return BuildNotes(sections);
    } catch (const Error& error) {
      diagnostics_.note("{}: its build notes are unusable: {}", holder.path(), error.what());
      sections.attributes.clear();
      return BuildNotes(sections);
    }
  });
  const std::span<const Symbol> aliases = symbols().at(address);
  const auto unit = dwarf() != nullptr ? dwarf()->unit_at(address) : std::nullopt;
  return notes.flags_of(address, aliases.empty() ? "" : aliases.front().plain_name(),
                        unit ? dwarf()->producer(*unit) : "", source_file);
}

bool Binary::linker_has_icf() const {
  const std::string_view tools = file_->section_bytes(".comment");
  return file_->section(".note.gnu.gold-version") != nullptr || contains(tools, "LLD") ||
         contains(tools, "mold");
}

}  // namespace inlinegrind
