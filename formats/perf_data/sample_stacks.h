#pragma once

#include <optional>
#include <vector>

#include "formats/format.h"
#include "formats/perf_data/chain_limit.h"
#include "formats/perf_data/recording.h"
#include "formats/perf_data/sample_fields.h"
#include "formats/perf_data/skid.h"
#include "formats/perf_data/stack_troubles.h"
#include "replay/branch_counter.h"
#include "replay/tasks.h"
#include "replay/unwinder.h"

namespace inlinegrind {

/// Makes a stack from whatever a sample has: a call chain, a copied stack or an LBR call stack.
class SampleStacks {
 public:
  struct Stack {
    /// Leaf first.
    std::vector<LocationId> frames;
    /// Those of the last frames, if they were unwound.
    std::vector<uint64_t> stack_pointers;
    /// The sample's own address, if it has one that can be located.
    LocationId sampled;
  };

  SampleStacks(const Recording& recording, const ReadContext& context, Tasks& tasks,
               Locator& locator);

  /// Returns a cookie if the user frames come in a later record.
  std::optional<uint64_t> build(const EventAttributes& event, const SampleFields& sample,
                                uint16_t cpu_mode, Stack& stack);
  /// Appends the user frames that such a record brought.
  void complete(const AddressSpace& space, ByteCursor addresses, Stack& stack);
  /// For when it never came.
  void abandon(Stack& stack);

  /// The taken branches of a sample that records all of them, newest first.
  void taken_branches(const EventAttributes& event, const SampleFields& sample,
                      std::vector<Branch>& branches);

  /// Lets another thread read the kernel's symbols, if any stack needs them.
  void load_kallsyms_ahead();
  /// Says why stacks were cut off or guessed.
  void report() const { troubles_.report(recording_.name, context_.diagnostics); }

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
  StackTroubles troubles_;
};

}  // namespace inlinegrind
