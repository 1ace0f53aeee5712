// The part of unwinding that any thread can do, ahead of a sample's turn.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/binary_store.h"
#include "replay/unwind/plain_steps.h"

namespace inlinegrind {

struct WalkedFrame {
  RuntimeAddress address;
  uint64_t stack_pointer = 0;
};

/// What a StackWalker found, and what from.
struct WalkedStack {
  /// Leaf first. All but the leaf have return addresses.
  std::span<const WalkedFrame> frames;
  StackEnd end = StackEnd::kComplete;
  uint64_t space_version = 0;
  size_t copy_size = 0;

  /// Whether the Unwinder would find the same. Records that came between the walk and the sample's
  /// turn may have changed the mappings, or have lengthened the copy.
  bool holds_for(const AddressSpace& space, std::string_view copy) const {
    return space.version() == space_version && copy.size() == copy_size;
  }
};

/// Walks the stacks that are plain and lie in binaries that are open already, and leaves all others
/// to the Unwinder. It adds nothing to the profile, and has its own caches and unwind tables, so
/// several can work at once.
class StackWalker {
 public:
  explicit StackWalker(const BinaryStore& binaries) : binaries_(binaries) {}

  /// Appends the frames, unless the result is empty.
  std::optional<StackEnd> walk(const AddressSpace& space, const Arch& machine,
                               const Registers& registers, std::string_view stack,
                               std::vector<WalkedFrame>& frames);

 private:
  struct Rules {
    UnwindTable table;
    absl::flat_hash_map<ElfAddress, PlainRule> known;
  };

  PlainRule rule_at(Binary& binary, ElfAddress address, const RegisterNames& names);

  const BinaryStore& binaries_;
  PlainSteps steps_;
  absl::node_hash_map<const Binary*, Rules> rules_;
};

}  // namespace inlinegrind
