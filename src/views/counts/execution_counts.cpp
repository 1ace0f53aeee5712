// Every function that the profile touches is decoded whole, so that what did not run has a count
// too. Valgrind and branch records count instructions. Samples measure time, which is averaged over
// each basic block, taken for its count, and balanced with the counts of its neighbours.
//
// A direct call or jump is taken as often as it runs. For any other, Valgrind and branch records
// count the targets. Samples have only stacks, which show how long each callee ran and not how
// often. So a callee's entries are shared among its callers as its time is, and each call's count
// is then divided in the proportions of those shares.
#include "views/counts/execution_counts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/text/wording.h"
#include "binary/elf/relocations.h"
#include "views/counts/block_flow.h"

namespace inlinegrind {
namespace {

/// One sample adds so much to the counts of its block together, which leaves their mean some
/// digits.
constexpr double kCountPerSample = 1000;
/// A file is another build if more than 1 address in so many lies inside an instruction.
constexpr size_t kAddressesPerMisfit = 50;

double ratio_of(Cost part, Cost whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

bool is_direct(const Instruction& branch) { return branch.target.known() && !branch.through_slot; }

TakenBranch* branch_to(CountedInstruction& source, CountedFileId file, ElfAddress target) {
  const auto found = std::ranges::find_if(source.taken, [&](const TakenBranch& branch) {
    return branch.file == file && branch.target == target;
  });
  return found != source.taken.end() ? &*found : nullptr;
}

class ExecutionCounter {
 public:
  ExecutionCounter(const Profile& profile, CountedFiles& files)
      : profile_(profile),
        files_(files),
        event_(counted_event(profile)),
        source_(count_source(profile)),
        file_of_(profile.modules().size()),
        places_(profile.locations.size()) {
    for (const CountedFileId id : files.ids()) {
      if (files[id].binary == nullptr) continue;
      for (const ModuleId module : files[id].modules) file_of_[module] = id;
    }
  }

  void run() {
    const IdVector<CountedFileId, std::string> doubts = add_costs();
    for (const JumpId jump : profile_.jumps().ids()) {
      const Transfer& ends = profile_.jumps()[jump];
      add_branch(place_of(ends.source), place_of(ends.target), profile_.jump_counts(jump).taken);
    }
    const bool has_counted_calls = add_calls();
    count_instructions();
    if (!has_counted_calls) divide_indirect_calls();
    for_each_function([&](CountedFileId file, CountedFunction& function) {
      take_direct_branches(file, function);
    });
    if (source_ == CountSource::kBranchRecords) remove_tail_callees();
    count_entries();
    for (const CountedFileId id : files_.ids()) {
      if (!doubts[id].empty()) files_[id].reject(doubts[id]);
    }
  }

 private:
  /// A location in the counted code. All members are null for any other.
  struct Place {
    CountedFileId file;
    CountedFunction* function = nullptr;
    CountedInstruction* instruction = nullptr;
    /// The location's address is that of the instruction's first byte.
    bool is_at_start = false;
  };

  template <class Visit>
  void for_each_function(Visit visit) {
    for (const CountedFileId id : files_.ids()) {
      for (auto& [start, function] : files_[id].functions) visit(id, function);
    }
  }

  CountedFunction* function_over(CountedFile& file, ElfAddress address) {
    const std::span<const Symbol> aliases = file.binary->symbols().at(address);
    if (aliases.empty() || is_in_plt(file.binary->file(), address)) return nullptr;
    const ElfRange range = aliases.front().range;
    if (const auto known = file.functions.find(range.begin); known != file.functions.end())
      return &known->second;
    const std::vector<Instruction> code = decode_range(file.binary->file(), range);
    if (code.empty()) return nullptr;
    CountedFunction& function = file.functions[range.begin];
    function = {aliases.data(), std::vector<CountedInstruction>(code.begin(), code.end())};
    mark_blocks(function.code);
    return &function;
  }

  const Place& place_of(LocationId id) {
    std::optional<Place>& place = places_[id];
    if (place) return *place;
    place = Place();
    const Location& location = profile_.locations[id];
    const CountedFileId file = file_of_[location.module];
    if (!file || location.shown_address() == 0) return *place;
    const ElfAddress address = location.address.known()
                                   ? location.address - (location.is_return ? 1 : 0)
                                   : files_[file].binary->address_of(location.meant_offset());
    CountedFunction* function = address.known() ? function_over(files_[file], address) : nullptr;
    if (function == nullptr) return *place;
    if (CountedInstruction* instruction = instruction_over(function->code, address))
      place = Place{file, function, instruction, instruction->address == address};
    return *place;
  }

  /// Like place_of(), for a caller. Not every input says that its address follows the call.
  Place call_at(LocationId id) {
    Place place = place_of(id);
    if (place.is_at_start && place.instruction->flow == Flow::kNext &&
        place.instruction != place.function->code.data()) {
      --place.instruction;
    }
    return place.instruction != nullptr && place.instruction->flow == Flow::kCall ? place : Place();
  }

  /// Returns, for each file, why it cannot be the build that ran.
  IdVector<CountedFileId, std::string> add_costs() {
    IdVector<CountedFileId, size_t> addresses(files_.size());
    IdVector<CountedFileId, size_t> misfits(files_.size());
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      if (!stack || profile_.cost(sample, event_) == 0) continue;
      const LocationId leaf = profile_.stacks[stack].location;
      const bool is_new = !places_[leaf];
      const Place& place = place_of(leaf);
      if (place.instruction == nullptr) continue;
      place.instruction->cost += profile_.cost(sample, event_);
      if (!is_new || profile_.locations[leaf].is_return) continue;
      ++addresses[place.file];
      misfits[place.file] += place.is_at_start ? 0 : 1;
    }
    IdVector<CountedFileId, std::string> doubts(files_.size());
    for (const CountedFileId id : files_.ids()) {
      if (misfits[id] * kAddressesPerMisfit <= addresses[id]) continue;
      doubts[id] = fmt::format(
          "is not the build that ran, as {} of the addresses start no instruction; record again",
          percent(static_cast<Cost>(misfits[id]), static_cast<Cost>(addresses[id])));
    }
    return doubts;
  }

  static void add_branch(const Place& from, const Place& to, Cost count) {
    if (from.instruction != nullptr && to.instruction != nullptr)
      add_branch(*from.instruction, {to.file, to.instruction->address, count});
  }

  static void add_branch(CountedInstruction& source, const TakenBranch& branch) {
    if (branch.count <= 0) return;
    if (TakenBranch* known = branch_to(source, branch.file, branch.target)) {
      add_checked(known->count, branch.count);
    } else {
      source.taken.push_back(branch);
    }
  }

  /// Returns whether the calls were counted. If not, they hold the cost of their callees for now.
  bool add_calls() {
    if (!profile_.arcs().empty()) {
      add_arcs();
      return source_ != CountSource::kSamples;
    }
    if (source_ == CountSource::kValgrind && !profile_.counted_calls.empty()) {
      const IdVector<FunctionId, Place> starts = starts_of_functions();
      for (const auto& [call, count] : profile_.counted_calls)
        add_counted_call(place_of(call.first), starts[call.second], count);
      return true;
    }
    const EventId entries = profile_.events().with_role(Role::kEntries);
    IdVector<StackId, Cost> costs(profile_.stacks.size());
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      if (stack && profile_.kind_at(profile_.stacks[stack].location) != FunctionKind::kWait)
        costs[stack] += profile_.cost(sample, entries ? entries : event_);
    }
    // A stack's id is greater than its caller's.
    for (size_t index = costs.size(); index-- > 0;) {
      const StackId stack(index);
      const StackNode node = profile_.stacks[stack];
      if (!node.caller || costs[stack] == 0) continue;
      const LocationId caller = profile_.stacks[node.caller].location;
      if (entries) {
        add_branch(call_at(caller), place_of(node.location), costs[stack]);
      } else {
        add_callee_cost(call_at(caller), place_of(node.location), costs[stack]);
        costs[node.caller] += costs[stack];
      }
    }
    return static_cast<bool>(entries);
  }

  /// For each outer function that has a cost, the start of the symbol in which that lies.
  IdVector<FunctionId, Place> starts_of_functions() const {
    IdVector<FunctionId, Place> starts(profile_.functions.size());
    for (const LocationId id : places_.ids()) {
      if (!places_[id] || places_[id]->function == nullptr) continue;
      Place& start = starts[profile_.outer_function(id)] = *places_[id];
      start.instruction = start.function->code.data();
    }
    return starts;
  }

  /// Our own call graphs have arcs to inlined functions too, and may not say where a callee starts.
  void add_arcs() {
    const IdVector<FunctionId, Place> starts = starts_of_functions();
    for (const ArcId arc : profile_.arcs().ids()) {
      const Transfer& call = profile_.arcs()[arc];
      const Place& from = place_of(call.source);
      const bool has_target = profile_.locations[call.target].shown_address() != 0;
      const Place& to =
          has_target ? place_of(call.target) : starts[profile_.outer_function(call.target)];
      const bool is_inlined = to.function != nullptr && to.function == from.function &&
                              (!has_target || to.instruction != to.function->code.data());
      if (is_inlined) continue;
      if (source_ == CountSource::kSamples) {
        add_callee_cost(call_at(call.source), to, profile_.inclusive_costs(arc)[event_.index()]);
      } else {
        add_counted_call(from, to, profile_.call_count(arc));
      }
    }
  }

  void add_counted_call(const Place& from, const Place& to, Cost count) {
    add_branch(from, to, count);
    add_checked(calls_[from.instruction], count);
  }

  void add_callee_cost(const Place& from, const Place& to, Cost cost) {
    if (to.function != nullptr) add_checked(callee_costs_[to.function], cost);
    if (from.instruction == nullptr) return;
    from.instruction->is_on_a_stack = true;
    add_checked(call_costs_[from.instruction], cost);
    if (to.function != nullptr)
      add_branch(*from.instruction, {to.file, to.function->code.front().address, cost});
  }

  void count_instructions() {
    const double scale = kCountPerSample * samples_per_cost(profile_);
    for_each_function([&](CountedFileId file, CountedFunction& function) {
      if (source_ == CountSource::kSamples) {
        average_over_blocks(function.code, scale);
        return balance_flow(function.code, kCountPerSample, !call_costs_.empty());
      }
      for (CountedInstruction& one : function.code) one.count = one.cost;
      if (source_ == CountSource::kValgrind) correct_valgrind(file, function.code);
    });
  }

  /// Valgrind counts each round of a repeated instruction, as a jump to itself. It adds the
  /// instructions of a PLT stub to the call that enters it.
  void correct_valgrind(CountedFileId file, std::span<CountedInstruction> code) {
    for (size_t index = 0; index < code.size(); ++index) {
      CountedInstruction& one = code[index];
      const auto limit = [&](Cost most) { one.count = std::clamp<Cost>(most, 0, one.count); };
      if (!one.repeats && !(is_direct(one) && is_in_plt(files_[file].binary->file(), one.target)))
        continue;
      if (const TakenBranch* rounds = branch_to(one, file, one.address)) {
        limit(one.count - rounds->count);
      } else if (!one.starts_block && code[index - 1].flow == Flow::kNext) {
        limit(code[index - 1].count);
      } else if (one.repeats && index + 1 < code.size()) {
        limit(code[index + 1].count);
      } else if (one.flow != Flow::kConditionalJump && calls_.contains(&one)) {
        limit(calls_[&one]);
      }
    }
  }

  CountedFunction* callee_of(const TakenBranch& branch) {
    const auto found = files_[branch.file].functions.find(branch.target);
    return found != files_[branch.file].functions.end() ? &found->second : nullptr;
  }

  void divide_indirect_calls() {
    const auto entries_through = [&](const TakenBranch& branch) {
      const CountedFunction* callee = callee_of(branch);
      return static_cast<double>(std::max<Cost>(1, callee->code.front().count)) *
             ratio_of(branch.count, callee_costs_[callee]);
    };
    for (const auto& [call, cost] : call_costs_) {
      double entries = 0;
      Cost in_counted_files = 0;
      for (const TakenBranch& branch : call->taken) {
        entries += entries_through(branch);
        in_counted_files += branch.count;
      }
      const double calls = static_cast<double>(call->count) * ratio_of(in_counted_files, cost);
      for (TakenBranch& branch : call->taken)
        branch.count = std::llround(calls * entries_through(branch) / entries);
    }
  }

  /// Also drops the branches that the code does not allow, and orders the rest.
  static void take_direct_branches(CountedFileId file, CountedFunction& function) {
    for (CountedInstruction& one : function.code) {
      if (is_direct(one) && one.flow != Flow::kConditionalJump)
        one.taken = {{file, one.target, one.count}};
      std::erase_if(one.taken, [&](const TakenBranch& branch) {
        return branch.count <= 0 || one.flow == Flow::kNext || one.flow == Flow::kReturn ||
               (is_direct(one) && branch.target != one.target);
      });
      std::ranges::sort(one.taken, {}, [](const TakenBranch& branch) {
        return std::pair(branch.file, branch.target);
      });
    }
  }

  /// Branch records count the entry by a tail call under the call that is still open. It is taken
  /// off that call again, in the share of the callee's entries that end in the tail call.
  void remove_tail_callees() {
    absl::flat_hash_map<const CountedFunction*, std::vector<TakenBranch>> tail_calls;
    for_each_function([&](CountedFileId, CountedFunction& function) {
      for (const CountedInstruction& one : function.code) {
        for (const TakenBranch& branch : one.taken) {
          const CountedFunction* callee = callee_of(branch);
          if (one.flow != Flow::kCall && callee != nullptr && callee != &function)
            tail_calls[&function].push_back(branch);
        }
      }
    });
    for_each_function([&](CountedFileId, CountedFunction& function) {
      for (CountedInstruction& one : function.code) {
        if (one.flow != Flow::kCall || is_direct(one)) continue;
        for (const TakenBranch& entered : std::vector(one.taken)) {
          const CountedFunction* callee = callee_of(entered);
          for (const TakenBranch& tail : tail_calls[callee]) {
            TakenBranch* second = branch_to(one, tail.file, tail.target);
            const double share = std::min(1.0, ratio_of(tail.count, callee->code.front().count));
            if (second != nullptr)
              second->count -= std::llround(share * static_cast<double>(entered.count));
          }
        }
        std::erase_if(one.taken, [](const TakenBranch& branch) { return branch.count <= 0; });
      }
    });
  }

  /// The compiler scales all of a function's counts by its entries, and its first block may be too
  /// short to be sampled. So the calls to it and its exits have a say as well.
  void count_entries() {
    absl::flat_hash_map<const CountedFunction*, Cost> calls;
    absl::flat_hash_map<const CountedFunction*, Cost> exits;
    for_each_function([&](CountedFileId, CountedFunction& function) {
      for (const CountedInstruction& one : function.code) {
        for (const TakenBranch& branch : one.taken)
          add_checked(calls[callee_of(branch)], branch.count);
        const bool is_tail_call = one.flow == Flow::kJump && is_direct(one) &&
                                  !function.symbol->range.contains(one.target);
        if (one.flow == Flow::kReturn || is_tail_call) add_checked(exits[&function], one.count);
      }
    });
    for_each_function([&](CountedFileId, CountedFunction& function) {
      function.entries = function.code.front().count;
      if (source_ != CountSource::kSamples) return;
      const std::array estimates = {function.entries, calls[&function], exits[&function]};
      const Cost known = std::ssize(estimates) - std::ranges::count(estimates, 0);
      function.entries = std::reduce(estimates.begin(), estimates.end()) / std::max<Cost>(known, 1);
    });
  }

  const Profile& profile_;
  CountedFiles& files_;
  EventId event_;
  CountSource source_;
  IdVector<ModuleId, CountedFileId> file_of_;
  IdVector<LocationId, std::optional<Place>> places_;

  // Where calls were counted: how often each was made, to any module.
  absl::flat_hash_map<const CountedInstruction*, Cost> calls_;
  // Where they were not: the cost under each call, and under all calls of each function.
  absl::flat_hash_map<CountedInstruction*, Cost> call_costs_;
  absl::flat_hash_map<const CountedFunction*, Cost> callee_costs_;
};

/// How many of the samples that `count` counts fell in the files that can be used.
Cost samples_in_files(const Profile& profile, const CountedFiles& files, EventId count) {
  IdVector<ModuleId, bool> is_used(profile.modules().size());
  for (const CountedFile& file : files) {
    for (const ModuleId module : file.modules) is_used[module] = file.binary != nullptr;
  }
  Cost samples = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const StackId stack = profile.samples()[sample].stack;
    if (stack && is_used[profile.locations[profile.stacks[stack].location].module])
      samples += profile.cost(sample, count);
  }
  return samples;
}

}  // namespace

CountSource count_source(const Profile& profile) {
  if (profile.events().with_role(Role::kEntries)) return CountSource::kBranchRecords;
  return profile.events().with_role(Role::kInstructions) ? CountSource::kValgrind
                                                         : CountSource::kSamples;
}

double samples_per_cost(const Profile& profile) {
  constexpr Cost kAssumedSamples = 1'000'000;
  const EventId event = counted_event(profile);
  const EventId samples = profile.events().sample_count_of(event);
  return ratio_of(samples ? profile.total(samples) : kAssumedSamples, profile.total(event));
}

void count_executions(const Profile& profile, CountedFiles& files) {
  ExecutionCounter(profile, files).run();
}

std::string review_counts(const Profile& profile, const CountedFiles& files,
                          Diagnostics& diagnostics) {
  const EventList& events = profile.events();
  const CountSource source = count_source(profile);
  if (source == CountSource::kValgrind) {
    if (profile.jumps().empty()) {
      diagnostics.caution(
          "the profile has no jumps, so some counts are estimates; record with valgrind "
          "--dump-instr=yes --collect-jumps=yes, and convert that file itself");
    }
    for (const EventId event : events.ids()) {
      if (!events.own_count_of(event)) continue;
      diagnostics.caution("samples of {} do not add up with counted instructions, and are not used",
                          events[event].name);
    }
    return "counted instructions";
  }
  const bool has_branches = source == CountSource::kBranchRecords;
  const EventId count = events.sample_count_of(profile.default_event());
  if (!count) return has_branches ? "branch records" : events[profile.default_event()].name;
  // A sample's branch records cover 16 to 32 blocks.
  const Cost least = has_branches ? 1'000 : 10'000;
  const Cost samples = samples_in_files(profile, files, count);
  const std::string found = count_of(static_cast<uint64_t>(samples), "sample");
  if (samples < least) {
    diagnostics.caution(
        "the code to optimize has only {}, and should have {}; record a longer run, merge several, "
        "or use --recorder valgrind",
        found, with_commas(3 * least));
  }
  return has_branches ? "the branch records in " + found : found;
}

}  // namespace inlinegrind
