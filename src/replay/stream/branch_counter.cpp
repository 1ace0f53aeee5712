// A sample lists the last branches taken. From one branch's target to the next one's source the
// code ran straight, so every instruction between them ran once. Their callers come from the
// sampled stack, which holds after the newest branch: undoing the branches one by one gives the
// callers at the oldest, and replaying them gives the callers of every range. A range that the
// code does not allow, as an interrupt leaves, cuts the chain, and older ranges lose their callers.
// Ranges are decoded once and counted as wholes; only finish() spreads them over instructions.
#include "replay/stream/branch_counter.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {

Cost BranchCounter::weight_for(std::string_view event, Cost period, size_t branches) {
  const std::string name = absl::AsciiStrToLower({event.data(), event.size()});
  const bool counts_taken = contains(name, "near_taken") || contains(name, "ex_ret_brn_tkn") ||
                            contains(name, "taken_branch") || contains(name, "taken-branch") ||
                            name.starts_with("branch-brs") || name.starts_with("r20c4");
  if (!counts_taken || branches < 2) return 1;
  const auto ranges = static_cast<Cost>(branches - 1);
  return std::max<Cost>(1, period / ranges + (2 * (period % ranges) >= ranges ? 1 : 0));
}

BranchCounter::Code BranchCounter::code_at(LocationId location) {
  if (code_.grown_to(location).looked_up) return code_[location];
  const Location place = profile_.locations[location];
  Code code{.looked_up = true};
  Binary* binary = place.naming == Naming::kNone ? binaries_.get(profile_, place.module) : nullptr;
  if (binary != nullptr && binary->file().has_code() && can_decode(binary->file().machine())) {
    const ElfAddress address = binary->address_of(place.offset);
    const std::span<const Symbol> aliases = binary->symbols().at(address);
    code.binary = binary;
    code.instruction = decode_instruction(binary->file(), address);
    code.function = aliases.data();
    if (code.instruction && code.instruction->flow == Flow::kCall) {
      code.return_site =
          profile_.locations.intern({.module = place.module,
                                     .offset = place.offset + code.instruction->length,
                                     .is_return = true});
    }
  }
  return code_[location] = code;
}

BranchCounter::RangeId BranchCounter::range_between(LocationId first, LocationId last) {
  RangeId& id = range_index_[{first, last}];
  if (!id) id = ranges_.push(decode(first, last));
  return id;
}

// Interrupts leave ranges that run backwards, leave their function or cross a branch always taken.
BranchCounter::Range BranchCounter::decode(LocationId first, LocationId last) {
  const Code from = code_at(first);
  const Code to = code_at(last);
  if (from.binary == nullptr || to.binary == nullptr) return {Verdict::kNoCode};
  // Stubs of the PLT run on into one another, and so do its symbols.
  const auto is_stub = [](const Symbol* symbol) {
    return symbol == nullptr || symbol->name.ends_with("@plt");
  };
  const bool same_function =
      from.function == to.function || (is_stub(from.function) && is_stub(to.function));
  if (from.binary != to.binary || !from.instruction || !to.instruction || !same_function ||
      to.instruction->flow == Flow::kNext) {
    return {Verdict::kImpossible};
  }
  const Location start = profile_.locations[first];
  std::vector<FileOffset> offsets;
  for (auto at = from.instruction; at && at->address <= to.instruction->address;
       at = decode_instruction(from.binary->file(), at->end())) {
    offsets.push_back(start.offset + (at->address - from.instruction->address));
    if (at->address == to.instruction->address) {
      Range range{Verdict::kExecuted};
      for (const FileOffset offset : offsets) {
        range.instructions.push_back(
            profile_.locations.intern({.module = start.module, .offset = offset}));
      }
      return range;
    }
    if (at->flow != Flow::kNext && at->flow != Flow::kConditionalJump) break;
  }
  return {Verdict::kImpossible};
}

/// The callers in force after the newest branch, outermost first.
BranchCounter::Context BranchCounter::sampled_context(std::span<const LocationId> stack,
                                                      LocationId newest_target) {
  // The sample may lie in the kernel, above the code that the branches describe.
  const auto in_kernel = [&](LocationId location) {
    return is_kernel(profile_.modules()[profile_.locations[location].module].kind);
  };
  while (!stack.empty() && in_kernel(stack.front()) && !in_kernel(newest_target))
    stack = stack.subspan(1);
  if (stack.size() > 1) {
    const Code leaf = code_at(stack.front());
    const Code target = code_at(newest_target);
    if (leaf.binary == target.binary && leaf.function == target.function)
      return {stack.rbegin(), stack.rend() - 1};
  }
  return {locator_.truncation_mark()};
}

/// Steps `context` back over one branch. False if the branch cannot have led to it.
bool BranchCounter::undo(const Branch& branch, Context& context) {
  const Code source = code_at(branch.from);
  if (!source.instruction) return false;
  if (source.instruction->flow == Flow::kReturn) {
    Location return_site = profile_.locations[branch.to];
    return_site.is_return = true;
    context.push_back(profile_.locations.intern(return_site));
  } else if (source.return_site && !context.empty() && context.back() == source.return_site) {
    // If the innermost caller is not this call, the stack was taken in a prologue and already lacks
    // the frame.
    context.pop_back();
  }
  return true;
}

void BranchCounter::add(std::span<const Branch> branches, std::span<const LocationId> stack,
                        LabelsId labels, Cost weight) {
  if (branches.size() < 2) return;
  // Undo the branches back to the oldest that can be trusted, then replay them. Going forward puts
  // back the callers that only a branch shows.
  Context context = sampled_context(stack, branches.front().to);
  size_t newest = 0;
  for (size_t index = 0; index + 1 < branches.size(); ++index) {
    ++ranges_seen_;
    const Verdict verdict =
        ranges_[range_between(branches[index + 1].to, branches[index].from)].verdict;
    if (verdict == Verdict::kExecuted && undo(branches[index], context)) continue;
    ++(verdict == Verdict::kNoCode ? without_code_ : impossible_);
    replay(branches.subspan(newest, index + 1 - newest), context, labels, weight);
    context = {locator_.truncation_mark()};
    newest = index + 1;
  }
  replay(branches.subspan(newest), context, labels, weight);
}

/// Counts the ranges from the oldest to the newest. The last of `branches` only marks where the
/// oldest range starts, and `oldest` holds the callers at that point.
void BranchCounter::replay(std::span<const Branch> branches, const Context& oldest, LabelsId labels,
                           Cost weight) {
  if (branches.size() < 2) return;
  StackId callers;
  for (const LocationId caller : oldest) callers = profile_.stacks.intern({callers, caller});
  for (size_t index = branches.size() - 1; index-- > 0;) {
    const Branch& branch = branches[index];
    runs_.add({callers, range_between(branches[index + 1].to, branch.from), labels}, weight);
    const Code source = code_at(branch.from);
    const Flow flow = source.instruction->flow;
    if (flow == Flow::kReturn) {
      if (callers && profile_.stacks[callers].location != locator_.truncation_mark())
        callers = profile_.stacks[callers].caller;
      continue;
    }
    const Code target = code_at(branch.to);
    if (flow == Flow::kCall) {
      callers = profile_.stacks.intern({callers, source.return_site});
    } else {
      jumps_.add({branch.from, branch.to, labels, flow == Flow::kConditionalJump}, weight);
    }
    const bool is_tail_call = target.function != source.function && target.function != nullptr &&
                              target.instruction &&
                              target.function->range.begin == target.instruction->address &&
                              !contains(target.function->name, ".cold");
    if (flow == Flow::kCall || is_tail_call)
      entries_.add({profile_.stacks.intern({callers, branch.to}), labels}, weight);
  }
}

void BranchCounter::finish(ProfileBuilder& builder, Diagnostics& diagnostics,
                           const std::string& input) {
  const auto lose = [&](int64_t ranges, std::string_view brief, std::string_view what) {
    diagnostics.lose(
        {LossKind::kUncounted, ranges, ranges_seen_, brief,
         fmt::format("{}: {} of {} between branches ({}) {}", printable(input), with_commas(ranges),
                     count_of(static_cast<uint64_t>(ranges_seen_), "range"),
                     percent(ranges, ranges_seen_), what)});
  };
  lose(without_code_, "of branch ranges without code",
       "lie in code that is not at hand; their instruction, call and jump counts are lost");
  lose(impossible_, "of branch ranges impossible", "cannot have executed and are not counted");
  if (runs_.keys.empty()) return;
  const EventId instructions =
      builder.add_event({EventList::name_for(Role::kInstructions), "count",
                         "Instructions executed between recorded branches"});
  const EventId entries = builder.add_event(
      {EventList::name_for(Role::kEntries), "count", "Calls among recorded branches"});

  absl::flat_hash_map<std::pair<LocationId, LabelsId>, Cost> executed;
  for (const auto run : runs_.keys.ids()) {
    const auto [callers, range, labels] = runs_.keys[run];
    for (const LocationId instruction : ranges_[range].instructions) {
      profile_.add_cost(
          profile_.add_sample({profile_.stacks.intern({callers, instruction}), labels}),
          instructions, runs_.counts[run]);
      executed[{instruction, labels}] += runs_.counts[run];
    }
  }
  for (const auto entry : entries_.keys.ids()) {
    profile_.add_cost(profile_.add_sample(entries_.keys[entry]), entries, entries_.counts[entry]);
  }
  for (const auto id : jumps_.keys.ids()) {
    const Transfer& jump = jumps_.keys[id];
    profile_.add_jump(
        jump, {jumps_.counts[id],
               jump.conditional ? executed[{jump.source, jump.labels}] : jumps_.counts[id]});
  }
}

}  // namespace inlinegrind
