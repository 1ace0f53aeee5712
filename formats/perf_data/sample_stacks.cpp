#include "formats/perf_data/sample_stacks.h"

#include <array>
#include <bit>

#include "base/wording.h"
#include "binary/search/live_process.h"
#include "binary/search/running_kernel.h"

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

Registers to_registers(Machine machine, uint64_t mask, ByteCursor values) {
  // DWARF's numbers for perf's ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments and r8 to
  // r15.
  constexpr uint8_t kNone = 0xff;
  static constexpr std::array<uint8_t, 24> kX86 = {
      0,     3,     2,     1,     4, 5, 6,  7,  16, kNone, kNone, kNone,
      kNone, kNone, kNone, kNone, 8, 9, 10, 11, 12, 13,    14,    15};
  Registers registers;
  for (; mask != 0; mask &= mask - 1) {
    auto number = static_cast<uint8_t>(std::countr_zero(mask));
    if (machine == Machine::kX86_64) number = number < kX86.size() ? kX86.at(number) : kNone;
    const uint64_t value = values.u64();
    if (number < kRegisterCount) registers.set(number, value);
  }
  return registers;
}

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
    if (chain_limit_.is_reached(chain.length, event.most_frames)) cut_off(frames, chain_full_);
  }
  begin_at_sample(stack);
  return std::nullopt;
}

void SampleStacks::load_kallsyms_ahead() {
  if (saw_kernel_) context_.binaries.load_kallsyms_ahead(tasks_.kernel());
}

void SampleStacks::complete(const AddressSpace& space, ByteCursor addresses, Stack& stack) {
  const Chain chain = read_chain(space, addresses, kModeUser, stack.frames);
  if (ChainLimit::is_reached_by_deferred(chain.length)) cut_off(stack.frames, chain_full_);
  begin_at_sample(stack);
}

void SampleStacks::abandon(Stack& stack) {
  cut_off(stack.frames, never_completed_);
  begin_at_sample(stack);
}

/// The self cost belongs to the sample's address, wherever the stack was taken.
void SampleStacks::begin_at_sample(Stack& stack) {
  std::vector<LocationId>& frames = stack.frames;
  if (!stack.sampled || (!frames.empty() && frames.front() == stack.sampled)) return;
  const auto replaced = static_cast<ptrdiff_t>(skid_.frames_replaced_by(stack.sampled, frames));
  frames.insert(frames.erase(frames.begin(), frames.begin() + replaced), stack.sampled);
}

/// A killed perf leaves no name of the machine, but each has its own set of registers.
Machine SampleStacks::machine_of(const EventAttributes& event) const {
  if (recording_.machine != Machine::kOther) return recording_.machine;
  constexpr uint32_t kX86Mask = 0xff0fff;
  constexpr uint64_t kAarch64Mask = 0x1ffffffff;
  if (static_cast<uint32_t>(event.user_registers) == kX86Mask) return Machine::kX86_64;
  return (event.user_registers & (kAarch64Mask << 1 | 1)) == kAarch64Mask ? Machine::kAarch64
                                                                          : Machine::kOther;
}

void SampleStacks::unwind(const EventAttributes& event, const SampleFields& sample,
                          const AddressSpace& space, Stack& stack) {
  std::vector<LocationId>& frames = stack.frames;
  const Machine machine = machine_of(event);
  const RegisterNames& names = machine == Machine::kAarch64 ? kAarch64Registers : kX86Registers;
  const Registers registers = to_registers(machine, event.user_registers, sample.registers);
  if (machine == Machine::kOther || !sample.registers_are_64_bit || recording_.swapped ||
      !registers.has(names.program_counter) || !registers.has(names.stack_pointer)) {
    if (frames.empty() && sample.ip) frames.push_back(locate(space, kModeUser, *sample.ip, false));
    return cut_off(frames, unsupported_);
  }
  const Unwound result =
      unwinder_.unwind(space, machine, registers, sample.stack, frames, stack.stack_pointers);
  guessed_ += result.guessed ? 1 : 0;
  if (result.end == StackEnd::kComplete) return;
  // A copy shorter than was asked for reaches the end of the stack, so a larger one would not help.
  const bool too_small = result.end == StackEnd::kCopyExhausted &&
                         sample.stack.size() + kPageSize > event.user_stack_size;
  copy_size_ = event.user_stack_size;
  cut_off(frames, too_small ? copy_exhausted_ : without_rule_);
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
    ++filtered_branches_;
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

void SampleStacks::report() const {
  constexpr uint32_t kLargestCopy = 65528;
  Diagnostics& diagnostics = context_.diagnostics;
  const auto about = [&](uint64_t count, std::string_view what) {
    return fmt::format("{}: {} {}", recording_.name, count_of(count, "stack"), what);
  };
  const auto explain = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.explain(LossKind::kCutOff, about(count, what));
  };
  const auto note = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.note("{}", about(count, what));
  };
  const std::string use_frame_pointers =
      "build with frame pointers and record with " + diagnostics.perf_option("--call-graph", "fp");
  const std::string larger_copy = fmt::format("dwarf,{}", std::min(kLargestCopy, 4 * copy_size_));
  explain(copy_exhausted_,
          copy_size_ >= kLargestCopy
              ? "outgrew the largest copy that perf makes; " + use_frame_pointers
              : fmt::format("outgrew the {} bytes copied; record with {}", copy_size_,
                            diagnostics.perf_option("--call-graph", larger_copy)));
  explain(without_rule_,
          "could not be unwound further; a binary or its call-frame information is missing");
  explain(chain_full_, "reached the kernel's limit on frames; raise kernel.perf_event_max_stack");
  explain(never_completed_, "never got the user frames that the kernel deferred");
  explain(unsupported_, "cannot be unwound: only 64-bit x86 and Arm can; " + use_frame_pointers);
  note(guessed_,
       "followed a frame pointer for want of call-frame information, and may skip a caller");
  note(filtered_branches_,
       "came with only some kinds of branch, which give no instruction counts; record with " +
           diagnostics.perf_option("-b"));
}

}  // namespace inlinegrind
