#include "formats/perf_data/sample_stacks.h"

#include <utility>

#include "binary/search/live_process.h"
#include "binary/search/running_kernel.h"
#include "formats/perf_data/user_registers.h"

namespace inlinegrind {
namespace {

// Values in a call chain that say whose addresses follow.
constexpr int64_t kLowestMarker = -4095;
constexpr int64_t kMarkerSpacing = 32;
constexpr int64_t kKernelMarker = -128;
constexpr int64_t kUserMarker = -512;
constexpr int64_t kDeferredMarker = -640;

/// The first samples are in the kernel, but the program's debug information may take longer to
/// load, and so should start first.
constexpr uint64_t kStacksBeforeKallsyms = 1024;

constexpr uint64_t kAnyBranch = 1U << 3;
/// The bits of branch_sample_type that keep only calls, returns, conditional jumps and the like.
constexpr uint64_t kBranchKindFilters = 0x7ff0;
constexpr uint64_t kBranchCallStack = 1U << 11;

}  // namespace

SampleStacks::SampleStacks(const Recording& recording, const ReadContext& context, Tasks& tasks,
                           Locator& locator)
    : recording_(recording),
      context_(context),
      tasks_(tasks),
      locator_(locator),
      unwinder_(context.profile, context.binaries, locator),
      skid_(context.profile, context.binaries),
      chain_limit_(is_this_machine(recording.host) ? running_chain_limit() : 0) {}

LocationId SampleStacks::locate(const AddressSpace& user, uint16_t cpu_mode, uint64_t address,
                                bool is_return) {
  if (cpu_mode == kModeKernel) {
    saw_kernel_ = true;
    return locator_.locate(tasks_.kernel_space(), RuntimeAddress(address), is_return);
  }
  // A guest's or a hypervisor's addresses mean nothing in the host's mappings.
  return locator_.locate(cpu_mode <= kModeUser ? user : nowhere_, RuntimeAddress(address),
                         is_return);
}

LocationId SampleStacks::locate_anywhere(const AddressSpace& user, uint64_t address) {
  const LocationId location = locate(user, kModeUser, address, false);
  const bool may_be_kernel =
      context_.profile.locations[location].module == kUnknownModule && address >> 63 != 0;
  return may_be_kernel ? locate(user, kModeKernel, address, false) : location;
}

SampleStacks::Chain SampleStacks::read_chain(const AddressSpace& space, ByteCursor addresses,
                                             uint16_t cpu_mode, std::vector<LocationId>& frames) {
  Chain chain;
  bool is_return = false;
  while (!addresses.empty()) {
    const uint64_t address = addresses.u64();
    const auto marker = static_cast<int64_t>(address);
    if (marker == kDeferredMarker && !addresses.empty()) {
      chain.cookie = addresses.u64();
    } else if (marker >= kLowestMarker && marker < 0 && marker % kMarkerSpacing == 0) {
      cpu_mode = marker == kKernelMarker ? kModeKernel : kModeHypervisor;
      if (marker == kUserMarker) cpu_mode = kModeUser;
      is_return = false;
    } else if (address != 0 || !addresses.empty()) {  // A last 0 is the end of the chain.
      if (cpu_mode == kModeUser && !chain.first_user) chain.first_user = frames.size();
      frames.push_back(locate(space, cpu_mode, address, std::exchange(is_return, true)));
      ++chain.length;
    }
  }
  return chain;
}

std::optional<uint64_t> SampleStacks::build(const EventAttributes& event,
                                            const SampleFields& sample, uint16_t cpu_mode,
                                            Stack& stack) {
  const AddressSpace& space = tasks_.space_of(sample.pid, sample.time.value_or(0));
  if (++stacks_ % kStacksBeforeKallsyms == 0) load_kallsyms_ahead();
  const bool is_located =
      sample.ip.value_or(0) != 0 && (cpu_mode == kModeKernel || cpu_mode == kModeUser);
  stack.sampled = is_located ? locate(space, cpu_mode, sample.ip.value_or(0), false) : LocationId();
  std::vector<LocationId>& frames = stack.frames;
  frames.clear();
  stack.stack_pointers.clear();
  const Chain chain = read_chain(space, sample.chain, cpu_mode, frames);
  if (chain.cookie) return chain.cookie;
  const bool has_copy =
      event.has(kFieldUserStack) && !sample.registers.empty() && cpu_mode <= kModeUser;
  if (frames.empty() && sample.ip && (!has_copy || cpu_mode == kModeKernel))
    frames.push_back(locate(space, cpu_mode, *sample.ip, false));

  if (has_copy) {
    frames.resize(chain.first_user.value_or(frames.size()));
    unwind(event, sample, space, stack);
  } else if ((event.branch_filter & kBranchCallStack) != 0 && !sample.branches.empty()) {
    // Each entry is a call that has not returned, and its source is the call instruction itself.
    if (chain.first_user) frames.resize(*chain.first_user + 1);
    if (!chain.first_user && cpu_mode == kModeKernel) {
      ByteCursor newest = sample.branches;
      newest.skip(8);
      frames.push_back(locate(space, kModeUser, newest.u64(), false));
    }
    for (ByteCursor entries = sample.branches; !entries.empty();) {
      frames.push_back(locate_anywhere(space, entries.take(kBranchEntryBytes).u64()));
    }
  } else {
    if (chain.first_user && !sample.registers.empty())
      add_link_register(event, sample, space, *chain.first_user, frames);
    if (chain_limit_.is_reached(chain.length, event.most_frames))
      cut_off(frames, troubles_.chain_full);
  }
  begin_at_sample(stack);
  return std::nullopt;
}

void SampleStacks::load_kallsyms_ahead() {
  if (saw_kernel_) context_.binaries.load_kallsyms_ahead(tasks_.kernel());
}

void SampleStacks::complete(const AddressSpace& space, ByteCursor addresses, Stack& stack) {
  const Chain chain = read_chain(space, addresses, kModeUser, stack.frames);
  if (ChainLimit::is_reached_by_deferred(chain.length)) cut_off(stack.frames, troubles_.chain_full);
  begin_at_sample(stack);
}

void SampleStacks::abandon(Stack& stack) {
  cut_off(stack.frames, troubles_.never_completed);
  begin_at_sample(stack);
}

/// The self cost belongs to the sample's address, wherever the stack was taken.
void SampleStacks::begin_at_sample(Stack& stack) {
  std::vector<LocationId>& frames = stack.frames;
  if (!stack.sampled || (!frames.empty() && frames.front() == stack.sampled)) return;
  const auto replaced = static_cast<ptrdiff_t>(skid_.frames_replaced_by(stack.sampled, frames));
  frames.insert(frames.erase(frames.begin(), frames.begin() + replaced), stack.sampled);
}

void SampleStacks::unwind(const EventAttributes& event, const SampleFields& sample,
                          const AddressSpace& space, Stack& stack) {
  std::vector<LocationId>& frames = stack.frames;
  const Machine machine = recording_.machine != Machine::kOther
                              ? recording_.machine
                              : machine_with_registers(event.user_registers);
  const RegisterNames& names = machine == Machine::kAarch64 ? kAarch64Registers : kX86Registers;
  const Registers registers = to_registers(machine, event.user_registers, sample.registers);
  if (machine == Machine::kOther || !sample.registers_are_64_bit || recording_.swapped ||
      !registers.has(names.program_counter) || !registers.has(names.stack_pointer)) {
    if (frames.empty() && sample.ip) frames.push_back(locate(space, kModeUser, *sample.ip, false));
    return cut_off(frames, troubles_.unsupported);
  }
  // Within execve the old program is gone, and the registers are still its own.
  if (!frames.empty() && sample.stack.empty() &&
      context_.profile.locations[locate(space, kModeUser, registers[names.program_counter], false)]
              .module == kUnknownModule) {
    return;
  }
  const Unwound result =
      unwinder_.unwind(space, machine, registers, sample.stack, frames, stack.stack_pointers);
  troubles_.guessed += result.guessed ? 1 : 0;
  if (result.end == StackEnd::kComplete) return;
  // A copy shorter than was asked for reaches the end of the stack, so a larger one would not help.
  const bool too_small = result.end == StackEnd::kCopyExhausted &&
                         sample.stack.size() + kPageSize > event.user_stack_size;
  troubles_.copy_size = event.user_stack_size;
  if (result.end == StackEnd::kOtherStack) {
    cut_off(frames, troubles_.on_signal_stack);
  } else {
    cut_off(frames, too_small ? troubles_.copy_exhausted : troubles_.without_rule);
  }
  stack.stack_pointers.push_back(0);
}

/// aarch64: the frame-pointer chain skips the caller of a function that has not saved its frame.
void SampleStacks::add_link_register(const EventAttributes& event, const SampleFields& sample,
                                     const AddressSpace& space, size_t leaf,
                                     std::vector<LocationId>& frames) {
  const Registers registers =
      to_registers(Machine::kAarch64, event.user_registers, sample.registers);
  if (recording_.machine != Machine::kAarch64 || !registers.has(kAarch64Registers.return_address) ||
      !unwinder_.returns_by_register(frames[leaf])) {
    return;
  }
  const uint64_t link =
      Unwinder::without_signature_bits(registers[kAarch64Registers.return_address]);
  const LocationId caller = locate(space, kModeUser, link, true);
  if (leaf + 1 == frames.size() || frames[leaf + 1] != caller)
    frames.insert(frames.begin() + static_cast<ptrdiff_t>(leaf) + 1, caller);
}

void SampleStacks::cut_off(std::vector<LocationId>& frames, uint64_t& reason) {
  frames.push_back(locator_.truncation_mark());
  ++reason;
}

void SampleStacks::taken_branches(const EventAttributes& event, const SampleFields& sample,
                                  std::vector<Branch>& branches) {
  constexpr int kNotTakenBit = 33;
  branches.clear();
  if (sample.branches.empty() || (event.branch_filter & kBranchCallStack) != 0) return;
  if ((event.branch_filter & kAnyBranch) == 0 && (event.branch_filter & kBranchKindFilters) != 0) {
    ++troubles_.filtered_branches;
    return;
  }
  const AddressSpace& space = tasks_.space_of(sample.pid, sample.time.value_or(0));
  for (ByteCursor entries = sample.branches; !entries.empty();) {
    const uint64_t from = entries.u64();
    const uint64_t to = entries.u64();
    const bool not_taken = (read_bit_fields(entries) >> kNotTakenBit & 1) != 0;
    if (!not_taken && (from != 0 || to != 0))
      branches.push_back({locate_anywhere(space, from), locate_anywhere(space, to)});
  }
}

}  // namespace inlinegrind
