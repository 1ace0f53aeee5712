#include "binary/calls/idioms.h"

namespace inlinegrind {

ElfAddress stored_address(const ElfFile& file, ElfAddress address) {
  ByteCursor data = file.cursor(file.data_at(address));
  return data.size() >= sizeof(uint64_t) ? ElfAddress(data.u64()) : ElfAddress();
}

}  // namespace inlinegrind
