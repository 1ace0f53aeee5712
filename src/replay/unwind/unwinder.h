// Unwinds the stack copies of `perf record --call-graph dwarf`.
#pragma once

#include <cstdint>
#include <forward_list>
#include <optional>
#include <vector>

#include "binary/arch/arch.h"
#include "binary/binary_store.h"
#include "model/entities.h"
#include "replay/process/locator.h"
#include "replay/unwind/plain_steps.h"
#include "replay/unwind/stack_walker.h"

namespace inlinegrind {

struct Unwound {
  StackEnd end = StackEnd::kComplete;
  /// Some step followed the frame pointer for want of a rule, and may have skipped a caller.
  bool guessed = false;
  /// Several stages of a frame fitted the stack, and only the callers that they share were kept.
  bool ambiguous = false;
  /// The walk met a word that should have been a return address and is none.
  bool refuted = false;
};

/// Walks the copied stacks of any machine that has an Unwinding. libdw is asked once for each
/// distinct address.
class Unwinder {
 public:
  Unwinder(Profile& profile, BinaryStore& binaries, Locator& locator)
      : profile_(profile), binaries_(binaries), locator_(locator) {}

  /// Appends the user frames, leaf first, and for each its stack pointer or 0. `registers` must
  /// hold the program counter and the stack pointer.
  Unwound unwind(const AddressSpace& space, const Arch& machine, const Registers& registers,
                 std::string_view stack, std::vector<LocationId>& frames,
                 std::vector<uint64_t>& stack_pointers);

  /// The same for a stack that was walked already.
  Unwound adopt(const AddressSpace& space, const WalkedStack& walked,
                std::vector<LocationId>& frames, std::vector<uint64_t>& stack_pointers);

  /// Whether the link register still holds the return address at `leaf`.
  bool returns_by_register(LocationId leaf);

 private:
  struct CachedRule {
    bool looked_up = false;
    bool mapped = false;
    const UnwindRule* rule = nullptr;
  };

  /// A walk that tries one of UnwindRule::stages, and so checks every return address.
  struct Trial {
    /// The rule for the first frame. Null if the walk is no trial.
    const UnwindRule* stage;
    /// Past a signal frame, one trial may lead to more.
    int depth;
  };

  Unwound walk_any(const AddressSpace& space, const Unwinding& unwinding, Registers registers,
                   StackCopy stack, std::vector<LocationId>& frames,
                   std::vector<uint64_t>& stack_pointers, Trial trial);
  /// Appends the callers of a frame whose rule has stages.
  Unwound walk_stages(const AddressSpace& space, const Unwinding& unwinding,
                      const Registers& registers, StackCopy stack, std::vector<LocationId>& frames,
                      std::vector<uint64_t>& stack_pointers, const UnwindRule& rule, int depth);

  CachedRule rule_for(LocationId location) {
    CachedRule& cached = by_location_.grown_to(location);
    if (!cached.looked_up) cached = look_up(location);
    return cached;
  }
  CachedRule look_up(LocationId id);
  /// Whether a function could return there. Code that we have no file for is assumed to allow it.
  bool is_return_target(LocationId id);

  Profile& profile_;
  BinaryStore& binaries_;
  Locator& locator_;
  /// Large, so made for the first stack.
  std::optional<PlainSteps> plain_steps_;
  IdVector<LocationId, CachedRule> by_location_;
  absl::flat_hash_map<LocationId, bool> return_targets_;
  absl::flat_hash_map<std::pair<int64_t, uint8_t>, std::forward_list<UnwindRule>> rules_;
};

}  // namespace inlinegrind
