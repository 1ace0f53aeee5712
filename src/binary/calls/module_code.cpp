// Finds the exits of a routine by decoding it from its first byte to its last. A direct jump is an
// exit if its target lies outside. A jump through a register may be a switch, a computed goto or a
// tail call. It counts as a tail call to anywhere unless there is evidence against that: the
// instructions before it, a frame that still stands, or the compiler's list of tail calls. We err
// on that side because an extra exit only makes a path less certain, while a missed one could make
// a wrong path look like the only one.
#include "binary/calls/module_code.h"

#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
bool is_same_function(const Routine& one, const Routine* other) {
  if (&one == other) return true;
  if (other == nullptr || one.module != other->module) return false;
  // Identical code folding can give one routine thousands of names.
  constexpr size_t kMostNames = 16;
  for (const Symbol& own : one.names.first(std::min(one.names.size(), kMostNames))) {
    for (const Symbol& its : other->names.first(std::min(other->names.size(), kMostNames))) {
      if (without_clone_suffix(own.name) == without_clone_suffix(its.name)) return true;
    }
  }
  return false;
}

// Go's runtime switches stacks, and leaves its wrappers out of a profile on purpose.
bool ModuleCode::can_read(const ElfFile& file) {
  return file.machine().idioms && file.machine().unwinding && knows_linking(file) &&
         file.has_code() && !file.is_relocatable() && file.section(".gopclntab") == nullptr &&
         file.section(".go.buildinfo") == nullptr;
}

ModuleCode::ModuleCode(Binary& binary)
    : binary_(binary),
      symbols_(binary.symbols()),
      call_sites_(binary),
      idioms_(*binary.file().machine().idioms),
      linkage_(binary.file()) {}

Routine* ModuleCode::routine_at(ElfAddress address) {
  if (const auto known = by_start_.find(address); known != by_start_.end()) return known->second;
  if (!file().is_code(address)) return nullptr;
  if (is_in_plt(file(), address)) {
    const std::optional<Linkage::Stub> stub = linkage_.stub_at(address);
    const Destination destination = stub ? linkage_.through_slot(stub->slot) : Destination();
    // The rest of the PLT serves lazy binding.
    const bool is_bound = destination.kind != Destination::Kind::kAnywhere;
    return is_bound ? add_relay(stub->range, destination) : nullptr;
  }
  const std::span<const Symbol> names = symbols_.at(address);
  const ElfAddress start = names.empty() ? address : names[0].range.begin;
  const auto veneer =
      idioms_.veneer_at != nullptr ? idioms_.veneer_at(file(), start) : std::nullopt;
  if (veneer && veneer->range.contains(address)) {
    return add_relay(veneer->range, {Destination::Kind::kCode, veneer->target});
  }
  if (!names.empty()) {
    return starts_with_any(names[0].name, idioms_.retpoline_prefixes)
               ? add_relay(names[0].range, {})
               : add_routine(names[0].range, names);
  }
  const std::optional<ElfRange> range = unwound_range_at(file(), address);
  return range ? add_routine(*range, {}) : nullptr;
}

Routine* ModuleCode::add_routine(ElfRange range, std::span<const Symbol> names) {
  Routine*& routine = by_start_[range.begin];
  if (routine == nullptr) {
    routine = &routines_.emplace_back();
    routine->module = this;
    routine->range = range;
    routine->names = names;
  }
  return routine;
}

Routine* ModuleCode::add_relay(ElfRange range, Destination destination) {
  Routine* relay = add_routine(range, {});
  if (!std::exchange(relay->is_relay, true)) {
    relay->scan_.emplace(Routine::Scan());
    relay->exits_ = {Exit{.address = range.begin, .destination = destination}};
  }
  return relay;
}

void ModuleCode::decode(Routine& routine) const {
  if (routine.scan_) return;
  Routine::Scan& scan = routine.scan_.emplace(Routine::Scan());
  const std::vector<Instruction> code = decode_range(file(), routine.range);
  scan.is_complete = !code.empty() && code.back().end() >= routine.range.end;
  for (size_t index = 0; index < code.size(); ++index) {
    const Instruction& instruction = code[index];
    scan.returns = scan.returns || instruction.flow == Flow::kReturn;
    if (instruction.flow == Flow::kNext || instruction.flow == Flow::kReturn) continue;
    Routine::Branch branch{instruction};
    if (instruction.flow != Flow::kCall) {
      if (routine.range.contains(instruction.target)) continue;
      if (!instruction.target.known())
        branch.source = idioms_.jump_source(file(), {code.data(), index + 1}, routine.range);
    }
    if (branch.source != JumpSource::kSwitch) scan.branches.push_back(branch);
  }
  // Assembly such as __memcpy_chk runs on into the next function, past any padding.
  if (!code.empty() && code.back().flow == Flow::kConditionalJump) scan.is_complete = false;
}

const std::vector<Exit>& ModuleCode::exits(Routine& routine) {
  if (routine.exits_) return *routine.exits_;
  decode(routine);
  std::vector<Routine::Branch> branches = std::move(routine.scan_->branches);
  std::erase_if(branches, [&](const Routine::Branch& branch) {
    return branch.instruction.flow == Flow::kJump && !branch.instruction.target.known() &&
           still_has_frame(branch.instruction);
  });
  const auto is_through_table = [](const Routine::Branch& branch) {
    return branch.source == JumpSource::kTable;
  };
  if (std::ranges::any_of(branches, is_through_table)) {
    const FunctionCalls* listed = call_sites_.of_function_at(routine.range.begin);
    if (listed != nullptr && listed->has_all_tail_calls) {
      std::erase_if(branches, [&](const Routine::Branch& branch) {
        return is_through_table(branch) &&
               std::ranges::count(listed->sites, branch.instruction.end(), &CallSite::end) == 0;
      });
    }
  }
  std::vector<Exit>& exits = routine.exits_.emplace();
  for (const auto& [instruction, source] : branches) {
    exits.push_back(
        {instruction.address, instruction.flow == Flow::kCall, destination_of(instruction)});
  }
  if (!routine.scan_->is_complete) exits.emplace_back();
  return exits;
}

/// A tail call comes after the epilogue, so a jump that is made while the frame stands is none.
bool ModuleCode::still_has_frame(const Instruction& jump) {
  if (!idioms_.describes_epilogues) return false;
  const RegisterNames& names = file().machine().unwinding->registers;
  const std::optional<UnwindRule> rule = binary_.unwind_table().rule_at(jump.address);
  return rule && rule->cfa_expression.empty() &&
         (rule->cfa_register == names.frame_pointer ||
          (rule->cfa_register == names.stack_pointer &&
           rule->cfa_offset > file().machine().word_size));
}

bool ModuleCode::never_leaves(Routine& routine) {
  return std::ranges::all_of(exits(routine), &Exit::is_call) && !routine.scan_->returns;
}

bool ModuleCode::keeps_frame_pointer(Routine& routine) {
  if (!routine.keeps_frame_pointer_) {
    const std::vector<Exit>& all = exits(routine);
    const auto call = std::ranges::find_if(all, &Exit::is_call);
    routine.keeps_frame_pointer_ =
        call != all.end() && frame_at(call->address) == FrameKind::kLinked;
  }
  return *routine.keeps_frame_pointer_;
}

const std::vector<Routine*>& ModuleCode::implementations(Routine& resolver) {
  if (resolver.implementations_) return *resolver.implementations_;
  std::vector<Routine*>& found = resolver.implementations_.emplace();
  for (const ElfAddress address :
       idioms_.addresses_taken(file(), decode_range(file(), resolver.range))) {
    Routine* routine = routine_at(address);
    if (routine != nullptr && routine->range.begin == address) found.push_back(routine);
  }
  return found;
}

Destination ModuleCode::destination_of(const Instruction& branch) {
  if (branch.through_slot) return linkage_.through_slot(branch.target);
  return branch.target.known() ? Destination{Destination::Kind::kCode, branch.target}
                               : Destination();
}

std::optional<Destination> ModuleCode::call_starting_at(ElfAddress address) {
  const std::optional<Instruction> call = decode_instruction(file(), address);
  if (!call || call->flow != Flow::kCall) return std::nullopt;
  return destination_of(*call);
}

std::optional<Destination> ModuleCode::call_ending_at(ElfAddress address) {
  if (const uint8_t size = file().machine().instruction_size; size != 0)
    return call_starting_at(address - size);
  // Bytes that are no call hardly ever look like one to the very start of a routine, or through the
  // GOT.
  constexpr size_t kDistanceSize = 4;
  for (const std::string_view opcode : idioms_.call_opcodes) {
    const ElfAddress start = address - kDistanceSize - opcode.size();
    if (!file().code_at(start).starts_with(opcode)) continue;
    const Destination destination = call_starting_at(start).value_or(Destination());
    if (destination.kind == Destination::Kind::kAnywhere) continue;
    if (destination.kind != Destination::Kind::kCode) return destination;
    const Routine* target = routine_at(destination.address);
    if (target != nullptr && target->range.begin == destination.address) return destination;
  }
  return std::nullopt;
}

FrameKind ModuleCode::frame_at(ElfAddress address) {
  const auto [known, is_new] = frames_.try_emplace(address, FrameKind::kUndescribed);
  if (!is_new) return known->second;
  const std::optional<UnwindRule> rule = binary_.unwind_table().rule_at(address);
  if (!rule) return known->second;
  if (rule->signal_frame) return known->second = FrameKind::kSignal;
  if (rule->outermost) return known->second = FrameKind::kOutermost;
  const bool is_linked = idioms_.has_frame_record(file(), *rule, address);
  return known->second = is_linked ? FrameKind::kLinked : FrameKind::kUnlinked;
}

}  // namespace inlinegrind
