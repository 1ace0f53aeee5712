#include "binary/calls/idioms.h"

#include <elf.h>

namespace inlinegrind {

ElfAddress stored_address(const ElfFile& file, ElfAddress address) {
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_ALLOC) == 0 || !section.range.contains(address)) continue;
    const uint64_t into = address - section.range.begin;
    if (into < section.bytes.size() && section.bytes.size() - into >= sizeof(uint64_t))
      return ElfAddress(file.cursor(section.bytes.substr(into)).u64());
  }
  return {};
}

}  // namespace inlinegrind
