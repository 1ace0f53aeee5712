// Symbols from all of a binary's tables are sorted by address. Those at one address are aliases:
// they share one range, and are ranked by how likely a programmer is to know the name, with the
// name itself as the last key so that the choice does not depend on the order of the tables. A
// symbol without a size is a label: inside a sized function it is dropped, and elsewhere it ends at
// the next symbol. An address that no range holds gets no name, rather than that of the symbol
// before it.

#include "binary/symbols/symbol_table.h"

#include <algorithm>
#include <tuple>

#include "base/text/text.h"
#include "binary/arch/arch.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

bool names_code(const ElfSymbol& symbol) {
  const unsigned type = ELF64_ST_TYPE(symbol.info);
  const unsigned visibility = ELF64_ST_VISIBILITY(symbol.other);
  if (symbol.name.empty()) return false;
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  // Labels count, but not hidden ones (annobin's), assembler-local ones or Arm's mapping symbols.
  return type == STT_NOTYPE && visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
         !symbol.name.starts_with('.') && !symbol.name.starts_with('$');
}

/// GNU ld lists the symbols that it made local last, after a file symbol without a name.
size_t first_made_local(const ElfSymbols& entries) {
  size_t first = entries.size();
  for (size_t index = 0; index < entries.size(); ++index) {
    const ElfSymbol entry = entries[index];
    if (ELF64_ST_BIND(entry.info) != STB_LOCAL) break;
    if (ELF64_ST_TYPE(entry.info) == STT_FILE) first = entry.name.empty() ? index : entries.size();
  }
  return first;
}

/// A library that defines "__mmap" and makes "mmap" its alias.
bool has_reserved_twin(const Symbol& symbol, std::span<const Symbol> aliases) {
  return std::ranges::any_of(aliases, [&](const Symbol& other) {
    return other.name.starts_with("__") && other.name.substr(2) == symbol.name;
  });
}

auto alias_rank(const Symbol& symbol) {
  const size_t underscores = is_mangled(symbol.name) ? 0 : symbol.name.find_first_not_of('_');
  return std::tuple(!symbol.is_sized, underscores, symbol.is_compatibility, symbol.is_local,
                    symbol.name.size(), symbol.name);
}

}  // namespace

bool is_better_known(const Symbol& one, const Symbol& other) {
  return alias_rank(one) < alias_rank(other);
}

std::string_view Symbol::plain_name() const {
  return is_verbatim ? name : without_clone_suffix(name);
}

std::string Symbol::demangled_name() const {
  return is_verbatim ? std::string(name) : demangle(name);
}

void SymbolTable::add_file(const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    if (section.type == SHT_SYMTAB || section.type == SHT_DYNSYM) add_section(file, section);
  }
  for (const PltStub& stub : find_plt_stubs(file)) {
    if (stub.name.empty()) {
      indirect_stubs_.emplace_back(stub.range, stub.resolver);
    } else {
      add({stub.range, made_names_.emplace_back(std::string(stub.name) + "@plt")});
    }
  }
}

void SymbolTable::add_section(const ElfFile& file, const ElfSection& table) {
  constexpr uint16_t kHiddenVersion = 0x8000;
  const ElfSymbols entries(file, table);
  ByteCursor versions =
      file.cursor(table.type == SHT_DYNSYM ? file.section_bytes(".gnu.version") : "");
  const size_t first = symbols_.size();
  const size_t statics_end = first_made_local(entries);
  ElfRange go_code;
  for (size_t index = 0; index < entries.size(); ++index) {
    const ElfSymbol entry = entries[index];
    if (entry.name == "runtime.text") go_code.begin = ElfAddress(entry.value);
    if (entry.name == "runtime.etext") go_code.end = ElfAddress(entry.value);
    const bool old_version =
        versions.size() >= sizeof(uint16_t) && (versions.u16() & kHiddenVersion) != 0;
    if (entry.section >= file.sections().size() || !names_code(entry)) continue;
    const ElfSection& section = file.sections()[entry.section];
    if (!section.is_code() || (file.is_relocatable() && section.name != ".text")) continue;
    const ElfAddress begin(entry.value & ~file.machine().symbol_mode_bits);
    if (!section.range.contains(begin)) continue;
    // Where most symbols were stripped, the next one says nothing of where this one ends.
    if (entry.size == 0 && table.type == SHT_DYNSYM) continue;

    const size_t version = entry.name.find('@');
    const std::string_view name = entry.name.substr(0, version);
    if (name.ends_with("$plt") || name.ends_with("$pltgot")) continue;  // mold's names for stubs
    // Link-time optimization makes static functions global, under a name with a suffix.
    const bool is_static =
        ELF64_ST_BIND(entry.info) == STB_LOCAL &&
        (contains(name, ".lto_priv.") ||
         (index < statics_end && ELF64_ST_VISIBILITY(entry.other) == STV_DEFAULT));
    add({.range = {begin, entry.size != 0 ? begin + entry.size : section.range.end},
         .name = name,
         .is_local = ELF64_ST_BIND(entry.info) == STB_LOCAL,
         .is_weak = ELF64_ST_BIND(entry.info) == STB_WEAK,
         .is_compatibility =
             old_version || (version != std::string_view::npos && !contains(entry.name, "@@")),
         .is_sized = entry.size != 0,
         .is_static = is_static});
  }
  if (!go_code.begin.known()) return;
  for (Symbol& symbol : std::span(symbols_).subspan(first))
    symbol.is_verbatim = go_code.contains(symbol.range.begin);
}

void SymbolTable::finish() {
  const auto before = [](const Symbol& left, const Symbol& right) {
    if (left.range.begin != right.range.begin) return left.range.begin < right.range.begin;
    return is_better_known(left, right);
  };
  const auto by_address = [](const Symbol& left, const Symbol& right) {
    return left.range.begin < right.range.begin;
  };
  if (!std::is_sorted(symbols_.begin(), symbols_.end(), by_address))
    std::stable_sort(symbols_.begin(), symbols_.end(), by_address);
  for (auto first = symbols_.begin(); first != symbols_.end();) {
    const auto last = std::find_if(
        first, symbols_.end(), [&](const Symbol& symbol) { return by_address(*first, symbol); });
    if (last - first > 1) std::stable_sort(first, last, before);
    first = last;
  }

  size_t kept = 0;
  ElfAddress covered_to(0);
  for (Symbol symbol : symbols_) {
    if (kept > 0 && symbols_[kept - 1].range.begin == symbol.range.begin) {
      if (symbol.name == symbols_[kept - 1].name) continue;
      symbol.range = symbols_[kept - 1].range;
    } else if (!symbol.is_sized && symbol.range.begin < covered_to) {
      continue;  // a label inside a function
    }
    if (symbol.is_sized) covered_to = std::max(covered_to, symbol.range.end);
    symbols_[kept++] = symbol;
  }
  symbols_.resize(kept);

  ElfAddress next_begin;
  for (size_t index = symbols_.size(); index-- > 0;) {
    Symbol& symbol = symbols_[index];
    if (index + 1 < symbols_.size() && symbols_[index + 1].range.begin != symbol.range.begin) {
      next_begin = symbols_[index + 1].range.begin;
    }
    if (!symbol.is_sized) symbol.range.end = std::min(symbol.range.end, next_begin);
  }

  std::vector<Symbol> stubs;
  for (const auto& [range, resolver] : std::exchange(indirect_stubs_, {})) {
    const std::span<const Symbol> target = at(resolver);
    if (target.empty() || target.front().range.begin != resolver) continue;
    stubs.push_back({range, made_names_.emplace_back(std::string(target.front().name) + "@plt")});
  }
  std::sort(stubs.begin(), stubs.end(), before);
  const auto middle = symbols_.insert(symbols_.end(), stubs.begin(), stubs.end());
  std::inplace_merge(symbols_.begin(), middle, symbols_.end(), before);
}

std::span<const Symbol> SymbolTable::at(ElfAddress address) const {
  constexpr int kNestingChecked = 4;
  auto end = std::partition_point(symbols_.begin(), symbols_.end(), [&](const Symbol& symbol) {
    return symbol.range.begin <= address;
  });
  for (int tries = 0; tries < kNestingChecked && end != symbols_.begin(); ++tries) {
    auto begin = end - 1;
    while (begin != symbols_.begin() && (begin - 1)->range.begin == begin->range.begin) --begin;
    if (begin->range.contains(address)) return {begin, end};
    end = begin;
  }
  return {};
}

std::vector<std::string> icf_functions(std::span<const Symbol> aliases, bool linker_has_icf) {
  std::vector<std::string> names;
  if (aliases.size() < 2) return names;
  for (const Symbol& alias : aliases) {
    // Deliberate C aliases are weak, versioned or come with underscores. The compiler merges only
    // static functions, so other names count only if the linker is capable of ICF.
    const bool mangled = is_mangled(alias.name);
    if (!alias.is_sized ||
        (!mangled && (alias.is_weak || alias.is_compatibility || alias.name.starts_with('_') ||
                      !(linker_has_icf || alias.is_static) || has_reserved_twin(alias, aliases)))) {
      continue;
    }
    std::string name = alias.demangled_name();
    if (std::find(names.begin(), names.end(), name) == names.end())
      names.push_back(std::move(name));
  }
  if (names.size() < 2) names.clear();
  return names;
}

}  // namespace inlinegrind
