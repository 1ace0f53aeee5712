// Builds the stack of a sample record, and counts the stacks that stay incomplete, by cause.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "formats/perf_data/file/recording.h"
#include "replay/process/tasks.h"
#include "replay/stream/branch_counter.h"
#include "replay/unwind/unwinder.h"

namespace inlinegrind {

/// Guesses whether the kernel cut a call chain off at its limit, which leaves no mark. An event may
/// state its limit, but perf mostly stores 0, which stands for a sysctl that the recording does not
/// hold and that users raise. A chain then counts as cut if none so far was longer, and its length
/// is a likely setting.
class ChainLimit {
 public:
  /// `setting` is today's value on the machine that recorded, or 0.
  explicit ChainLimit(size_t setting) : setting_(setting) {}

  /// `stated` is the event's limit, or 0.
  bool is_reached(size_t length, size_t stated) {
    constexpr size_t kDefault = 127;
    if (stated != 0) return length >= stated;
    longest_ = std::max(longest_, length);
    // A power of two or one less, of which old kernels spent up to two on markers.
    constexpr size_t kMostBelowPower = 3;
    const bool is_round = std::bit_ceil(length) - length <= kMostBelowPower;
    return length == longest_ && length != 0 &&
           (length == setting_ || (length >= kDefault && is_round));
  }

  /// Deferred frames are gathered in one page, whatever the event's limit.
  static bool is_reached_by_deferred(size_t length) {
    constexpr size_t kFramesInPage = 510;
    return length >= kFramesInPage;
  }

 private:
  size_t setting_;
  size_t longest_ = 0;
};

/// How many stacks of a recording were cut off or guessed, by cause.
struct IncompleteStacks {
  uint64_t copy_exhausted = 0;
  uint64_t without_rule = 0;
  uint64_t on_signal_stack = 0;
  uint64_t not_stopped = 0;
  uint64_t chain_full = 0;
  uint64_t never_completed = 0;
  uint64_t unsupported = 0;
  uint64_t guessed = 0;
  uint64_t ambiguous = 0;
  uint64_t filtered_branches = 0;
  /// How many bytes of each stack perf was asked to copy.
  uint32_t copy_size = 0;

  /// Says each cause, with its remedy.
  void report(std::string_view recording, Diagnostics& diagnostics) const;
};

/// Finds the frames that a stack gained between a sampled instruction and the interrupt.
class Skid {
 public:
  Skid(const Profile& profile, BinaryStore& binaries) : profile_(profile), binaries_(binaries) {}

  /// How many of the first `frames` give way to `sampled`. It may be none.
  size_t frames_replaced_by(LocationId sampled, std::span<const LocationId> frames);

 private:
  bool is_in_kernel(LocationId id) const;
  bool in_one_function(LocationId one, LocationId other);
  std::string_view function_at(LocationId id);

  const Profile& profile_;
  BinaryStore& binaries_;
  IdVector<LocationId, std::optional<std::string_view>> functions_;
};

/// A sample's record, with its fields found.
struct DecodedSample {
  /// Throws Error if the record is damaged.
  DecodedSample(const EventTable& events, ByteCursor body);

  size_t event;
  SampleFields fields;
  /// Its stack, if that was walked ahead of its turn.
  std::optional<WalkedStack> walked;
};

/// Lets `walker` try the sample's stack copy, as StackWalker::walk() does. For any thread.
std::optional<StackEnd> walk_ahead(const Recording& recording, const DecodedSample& sample,
                                   const AddressSpace& space, StackWalker& walker,
                                   std::vector<WalkedFrame>& frames);

/// Makes a stack from whatever a sample has: a call chain, a copied stack or an LBR call stack.
class SampleStacks {
 public:
  struct Stack {
    /// Leaf first.
    std::vector<LocationId> frames;
    /// The stack pointers of the last entries of `frames`, if those were unwound.
    std::vector<uint64_t> stack_pointers;
    /// The sample's own address, if it has one that can be located.
    LocationId sampled;
  };

  SampleStacks(const Recording& recording, const ReadContext& context, Tasks& tasks,
               Locator& locator);

  /// Returns a cookie if the user frames come in a later record.
  std::optional<uint64_t> build(const EventAttributes& event, const SampleFields& sample,
                                uint16_t cpu_mode, Stack& stack,
                                const std::optional<WalkedStack>& walked = {});
  /// Appends the user frames that such a record brought.
  void complete(const AddressSpace& space, ByteCursor addresses, Stack& stack);
  /// Marks the stack as cut off, if that record never came.
  void abandon(Stack& stack);

  /// The taken branches of a sample that records all of them, newest first.
  void taken_branches(const EventAttributes& event, const SampleFields& sample,
                      std::vector<Branch>& branches);

  /// Lets another thread read the kernel's symbols, if any stack needs them.
  void load_kallsyms_ahead();
  /// Says why stacks were cut off or guessed.
  void report() const { incomplete_.report(recording_.name, context_.diagnostics); }

 private:
  struct Chain {
    size_t length = 0;
    /// Where the user frames begin.
    std::optional<size_t> first_user;
    std::optional<uint64_t> cookie;
  };

  Chain read_chain(const AddressSpace& space, ByteCursor addresses, uint16_t cpu_mode,
                   std::vector<LocationId>& frames);
  LocationId locate(const AddressSpace& user, uint16_t cpu_mode, uint64_t address, bool is_return);
  LocationId locate_anywhere(const AddressSpace& user, uint64_t address);
  void unwind(const EventAttributes& event, const SampleFields& sample, const AddressSpace& space,
              Stack& stack);
  void mark_end(const Unwound& result, bool had_frame_pointer, const EventAttributes& event,
                const SampleFields& sample, Stack& stack);
  void add_link_register(const EventAttributes& event, const SampleFields& sample,
                         const AddressSpace& space, size_t leaf, std::vector<LocationId>& frames);
  void begin_at_sample(Stack& stack);
  void cut_off(std::vector<LocationId>& frames, uint64_t& reason);

  const Recording& recording_;
  const ReadContext& context_;
  Tasks& tasks_;
  Locator& locator_;
  Unwinder unwinder_;
  Skid skid_;
  ChainLimit chain_limit_;
  AddressSpace nowhere_;
  bool saw_kernel_ = false;
  uint64_t stacks_ = 0;
  IncompleteStacks incomplete_;
};

}  // namespace inlinegrind
