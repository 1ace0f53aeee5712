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
#include "replay/unwind/thread_state.h"

namespace inlinegrind {

/// Nearly every frame is plain: it begins at a fixed distance from the stack pointer or the frame
/// pointer, and holds the return address and perhaps the caller's frame pointer. A stack of such
/// frames can be walked with those two registers alone. This is all that a step needs to know of an
/// address. It fits into half a cache line, and is cached by run-time address.
struct alignas(32) PlainStep {
  enum class Kind : uint8_t { kNotPlain, kOutermost, kFromStackPointer, kFromFramePointer };

  RuntimeAddress address;
  uint64_t tag = ~uint64_t{0};
  LocationId location;
  int32_t cfa_offset = 0;
  /// Offsets from the CFA. `frame_pointer_at` is 0 if the frame pointer is not saved.
  int16_t return_address_at = 0;
  int16_t frame_pointer_at = 0;
  Kind kind = Kind::kNotPlain;

  void take_rule(const UnwindRule& rule, const RegisterNames& names);
};

class PlainSteps {
 public:
  /// `describe(step)` is called unless the address is in the cache.
  template <class Describe>
  const PlainStep& at(const AddressSpace& space, RuntimeAddress address, bool is_return,
                      Describe describe) {
    const uint64_t tag = space.tag(is_return);
    PlainStep& step = cache_[cache_index(address, tag, kCacheBits)];
    if (step.address != address || step.tag != tag) [[unlikely]] {
      PlainStep fresh{address, tag};
      describe(fresh);
      step = fresh;
    }
    return step;
  }

 private:
  static constexpr int kCacheBits = unless_fuzzing(14, 4);

  std::vector<PlainStep> cache_{size_t{1} << kCacheBits};
};

enum class StackEnd : uint8_t {
  kComplete,
  /// The callers lie beyond the bytes that perf copied.
  kCopyExhausted,
  /// Neither call-frame information nor a frame pointer leads on.
  kNoRule,
  /// A signal handler ran on a stack of its own, and perf copied only that.
  kOtherStack,
};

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

  /// Empty if the stack has a frame that is not plain. The caller must then discard what was
  /// appended, and use walk_any().
  std::optional<StackEnd> walk_plain(const AddressSpace& space, const Unwinding& unwinding,
                                     const Registers& registers, StackCopy stack,
                                     std::vector<LocationId>& frames,
                                     std::vector<uint64_t>& stack_pointers);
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
