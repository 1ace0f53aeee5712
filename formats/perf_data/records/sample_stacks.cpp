#include "formats/perf_data/records/sample_stacks.h"

#include "base/text/wording.h"
#include "binary/search/running_system.h"
#include "replay/process/kernel_space.h"

namespace inlinegrind {
namespace {

/// `mask` says which of perf's registers `values` holds. They are returned under DWARF's numbers.
Registers to_registers(const Arch& machine, uint64_t mask, ByteCursor values) {
  Registers registers;
  if (!machine.unwinding) return registers;
  const std::span<const uint8_t> numbers = machine.unwinding->dwarf_numbers;
  // A 64-bit kernel may leave anything in the upper half of a 32-bit process's register.
  const uint64_t word_mask = ~uint64_t{0} >> (64 - 8 * machine.word_size);
  for (; mask != 0; mask &= mask - 1) {
    auto number = static_cast<uint8_t>(std::countr_zero(mask));
    if (!numbers.empty()) number = number < numbers.size() ? numbers[number] : kRegisterCount;
    const uint64_t value = values.u64();
    if (number < kRegisterCount) registers.set(number, value & word_mask);
  }
  return registers;
}

/// A perf that was killed leaves no name of the machine, but the set of sampled registers tells it.
/// Where two machines have the same set, only one has its program counter in mapped code.
const Arch& unnamed_machine(const EventAttributes& event, const SampleFields& sample,
                            const AddressSpace& space) {
  const auto has_mask = [&](const Arch& arch) {
    return arch.unwinding && arch.unwinding->is_perf_mask(event.user_registers);
  };
  const Arch& first = find_arch(has_mask);
  const Arch& rival =
      find_arch([&](const Arch& arch) { return &arch != &first && has_mask(arch); });
  if (!rival.unwinding) return first;
  const Registers registers = to_registers(first, event.user_registers, sample.registers);
  const RuntimeAddress counter(registers[first.unwinding->registers.program_counter]);
  return space.find(counter) != nullptr ? first : rival;
}

/// The machine of the sampled process, which may be narrower than the kernel's.
const Arch& machine_of(const Recording& recording, const EventAttributes& event,
                       const SampleFields& sample, const AddressSpace& space) {
  const Arch& kernel =
      recording.machine->unwinding ? *recording.machine : unnamed_machine(event, sample, space);
  const Arch* compat = kernel.unwinding ? kernel.unwinding->compat : nullptr;
  return compat != nullptr && sample.register_size == compat->word_size ? *compat : kernel;
}

bool can_unwind(const Recording& recording, const SampleFields& sample, const Arch& machine,
                const Registers& registers) {
  return machine.unwinding && sample.register_size == machine.word_size && !recording.swapped &&
         registers.has(machine.unwinding->registers.program_counter) &&
         registers.has(machine.unwinding->registers.stack_pointer);
}

size_t declared_event_of(const EventTable& events, ByteCursor body) {
  const std::optional<size_t> event = events.of_sample(body);
  if (!event) throw Error("it belongs to no declared event");
  return *event;
}

// Values in a call chain that say whose addresses follow.
constexpr int64_t kLowestMarker = -4095;
constexpr int64_t kMarkerSpacing = 32;
constexpr int64_t kKernelMarker = -128;
constexpr int64_t kUserMarker = -512;
constexpr int64_t kDeferredMarker = -640;

/// kallsyms is loaded only after this many stacks. The first samples are in the kernel, but the
/// program's debug information may take longer to load, and so should start first.
constexpr uint64_t kStacksBeforeKallsyms = 1024;

constexpr uint64_t kAnyBranch = 1U << 3;
/// The bits of branch_sample_type that keep only calls, returns, conditional jumps and the like.
constexpr uint64_t kBranchKindFilters = 0x7ff0;
constexpr uint64_t kBranchCallStack = 1U << 11;

}  // namespace

void IncompleteStacks::report(std::string_view recording, Diagnostics& diagnostics) const {
  constexpr uint32_t kLargestCopy = 65528;
  const auto about = [&](uint64_t count, std::string_view what) {
    return fmt::format("{}: {} {}", recording, count_of(count, "stack"), what);
  };
  const auto explain = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.explain(LossKind::kCutOff, about(count, what));
  };
  const auto note = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.note("{}", about(count, what));
  };
  const std::string use_frame_pointers =
      "build with frame pointers and record with " + diagnostics.perf_option("--call-graph", "fp");
  const std::string larger_copy = fmt::format("dwarf,{}", std::min(kLargestCopy, 4 * copy_size));
  explain(copy_exhausted,
          copy_size >= kLargestCopy
              ? "outgrew the largest copy that perf makes; " + use_frame_pointers
              : fmt::format("outgrew the {} bytes copied; record with {}", copy_size,
                            diagnostics.perf_option("--call-graph", larger_copy)));
  explain(without_rule,
          "could not be unwound further; a binary or its call-frame information is missing");
  explain(on_signal_stack,
          "ran on a signal handler's own stack, and only that was copied; " + use_frame_pointers);
  explain(not_stopped,
          "lacked the frame pointer, as a stop to read it would have disturbed the wait");
  explain(chain_full, "reached the kernel's limit on frames; raise kernel.perf_event_max_stack");
  explain(never_completed, "never got the user frames that the kernel deferred");
  explain(unsupported,
          "cannot be unwound: only those of x86, little-endian Arm and 64-bit RISC-V can; " +
              use_frame_pointers);
  note(guessed,
       "followed a frame pointer for want of call-frame information, and may skip a caller");
  note(ambiguous,
       "fitted Arm's unwind index in more than one way, and may skip a caller; build with -g");
  note(filtered_branches,
       "came with only some kinds of branch, which give no instruction counts; record with " +
           diagnostics.perf_option("-b"));
}

// With PEBS or IBS the processor notes the sampled instruction itself, but the kernel walks the
// stack only in the interrupt, some dozens of instructions later. The sample's address is the leaf,
// and the question is which of the later frames were its callers. If its function is among the
// first few, it has made calls since, and they go. If not, it has returned, perhaps to the stack's
// first function and perhaps not: that frame goes too, since a missing caller is better than an
// invented one.
size_t Skid::frames_replaced_by(LocationId sampled, std::span<const LocationId> frames) {
  constexpr size_t kMostCallsMade = 3;
  size_t kernel_end = 0;
  while (kernel_end < frames.size() && is_in_kernel(frames[kernel_end])) ++kernel_end;
  // A system call or a fault may have begun or ended meanwhile.
  const size_t begin = is_in_kernel(sampled) ? 0 : kernel_end;
  const size_t end = is_in_kernel(sampled) ? kernel_end : frames.size();
  if (begin == end || !profile_.locations[frames[begin]].offset.known()) return begin;
  for (size_t index = begin; index < end && index - begin <= kMostCallsMade; ++index) {
    if (in_one_function(sampled, frames[index])) return index + 1;
  }
  return begin + 1;
}

bool Skid::is_in_kernel(LocationId id) const {
  const Location& location = profile_.locations[id];
  if (location.module != kUnknownModule) return is_kernel(profile_.modules()[location.module].kind);
  return location.offset.known() && static_cast<int64_t>(location.offset.value()) < 0;
}

bool Skid::in_one_function(LocationId one, LocationId other) {
  return profile_.locations[one].module == profile_.locations[other].module &&
         !function_at(one).empty() && function_at(one) == function_at(other);
}

/// The symbol around a location; empty if there is none.
std::string_view Skid::function_at(LocationId id) {
  std::optional<std::string_view>& name = functions_.grown_to(id);
  if (name) return *name;
  const Location& location = profile_.locations[id];
  const Module& module = profile_.modules()[location.module];
  const FileOffset meant = location.meant_offset();
  if (location.frame) return name.emplace(profile_.name_of(profile_.innermost_function(id)));
  if (Binary* binary = binaries_.get(profile_, location.module)) {
    const std::span<const Symbol> aliases = binary->symbols().at(binary->address_of(meant));
    return name.emplace(aliases.empty() ? "" : aliases.front().name);
  }
  const Kallsyms* kallsyms = is_kernel(module.kind) ? binaries_.kallsyms(module.kernel) : nullptr;
  return name.emplace(kallsyms != nullptr ? kallsyms->name_at(RuntimeAddress(meant.value()), module)
                                          : "");
}

DecodedSample::DecodedSample(const EventTable& events, ByteCursor body)
    : event(declared_event_of(events, body)), fields(events[event], body) {
  if (events[event].name == "offcpu-time") fields.unwrap_off_cpu();
}

std::optional<StackEnd> walk_ahead(const Recording& recording, const DecodedSample& sample,
                                   const AddressSpace& space, StackWalker& walker,
                                   std::vector<WalkedFrame>& frames) {
  const SampleFields& fields = sample.fields;
  if (fields.registers.empty() || fields.stack.empty()) return std::nullopt;
  const EventAttributes& event = recording.events[sample.event];
  const Arch& machine = machine_of(recording, event, fields, space);
  const Registers registers = to_registers(machine, event.user_registers, fields.registers);
  if (!can_unwind(recording, fields, machine, registers)) return std::nullopt;
  return walker.walk(space, machine, registers, fields.stack, frames);
}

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
  // A guest's or a hypervisor's addresses mean nothing in the recorded mappings.
  return locator_.locate(cpu_mode <= kModeUser ? user : nowhere_, RuntimeAddress(address),
                         is_return);
}

LocationId SampleStacks::locate_anywhere(const AddressSpace& user, uint64_t address) {
  const LocationId location = locate(user, kModeUser, address, false);
  const bool may_be_kernel = context_.profile.locations[location].module == kUnknownModule &&
                             is_kernel_address(tasks_.kernel_space(), RuntimeAddress(address));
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
                                            Stack& stack,
                                            const std::optional<WalkedStack>& walked) {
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
    if (walked && walked->holds_for(space, sample.stack)) {
      const Unwound result = unwinder_.adopt(space, *walked, frames, stack.stack_pointers);
      mark_end(result, true, event, sample, stack);
    } else {
      unwind(event, sample, space, stack);
    }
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
      cut_off(frames, incomplete_.chain_full);
  }
  begin_at_sample(stack);
  return std::nullopt;
}

void SampleStacks::load_kallsyms_ahead() {
  if (saw_kernel_) context_.binaries.load_kallsyms_ahead(tasks_.kernel());
}

void SampleStacks::complete(const AddressSpace& space, ByteCursor addresses, Stack& stack) {
  const Chain chain = read_chain(space, addresses, kModeUser, stack.frames);
  if (ChainLimit::is_reached_by_deferred(chain.length))
    cut_off(stack.frames, incomplete_.chain_full);
  begin_at_sample(stack);
}

void SampleStacks::abandon(Stack& stack) {
  cut_off(stack.frames, incomplete_.never_completed);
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
  const Arch& machine = machine_of(recording_, event, sample, space);
  const Registers registers = to_registers(machine, event.user_registers, sample.registers);
  if (!can_unwind(recording_, sample, machine, registers)) {
    if (frames.empty() && sample.ip) frames.push_back(locate(space, kModeUser, *sample.ip, false));
    return cut_off(frames, incomplete_.unsupported);
  }
  const RegisterNames& names = machine.unwinding->registers;
  // Within execve the old program is gone, and the registers are still its own.
  if (!frames.empty() && sample.stack.empty() &&
      context_.profile.locations[locate(space, kModeUser, registers[names.program_counter], false)]
              .module == kUnknownModule) {
    return;
  }
  const Unwound result =
      unwinder_.unwind(space, machine, registers, sample.stack, frames, stack.stack_pointers);
  mark_end(result, registers.has(names.frame_pointer), event, sample, stack);
}

/// Marks an unwound stack if it is cut off, and counts why.
void SampleStacks::mark_end(const Unwound& result, bool had_frame_pointer,
                            const EventAttributes& event, const SampleFields& sample,
                            Stack& stack) {
  std::vector<LocationId>& frames = stack.frames;
  incomplete_.guessed += result.guessed ? 1 : 0;
  incomplete_.ambiguous += result.ambiguous ? 1 : 0;
  if (result.end == StackEnd::kComplete) return;
  // A copy shorter than was asked for reaches the end of the stack, so a larger one would not help.
  const bool too_small = result.end == StackEnd::kCopyExhausted &&
                         sample.stack.size() + kPageSize > event.user_stack_size;
  incomplete_.copy_size = event.user_stack_size;
  if (result.end == StackEnd::kOtherStack) {
    cut_off(frames, incomplete_.on_signal_stack);
  } else if (!had_frame_pointer) {
    cut_off(frames, incomplete_.not_stopped);
  } else {
    cut_off(frames, too_small ? incomplete_.copy_exhausted : incomplete_.without_rule);
  }
  stack.stack_pointers.push_back(0);
}

/// With a link register, the chain of frame pointers skips the caller of a leaf that has not saved
/// its frame. This puts it back.
void SampleStacks::add_link_register(const EventAttributes& event, const SampleFields& sample,
                                     const AddressSpace& space, size_t leaf,
                                     std::vector<LocationId>& frames) {
  const Arch& machine = machine_of(recording_, event, sample, space);
  const std::optional<Unwinding>& unwinding = machine.unwinding;
  if (!unwinding || !unwinding->has_link_register) return;
  const Registers registers = to_registers(machine, event.user_registers, sample.registers);
  const uint8_t number = unwinding->registers.return_address;
  if (!registers.has(number) || !unwinder_.returns_by_register(frames[leaf])) return;
  const uint64_t link = registers[number] & unwinding->address_mask;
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
    ++incomplete_.filtered_branches;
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
