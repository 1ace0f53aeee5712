#include "binary/calls/linkage.h"

#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

Destination destination_of(const Linking& linking, const SlotRelocation& filled) {
  using enum Destination::Kind;
  if (!filled.symbol.empty()) return {.kind = kImport, .name = filled.symbol};
  if (filled.type == linking.indirect_relative) return {kResolver, filled.addend};
  if (filled.type == linking.relative) return {kCode, filled.addend};
  return {};
}

/// The indexes of the dynamic symbols that may have this name: by .gnu.hash, or else all of them.
std::pair<size_t, size_t> candidates_for(const ElfFile& file, std::string_view name, size_t all) {
  constexpr uint64_t kHeaderWords = 4;
  const std::string_view table = file.section_bytes(".gnu.hash");
  const uint64_t words = table.size() / 4;
  const auto word = [&](uint64_t index) { return file.cursor(table.substr(4 * index)).u32(); };
  if (words < kHeaderWords || word(0) == 0) return {0, all};
  const uint64_t buckets = kHeaderWords + file.word_size() / 4 * word(2);
  const uint64_t chains = buckets + word(0);
  if (chains > words) return {0, all};
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  const size_t first = word(buckets + hash % word(0));
  if (first == 0 || first < word(1)) return {0, 0};
  size_t end = first;
  // The lowest bit marks the last of a chain.
  for (uint64_t at = chains + first - word(1); at < words; ++at) {
    ++end;
    if ((word(at) & 1) != 0) break;
  }
  return {first, std::min(end, all)};
}

}  // namespace

std::optional<Linkage::Stub> Linkage::stub_at(ElfAddress address) {
  if (!is_in_plt(address)) return std::nullopt;
  if (!stubs_) {
    stubs_.emplace();
    for (const auto& [slot, range] : find_plt_slots(file_)) stubs_->push_back({range, slot});
    std::ranges::sort(*stubs_, {}, [](const Stub& stub) { return stub.range.begin; });
  }
  const auto next = std::ranges::partition_point(
      *stubs_, [&](const Stub& stub) { return stub.range.end <= address; });
  if (next == stubs_->end()) return std::nullopt;
  if (next->range.contains(address)) return *next;
  // With branch target identification, a landing pad comes before the stub proper.
  const std::string_view pad = file_.machine().linking->landing_pad;
  if (next->range.begin == address + pad.size() && file_.code_at(address).starts_with(pad))
    return Stub{{address, next->range.end}, next->slot};
  return std::nullopt;
}

Destination Linkage::through_slot(ElfAddress slot) {
  if (!slots_) read_slots();
  if (const auto filled = slots_->find(slot); filled != slots_->end()) return filled->second;
  if (!is_in_got(slot)) return {};
  // The linker filled it, and the loader at most adds the load bias.
  const ElfAddress stored = file_.stored_address(slot);
  return file_.is_code(stored) ? Destination{Destination::Kind::kCode, stored} : Destination();
}

bool Linkage::is_in_got(ElfAddress slot) const {
  return std::ranges::any_of(got_, [&](ElfRange range) { return range.contains(slot); });
}

void Linkage::read_slots() {
  for (const ElfSection& section : file_.sections()) {
    if (section.name.starts_with(".got")) got_.push_back(section.range);
  }
  slots_.emplace();
  for_each_relocation(
      file_, [&](ElfAddress slot) { return is_in_got(slot); },
      [&](const SlotRelocation& filled) {
        slots_->emplace(filled.slot, destination_of(*file_.machine().linking, filled));
      });
}

std::vector<Destination> Linkage::exported(std::string_view name) const {
  std::vector<Destination> versions;
  const ElfSection* table = file_.section(".dynsym");
  if (table == nullptr) return versions;
  const ElfSymbols symbols(file_, *table);
  const auto [first, end] = candidates_for(file_, name, symbols.size());
  for (size_t index = first; index < end; ++index) {
    const ElfSymbol symbol = symbols[index];
    if (symbol.section == SHN_UNDEF || symbol.name != name) continue;
    const bool is_indirect = ELF64_ST_TYPE(symbol.info) == STT_GNU_IFUNC;
    versions.push_back({is_indirect ? Destination::Kind::kResolver : Destination::Kind::kCode,
                        ElfAddress(symbol.value)});
  }
  return versions;
}

}  // namespace inlinegrind
