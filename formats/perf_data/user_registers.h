#pragma once

#include <cstdint>

#include "base/byte_cursor.h"
#include "binary/elf/elf_file.h"
#include "replay/thread_state.h"

namespace inlinegrind {

/// `mask` says which of perf's registers `values` holds. They are returned under DWARF's numbers.
Registers to_registers(Machine machine, uint64_t mask, ByteCursor values);

/// A killed perf leaves no name of the machine, but each has its own set of registers.
Machine machine_with_registers(uint64_t mask);

}  // namespace inlinegrind
