#include "replay/unwind/stack_walker.h"

namespace inlinegrind {

std::optional<StackEnd> StackWalker::walk(const AddressSpace& space, const Arch& machine,
                                          const Registers& registers, std::string_view stack,
                                          std::vector<WalkedFrame>& frames) {
  const Unwinding& unwinding = *machine.unwinding;
  const auto describe = [&](PlainStep& step, bool is_return) {
    const RuntimeAddress meant = is_return ? step.address - 1 : step.address;
    const Mapping* mapping = space.find(meant);
    if (mapping == nullptr || mapping->named_code != nullptr) return;
    if (Binary* binary = binaries_.opened(mapping->module)) {
      const ElfAddress address = binary->address_of(mapping->placement.offset_of(meant));
      step.rule = rule_at(*binary, address, unwinding.registers);
    } else {
      step.tag = PlainStep::kUncached;  // It may be open next time.
    }
  };
  const auto visit = [&](const PlainStep& step, uint64_t stack_pointer) {
    frames.push_back({step.address, stack_pointer});
  };
  const StackCopy copy{registers[unwinding.registers.stack_pointer], stack, machine.word_size};
  const size_t earlier_frames = frames.size();
  const auto end = steps_.walk(space, unwinding, registers, copy, describe, visit);
  if (!end) frames.resize(earlier_frames);
  return end;
}

PlainRule StackWalker::rule_at(Binary& binary, ElfAddress address, const RegisterNames& names) {
  // Each table maps its file once more, and `perf inject --jit` makes a file of each function.
  constexpr size_t kMostTables = 256;
  if (!address.known()) return {};
  auto entry = rules_.find(&binary);
  if (entry == rules_.end()) {
    if (rules_.size() == kMostTables) return {};
    entry = rules_.emplace(&binary, Rules{binary.open_unwind_table()}).first;
  }
  auto& [table, known] = entry->second;
  if (const auto found = known.find(address); found != known.end()) return found->second;
  const std::optional<UnwindRule> rule = table.rule_at(address);
  return known[address] = rule ? PlainRule(*rule, names) : PlainRule();
}

}  // namespace inlinegrind
