// A sample holds a thread's registers and a copy of the top of its stack. For every instruction,
// call-frame information says where the frame begins (the CFA) and where the caller's registers
// were saved. Applying that rule gives the caller's registers, and so the next address to look up.
// The rule depends on the address alone, so it is fetched once for each location, and the loop only
// reads stack words in place. Where the binary has no rule, one is inferred from the code. Failing
// that, one step follows the frame pointer, and is counted as a guess. A return address is kept
// only if it lies in mapped code, and the stack pointer may only rise, so garbage ends a stack and
// does not extend it. Each stack is first tried as one of plain frames (see PlainSteps), which
// gives the same result in less time.
#include "replay/unwind/unwinder.h"

#include <functional>

namespace inlinegrind {
namespace {

constexpr uint64_t kLargestSignalFrame = 16 << 10;

constexpr Unwound kRefuted{.end = StackEnd::kNoRule, .refuted = true};

enum class StepResult : uint8_t { kDone, kOutsideCopy, kImpossible };

/// Replaces a frame's registers by its caller's.
class FrameStepper {
 public:
  FrameStepper(const Unwinding& unwinding, Registers& registers, StackCopy stack)
      : names_(unwinding.registers),
        record_(unwinding.frame_record),
        registers_(registers),
        stack_(stack) {}

  StepResult by_rule(const UnwindRule& rule) {
    uint64_t cfa = 0;
    if (rule.cfa_expression.empty()) {
      if (!registers_.has(rule.cfa_register)) return StepResult::kImpossible;
      cfa = registers_[rule.cfa_register] + static_cast<uint64_t>(rule.cfa_offset);
    } else if (const auto value = evaluate(rule.cfa_expression, 0, registers_, stack_)) {
      cfa = *value;
    } else {
      return StepResult::kOutsideCopy;
    }
    if (!rule.signal_frame && registers_.has(names_.stack_pointer) &&
        cfa < registers_[names_.stack_pointer]) {
      return StepResult::kImpossible;
    }
    if (!rule.return_in_register) registers_.forget(names_.return_address);
    if (rule.computed.empty()) {
      registers_.set(names_.stack_pointer, cfa);
    } else {
      apply_computed(rule, cfa);
    }
    for (const UnwindRule::Slot& slot : std::span(rule.slots).first(rule.slot_count)) {
      const uint64_t address = cfa + static_cast<uint64_t>(slot.from_cfa);
      if (const auto word = stack_.word_at(address)) {
        registers_.set(slot.saved_register, *word);
      } else if (address >= stack_.address) {
        // A slot below the copy is different: an epilogue has just restored that register.
        registers_.forget(slot.saved_register);
      }
    }
    return registers_.has(names_.return_address) ? StepResult::kDone : StepResult::kOutsideCopy;
  }

  StepResult by_frame_pointer() {
    constexpr uint64_t kLargestFrame = 1 << 20;
    const uint64_t frame = registers_[names_.frame_pointer];
    const uint64_t floor =
        registers_.has(names_.stack_pointer) ? registers_[names_.stack_pointer] : floor_;
    if (!record_ || !registers_.has(names_.frame_pointer) ||
        (frame & (stack_.word_size - 1U)) != 0 || frame - floor > kLargestFrame)
      return StepResult::kImpossible;
    const auto callers_frame = stack_.word_at(frame + record_->callers_frame_at);
    const auto return_address = stack_.word_at(frame + record_->return_address_at);
    if (!callers_frame || !return_address) return StepResult::kOutsideCopy;
    registers_.set(names_.frame_pointer, *callers_frame);
    registers_.set(names_.return_address, *return_address);
    floor_ = frame + record_->return_address_at + stack_.word_size;
    registers_.set(names_.stack_pointer, floor_);
    if (!record_->ends_frame) registers_.forget(names_.stack_pointer);
    return StepResult::kDone;
  }

 private:
  void apply_computed(const UnwindRule& rule, uint64_t cfa) {
    const Registers callee = registers_;
    registers_.set(names_.stack_pointer, cfa);
    for (const UnwindRule::Computed& computed : rule.computed) {
      std::optional<uint64_t> value = evaluate(computed.expression, cfa, callee, stack_);
      if (value && !computed.gives_value) value = stack_.word_at(*value);
      if (value) {
        registers_.set(computed.saved_register, *value);
      } else {
        registers_.forget(computed.saved_register);
      }
    }
  }

  RegisterNames names_;
  std::optional<FrameRecord> record_;
  Registers& registers_;
  StackCopy stack_;
  uint64_t floor_ = 0;
};

}  // namespace

Unwound Unwinder::unwind(const AddressSpace& space, const Arch& machine, const Registers& registers,
                         std::string_view stack, std::vector<LocationId>& frames,
                         std::vector<uint64_t>& stack_pointers) {
  const Unwinding& unwinding = *machine.unwinding;
  const StackCopy copy{registers[unwinding.registers.stack_pointer], stack, machine.word_size};
  const size_t earlier_frames = frames.size();
  const size_t earlier_pointers = stack_pointers.size();
  const auto describe = [&](PlainStep& step, bool is_return) {
    step.location = locator_.locate(space, step.address, is_return);
    if (const UnwindRule* rule = rule_for(step.location).rule)
      step.rule = PlainRule(*rule, unwinding.registers);
  };
  const auto visit = [&](const PlainStep& step, uint64_t stack_pointer) {
    frames.push_back(step.location);
    stack_pointers.push_back(stack_pointer);
  };
  PlainSteps& steps = plain_steps_ ? *plain_steps_ : plain_steps_.emplace();
  if (const auto end = steps.walk(space, unwinding, registers, copy, describe, visit))
    return {*end};
  frames.resize(earlier_frames);
  stack_pointers.resize(earlier_pointers);
  return walk_any(space, unwinding, registers, copy, frames, stack_pointers, {});
}

Unwound Unwinder::adopt(const AddressSpace& space, const WalkedStack& walked,
                        std::vector<LocationId>& frames, std::vector<uint64_t>& stack_pointers) {
  bool is_return = false;
  for (const WalkedFrame& frame : walked.frames) {
    frames.push_back(locator_.locate(space, frame.address, std::exchange(is_return, true)));
    stack_pointers.push_back(frame.stack_pointer);
  }
  return {walked.end};
}

Unwound Unwinder::walk_any(const AddressSpace& space, const Unwinding& unwinding,
                           Registers registers, StackCopy stack, std::vector<LocationId>& frames,
                           std::vector<uint64_t>& stack_pointers, Trial trial) {
  const RegisterNames& names = unwinding.registers;
  const bool is_trial = trial.stage != nullptr;
  FrameStepper stepper(unwinding, registers, stack);
  Unwound result;
  const auto ending = [&](StackEnd end) { return Unwound{end, result.guessed}; };
  RuntimeAddress address(registers[names.program_counter]);
  bool is_return = false;
  bool by_guess = false;
  bool left_signal_stack = false;
  for (size_t left = most_frames_in(stack); left > 0; --left) {
    LocationId location = locator_.locate(space, address, is_return);
    const CachedRule cached = rule_for(location);
    const UnwindRule* rule =
        trial.stage != nullptr ? std::exchange(trial.stage, nullptr) : cached.rule;
    if (is_trial && is_return && !is_return_target(location)) return kRefuted;
    if (is_return && !cached.mapped) return ending(StackEnd::kNoRule);
    result.guessed = result.guessed || by_guess;
    // A signal handler returns to the trampoline's first byte, with no call before it.
    if (rule != nullptr && rule->signal_frame) location = locator_.locate(space, address, false);
    frames.push_back(location);
    stack_pointers.push_back(registers.has(names.stack_pointer) ? registers[names.stack_pointer]
                                                                : 0);
    if (rule != nullptr && rule->outermost) return result;
    if (rule != nullptr && !rule->stages.empty() && !is_return) {
      Unwound rest = walk_stages(space, unwinding, registers, stack, frames, stack_pointers, *rule,
                                 trial.depth + 1);
      rest.guessed = rest.guessed || result.guessed;
      if (left_signal_stack && rest.end != StackEnd::kComplete) rest.end = StackEnd::kOtherStack;
      return rest;
    }
    if (rule != nullptr && rule->return_in_register && is_return && !rule->signal_frame)
      return ending(StackEnd::kNoRule);

    if (rule != nullptr && rule->follows_clone && registers.has(names.system_call_result) &&
        registers[names.system_call_result] == 0) {
      return result;
    }

    const Registers callee = registers;
    StepResult step = rule != nullptr ? stepper.by_rule(*rule) : StepResult::kImpossible;
    const RuntimeAddress returns_to(registers[names.return_address] & unwinding.address_mask);
    if (step == StepResult::kDone && rule->is_inferred &&
        !is_return_target(locator_.locate(space, returns_to, true))) {
      registers = callee;
      step = StepResult::kImpossible;
    }
    by_guess = step == StepResult::kImpossible;
    if (by_guess && is_trial && rule != nullptr) return kRefuted;
    if (by_guess) step = stepper.by_frame_pointer();
    if (step != StepResult::kDone) {
      if (left_signal_stack) return ending(StackEnd::kOtherStack);
      return ending(step == StepResult::kOutsideCopy ? StackEnd::kCopyExhausted
                                                     : StackEnd::kNoRule);
    }

    if (!by_guess && rule->signal_frame) {
      left_signal_stack =
          registers[names.stack_pointer] - callee[names.stack_pointer] > kLargestSignalFrame;
    }
    is_return = by_guess || !rule->signal_frame;
    const uint64_t next = registers[is_return ? names.return_address : names.program_counter];
    if (next == 0 && !by_guess) return is_trial ? kRefuted : result;
    address = RuntimeAddress(next & unwinding.address_mask);
  }
  return ending(StackEnd::kNoRule);
}

// The stack is walked once for each stage. A wrong stage soon takes some other word for a return
// address, and is refuted. It survives if that word happens to be one: the link register after a
// call, the next frame's, or one left over from earlier calls. It then differs from the right stage
// only in its first frames. So the callers that all survivors share are true ones.
Unwound Unwinder::walk_stages(const AddressSpace& space, const Unwinding& unwinding,
                              const Registers& registers, StackCopy stack,
                              std::vector<LocationId>& frames,
                              std::vector<uint64_t>& stack_pointers, const UnwindRule& rule,
                              int depth) {
  constexpr int kDeepestTrial = 3;
  constexpr size_t kConvincingFrames = 5;
  struct Walk {
    Unwound result;
    std::vector<LocationId> frames;
    std::vector<uint64_t> stack_pointers;
  };
  if (depth > kDeepestTrial) return {StackEnd::kNoRule};
  std::vector<Walk> walks;
  for (const UnwindRule& stage : rule.stages) {
    Walk& walk = walks.emplace_back();
    walk.result = walk_any(space, unwinding, registers, stack, walk.frames, walk.stack_pointers,
                           {&stage, depth});
    if (walk.result.refuted) walks.pop_back();
  }
  if (walks.empty()) return kRefuted;

  // A walk that ends in code without a rule cannot be refuted, so it yields to a convincing one.
  const auto is_whole = [](const Walk& walk) { return walk.result.end == StackEnd::kComplete; };
  const auto is_long = [](const Walk& walk) { return walk.frames.size() >= kConvincingFrames; };
  if (std::ranges::any_of(walks, is_whole)) {
    std::erase_if(walks, std::not_fn(is_whole));
  } else if (const auto convincing = std::ranges::find_if(walks, is_long);
             convincing != walks.end()) {
    std::erase_if(walks, [&, last = convincing->frames.back()](const Walk& walk) {
      return walk.result.end == StackEnd::kNoRule && !is_long(walk) && walk.frames.back() != last;
    });
  }

  const Walk& shortest =
      *std::ranges::min_element(walks, {}, [](const Walk& walk) { return walk.frames.size(); });
  Unwound result = shortest.result;
  // Each walk begins with the frame itself, which the caller has appended.
  auto shared_end = shortest.frames.rend() - 1;
  for (const Walk& walk : walks) {
    shared_end = std::mismatch(shortest.frames.rbegin(), shared_end, walk.frames.rbegin()).first;
    result.ambiguous = result.ambiguous || walk.frames != shortest.frames;
  }
  const ptrdiff_t shared = shared_end - shortest.frames.rbegin();
  frames.insert(frames.end(), shortest.frames.end() - shared, shortest.frames.end());
  stack_pointers.insert(stack_pointers.end(), shortest.stack_pointers.end() - shared,
                        shortest.stack_pointers.end());
  if (shared == 0 && result.end == StackEnd::kComplete) result.end = StackEnd::kNoRule;
  return result;
}

bool Unwinder::returns_by_register(LocationId leaf) {
  const UnwindRule* rule = rule_for(leaf).rule;
  return rule != nullptr && rule->return_in_register;
}

bool Unwinder::is_return_target(LocationId id) {
  const auto [known, is_new] = return_targets_.try_emplace(id, false);
  if (!is_new) return known->second;
  const CachedRule cached = rule_for(id);
  if (!cached.mapped) return false;
  const Location& location = profile_.locations[id];
  Binary* binary = binaries_.get(profile_, location.module);
  return known->second =
             binary == nullptr || !binary->file().has_code() ||
             (cached.rule != nullptr && cached.rule->signal_frame) ||
             follows_call(binary->file(), binary->address_of(location.meant_offset()) + 1);
}

Unwinder::CachedRule Unwinder::look_up(LocationId id) {
  const Location& location = profile_.locations[id];
  CachedRule cached{.looked_up = true, .mapped = location.module != kUnknownModule};
  std::optional<UnwindRule> rule = locator_.generated().rule_at(id);
  if (Binary* binary = binaries_.get(profile_, location.module)) {
    const ElfAddress address = binary->address_of(location.meant_offset());
    if (address.known()) rule = binary->unwind_table().rule_at(address);
    const std::optional<Unwinding>& unwinding = binary->file().machine().unwinding;
    if (!rule && address.known() && unwinding && unwinding->infer_rule != nullptr &&
        profile_.modules()[location.module].kind == ModuleKind::kUser) {
      rule = unwinding->infer_rule(*binary, address + (location.is_return ? 1 : 0),
                                   location.is_return);
    }
  }
  if (!rule) return cached;
  // A few hundred distinct rules serve all addresses, and so stay in the processor's cache.
  std::forward_list<UnwindRule>& similar = rules_[{rule->cfa_offset, rule->slot_count}];
  const auto known = std::find(similar.begin(), similar.end(), *rule);
  cached.rule = known != similar.end() ? &*known : &similar.emplace_front(std::move(*rule));
  return cached;
}

}  // namespace inlinegrind
