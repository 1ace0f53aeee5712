#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct PltStub {
  ElfRange range;
  /// The function that the stub jumps to, or empty for an indirect function.
  std::string_view name;
  ElfAddress resolver;
};

inline bool is_plt_section(const ElfSection& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

using StubsBySlot = absl::flat_hash_map<ElfAddress, ElfRange>;
/// The x86-64 or aarch64 stubs, by the slot of the GOT that each jumps through.
StubsBySlot find_plt_slots(const ElfFile& file);

/// Names x86-64 and aarch64 stubs by the slot that each jumps through, since linkers disagree on
/// their order.
std::vector<PltStub> find_plt_stubs(const ElfFile& file);

}  // namespace inlinegrind
