#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "binary/elf/instructions.h"

namespace inlinegrind {

/// Where a jump that depends on a register gets its target.
enum class JumpSource : uint8_t {
  /// A table of places in the function itself.
  kSwitch,
  /// A table that may hold labels or functions.
  kTable,
  kPointer,
};

/// A linker's relay for a branch that cannot reach its target.
struct Veneer {
  ElfRange range;
  ElfAddress target;
};

/// The sequences of instructions by which one machine's compilers and linkers do certain things.
struct Idioms {
  /// Of the jump that ends `code`, which runs from the start of `function`.
  JumpSource (*jump_source)(const ElfFile& file, std::span<const Instruction> code,
                            ElfRange function);
  /// The addresses that `code` puts into registers.
  std::vector<ElfAddress> (*addresses_taken)(const ElfFile& file,
                                             std::span<const Instruction> code);
  std::optional<Veneer> (*veneer_at)(const ElfFile& file, ElfAddress address);
  /// Whether the frame pointer has yet to be set, in a prologue that has saved the old one.
  bool (*precedes_frame_setup)(const ElfFile& file, ElfAddress address);
};

extern const Idioms kX86Idioms;
extern const Idioms kAarch64Idioms;

/// So many instructions before a jump are searched for the one that made its target.
constexpr size_t kJumpLookBack = 12;

/// The 8 bytes that the file has at `address`, as an address. Unknown if it has none there.
ElfAddress stored_address(const ElfFile& file, ElfAddress address);

}  // namespace inlinegrind
