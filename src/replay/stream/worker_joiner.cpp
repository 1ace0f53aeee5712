// Gives OpenMP's worker threads their logical callers. A compiler moves the body of a parallel
// region into a function, which the runtime calls on every thread of the team. On the thread that
// opened the region, that function's callers lead back to main; on a worker they are only the
// runtime's. So a worker's stack takes the callers from the opening thread's latest stack that
// showed the same function, and is held back until there is one.
//
// Several threads may open regions at once, and each starts workers of its own. So a worker's
// opening thread is the one that created it. Where the recording does not tell, it is the only
// thread that shows the region, or the only one of those that has a region open.
//
// A worker at a barrier is in no region's function. If the opening thread's latest sample was in a
// region, the worker is put under that. Otherwise it is idle, and its stack stays as it is.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/arch/arch.h"
#include "binary/binary_store.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {
namespace {

/// Whose code an address is in.
enum class Owner : uint8_t {
  kUnasked,
  kProgram,
  kRuntime,
  /// The C library and the dynamic linker.
  kSystem,
  kKernel,
  /// A mark, or an address outside all code.
  kNobody,
};

/// The symbols are for programs that were linked statically.
Owner owner_by_name(std::string_view file, std::string_view symbol) {
  if (starts_with_any(file, "libgomp libomp. libomp- libiomp") ||
      starts_with_any(symbol, "GOMP_ gomp_ __kmp"))
    return Owner::kRuntime;
  if (starts_with_any(file, "libc.so libc-2 libpthread ld- [vdso") ||
      starts_with_any(symbol, "start_thread __clone clone3 __sched_yield sched_yield"))
    return Owner::kSystem;
  return Owner::kProgram;
}

/// Distributions strip the runtimes, so a busy wait is recognized as a short loop that holds the
/// machine's spin hint.
std::vector<ElfRange> spin_loops_in(const ElfFile& file, ElfRange function) {
  constexpr uint64_t kLongestLoop = 1024;
  const std::string_view hint = file.machine().spin_hint;
  std::vector<ElfRange> loops;
  for (const Instruction& jump : decode_range(file, function)) {
    const uint64_t length = jump.end() - jump.target;
    if ((jump.flow == Flow::kJump || jump.flow == Flow::kConditionalJump) &&
        length <= kLongestLoop && contains(file.code_at(jump.target).substr(0, length), hint))
      loops.push_back({jump.target, jump.end()});
  }
  return loops;
}

/// Tells the code of libgomp and libomp from the program's, before addresses have their names.
class OpenMpCode {
 public:
  /// A function, by its module, its start and its name. The name is empty if it has no symbol.
  using OuterFunction = std::tuple<ModuleId, uint64_t, std::string_view>;

  OpenMpCode(const Profile& profile, BinaryStore& binaries)
      : profile_(profile), binaries_(binaries) {}

  Owner owner_of(LocationId location) { return facts_of(location).owner; }
  const OuterFunction& function_of(LocationId location) { return facts_of(location).function; }
  /// Whether a stack, leaf first, was in one of the runtime's busy waits.
  bool is_spinning(std::span<const LocationId> frames) {
    // libomp's loop calls a function to test its flag.
    if (!frames.empty() && facts_of(frames[0]).owner == Owner::kRuntime)
      return facts_of(frames[0]).spins || (frames.size() > 1 && facts_of(frames[1]).spins);
    // Below the runtime, only yielding is a busy wait: its loop may also go to sleep.
    bool yields = false;
    for (const LocationId location : frames) {
      const Facts& facts = facts_of(location);
      if (facts.owner == Owner::kRuntime) return yields;
      yields = yields || facts.spins;
      if (facts.owner != Owner::kKernel && facts.owner != Owner::kSystem) break;
    }
    return false;
  }

 private:
  struct Facts {
    Owner owner = Owner::kUnasked;
    bool spins = false;
    OuterFunction function;
  };

  const Facts& facts_of(LocationId location) {
    Facts& facts = facts_.grown_to(location);
    if (facts.owner == Owner::kUnasked) facts = find_facts(profile_.locations[location]);
    return facts;
  }

  Facts find_facts(const Location& location) {
    const Module& module = profile_.modules()[location.module];
    if (module.kind == ModuleKind::kUnknown) return {Owner::kNobody};
    if (is_kernel(module.kind)) return {Owner::kKernel};

    Facts facts{.function = {location.module, 0, {}}};
    auto& [unused, start, name] = facts.function;
    // What a bare printed address means is not known until the text has been read.
    Binary* binary = location.naming != Naming::kPrintedAddress
                         ? binaries_.get(profile_, location.module)
                         : nullptr;
    const ElfAddress address =
        binary != nullptr ? binary->address_of(location.meant_offset()) : ElfAddress();
    if (location.frame) {
      name = profile_.name_of(profile_.outer_function(location));
      if (location.symbol_offset != Location::kNoSymbolOffset)
        start = location.offset.value() - location.symbol_offset;
    } else if (address.known()) {
      if (const auto symbols = binary->symbols().at(address); !symbols.empty()) {
        name = symbols.front().name;
        start = symbols.front().range.begin.value();
      }
    }
    facts.owner = owner_by_name(base_name(module.path), name);
    if (facts.owner == Owner::kSystem) facts.spins = contains(name, "sched_yield");
    if (facts.owner == Owner::kRuntime) {
      facts.spins = name == "do_spin" || name == "cpu_relax" ||
                    (address.known() && is_in_spin_loop(binary->file(), address));
    }
    return facts;
  }

  bool is_in_spin_loop(const ElfFile& file, ElfAddress address) {
    const std::optional<ElfRange> function = unwound_range_at(file, address);
    if (!function) return false;
    const auto [loops, is_new] = spin_loops_.try_emplace({&file, function->begin.value()});
    if (is_new) loops->second = spin_loops_in(file, *function);
    return std::ranges::any_of(loops->second,
                               [&](ElfRange loop) { return loop.contains(address); });
  }

  const Profile& profile_;
  BinaryStore& binaries_;
  IdVector<LocationId, Facts> facts_;
  /// By the start of their function.
  absl::flat_hash_map<std::pair<const ElfFile*, uint64_t>, std::vector<ElfRange>> spin_loops_;
};

using Frames = std::span<const LocationId>;
using Tid = int32_t;

constexpr Tid kUnknownThread = 0;
constexpr size_t kMostWaitingSamples = 1 << 14;
constexpr size_t kMostNestedTeams = 8;

class WorkerJoiner final : public SampleSink {
 public:
  WorkerJoiner(const StreamSetup& setup, std::unique_ptr<SampleSink> next)
      : setup_(setup), code_(setup.profile, setup.binaries), next_(std::move(next)) {}

  void add(const TimedSample& timed) override {
    sample_.assign(timed);
    sample_.stack_pointers.clear();
    std::vector<LocationId>& frames = sample_.frames;
    if (code_.is_spinning(frames))
      frames.insert(frames.begin(), setup_.profile.named_location(kSpinningName));

    const Labels& labels = setup_.profile.labels[sample_.labels];
    Process& process = processes_[labels.pid];
    const Tid tid = labels.tid.value_or(kUnknownThread);
    const size_t entry = outermost(frames, Owner::kRuntime);
    const size_t own = outermost(frames, Owner::kProgram);
    saw_runtime_ = saw_runtime_ || entry != 0;
    if (entry <= own || code_.owner_of(frames.back()) == Owner::kNobody) {
      watch_opener(process, tid, entry);
    } else if (own != 0) {
      threads_[tid].is_worker = true;
      if (!join_region(process, tid, own)) return;
    } else if (sample_.duration == 0) {
      // A wait arrives at its end, when the next region is open already.
      join_open_region(process, tid, entry);
    }
    next_->add(sample_.view());
  }

  void follow(const ThreadChange& change) override {
    if (change.kind == ThreadChange::Kind::kBorn) threads_[change.tid] = {change.creator};
    if (change.kind == ThreadChange::Kind::kEnded) threads_[change.tid].end = change.time;
  }

  void finish() override {
    for (auto& [pid, process] : processes_) {
      for (auto& [function, region] : process.regions) {
        for (const auto& [opener, samples] : region.waiting) {
          unjoined_ += samples.size();
          for (const HeldSample& sample : samples) next_->add(sample.view());
        }
      }
    }
    next_->finish();
    if (!saw_runtime_) {
      setup_.diagnostics.note(
          "{}: no stack leads through libgomp or libomp, so no workers are joined", setup_.input);
    } else if (unjoined_ > 0) {
      setup_.diagnostics.note(
          "{}: workers keep their own root in {}, whose region has no symbol, was never sampled "
          "on the thread that opened it, or was open on several threads",
          setup_.input, count_of(unjoined_, "sample"));
    }
  }

 private:
  struct Thread {
    Tid creator = kUnknownThread;
    std::optional<uint64_t> end;
    bool is_worker = false;
  };
  /// Both maps are keyed by the thread that opened the region.
  struct Region {
    /// The callers of the region's function, leaf first.
    std::map<Tid, std::vector<LocationId>> callers;
    std::map<Tid, std::vector<HeldSample>> waiting;
  };
  struct Process {
    std::map<OpenMpCode::OuterFunction, Region> regions;
    /// The stacks, from the runtime's entry outwards, of the threads that have a region open.
    std::map<Tid, std::vector<LocationId>> open;
  };

  /// How many frames there are from the leaf to the outermost one of this owner; 0 without one.
  size_t outermost(Frames frames, Owner owner) {
    size_t count = frames.size();
    while (count > 0 && code_.owner_of(frames[count - 1]) != owner) --count;
    return count;
  }

  static void replace_callers(std::vector<LocationId>& frames, size_t kept, Frames callers) {
    frames.resize(kept);
    frames.insert(frames.end(), callers.begin(), callers.end());
  }

  bool has_ended(Tid tid) {
    const std::optional<uint64_t> end = threads_[tid].end;
    return end && sample_.time && *end < *sample_.time;
  }

  /// libomp hands the workers of a thread that has ended to others.
  Tid living_creator_of(Tid worker) {
    const Tid creator = threads_[worker].creator;
    return has_ended(creator) ? kUnknownThread : creator;
  }

  /// The only living thread among the keys of `by_thread` that passes `test`, if there is one.
  template <class Test>
  std::optional<Tid> only_thread(const std::map<Tid, std::vector<LocationId>>& by_thread,
                                 Test test) {
    std::optional<Tid> found;
    for (const auto& [tid, stack] : by_thread) {
      if (has_ended(tid) || !test(tid)) continue;
      if (found) return std::nullopt;
      found = tid;
    }
    return found;
  }

  void watch_opener(Process& process, Tid tid, size_t entry) {
    const Frames frames = sample_.frames;
    if (entry == 0 || entry > outermost(frames, Owner::kProgram)) {
      if (entry == 0) process.open.erase(tid);
      return;
    }
    process.open[tid].assign(frames.begin() + static_cast<ptrdiff_t>(entry) - 1, frames.end());
    learn_regions(process, tid, entry);
  }

  /// Notes the callers of each function that the runtime called, among the first `count` frames.
  void learn_regions(Process& process, Tid opener, size_t count) {
    const Frames frames = sample_.frames;
    for (size_t index = 1; index < count; ++index) {
      if (code_.owner_of(frames[index]) != Owner::kRuntime ||
          code_.owner_of(frames[index - 1]) != Owner::kProgram)
        continue;
      Region& region = process.regions[code_.function_of(frames[index - 1])];
      std::vector<LocationId>& callers = region.callers[opener];
      callers.assign(frames.begin() + static_cast<ptrdiff_t>(index), frames.end());
      for (const Tid awaited : {opener, kUnknownThread}) {
        auto samples = region.waiting.extract(awaited);
        if (!samples) continue;
        waiting_ -= samples.mapped().size();
        for (HeldSample& sample : samples.mapped()) {
          replace_callers(sample.frames, outermost(sample.frames, Owner::kProgram), callers);
          next_->add(sample.view());
        }
      }
    }
  }

  /// The thread that `worker` runs the region for. kUnknownThread if none has shown it yet, and
  /// nothing if it could be any of several.
  std::optional<Tid> opener_for(Tid worker, const Process& process, const Region& region) {
    const Tid creator = living_creator_of(worker);
    if (creator != kUnknownThread) return creator;
    if (std::ranges::all_of(region.callers, [&](const auto& one) { return has_ended(one.first); }))
      return kUnknownThread;
    const std::optional<Tid> only = only_thread(region.callers, [](Tid) { return true; });
    return only ? only
                : only_thread(region.callers, [&](Tid tid) { return process.open.contains(tid); });
  }

  /// False if the sample has to wait.
  bool join_region(Process& process, Tid worker, size_t own) {
    const OpenMpCode::OuterFunction& function = code_.function_of(sample_.frames[own - 1]);
    const bool is_named = !std::get<std::string_view>(function).empty();
    Region& region = process.regions[function];
    const std::optional<Tid> opener = is_named ? opener_for(worker, process, region) : std::nullopt;
    if (opener && region.callers.contains(*opener)) {
      replace_callers(sample_.frames, own, region.callers[*opener]);
      learn_regions(process, worker, own);  // It may have opened a nested one.
    } else if (opener && waiting_ < kMostWaitingSamples) {
      region.waiting[*opener].push_back(sample_);
      ++waiting_;
      return false;
    } else {
      ++unjoined_;
    }
    return true;
  }

  void join_open_region(const Process& process, Tid worker, size_t entry) {
    std::optional<Tid> opener = living_creator_of(worker);
    for (size_t depth = 0; depth < kMostNestedTeams && threads_[*opener].is_worker; ++depth)
      opener = living_creator_of(*opener);
    if (opener == kUnknownThread) opener = only_thread(process.open, [](Tid) { return true; });
    const auto open = opener ? process.open.find(*opener) : process.open.end();
    if (open != process.open.end()) replace_callers(sample_.frames, entry, open->second);
  }

  StreamSetup setup_;
  OpenMpCode code_;
  std::unique_ptr<SampleSink> next_;
  std::map<std::optional<int32_t>, Process> processes_;
  std::map<Tid, Thread> threads_;
  HeldSample sample_;
  size_t waiting_ = 0;
  uint64_t unjoined_ = 0;
  bool saw_runtime_ = false;
};

}  // namespace

std::unique_ptr<SampleSink> join_workers(const StreamSetup& setup,
                                         std::unique_ptr<SampleSink> next) {
  return std::make_unique<WorkerJoiner>(setup, std::move(next));
}

}  // namespace inlinegrind
