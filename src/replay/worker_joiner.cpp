// A compiler moves the body of a parallel region into a function, which the OpenMP runtime calls on
// every thread of the team. On the thread that opened the region, that function stands on the
// program's own calls; on a worker, only on the runtime's. So a worker's stack takes the callers
// from the latest stack of its process that showed the same function with them. Until there is one,
// it waits.
//
// A worker at a barrier is in no such function. It belongs to the region that is open, if the
// opening thread's latest sample was in one, and else it idles and stays where it is.
#include "replay/worker_joiner.h"

#include <map>

#include "base/wording.h"
#include "replay/held_sample.h"
#include "replay/openmp_code.h"

namespace inlinegrind {
namespace {

using Owner = OpenMpCode::Owner;
using Frames = std::span<const LocationId>;

constexpr size_t kMostWaitingSamples = 1 << 14;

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
    const size_t entry = outermost(frames, Owner::kRuntime);
    const size_t own = outermost(frames, Owner::kProgram);
    saw_runtime_ = saw_runtime_ || entry != 0;
    if (entry <= own || code_.owner_of(frames.back()) == Owner::kNobody) {
      watch_opener(process, entry);
    } else if (own != 0) {
      if (!join_region(process, own)) return;
    } else if (!process.open.empty() && sample_.duration == 0) {
      // A wait arrives at its end, when the next region is open already.
      replace_callers(frames, entry, process.open);
    }
    next_->add(sample_.view());
  }

  void finish() override {
    for (auto& [pid, process] : processes_) {
      for (auto& [host, region] : process.regions) {
        unjoined_ += region.waiting.size();
        for (const HeldSample& sample : region.waiting) next_->add(sample.view());
      }
    }
    next_->finish();
    if (!saw_runtime_) {
      setup_.diagnostics.note(
          "{}: no stack leads through libgomp or libomp, so no workers are joined", setup_.input);
    } else if (unjoined_ > 0) {
      setup_.diagnostics.note(
          "{}: workers keep their own root in {}, whose region has no symbol or was never sampled "
          "on the thread that opened it",
          setup_.input, count_of(unjoined_, "sample"));
    }
  }

 private:
  struct Region {
    /// Those of the region's function, leaf first.
    std::vector<LocationId> callers;
    std::vector<HeldSample> waiting;
  };
  struct Process {
    std::map<OpenMpCode::Host, Region> regions;
    /// The stack, from the runtime's entry outwards, of the thread that has a region open.
    std::vector<LocationId> open;
    LabelsId opener;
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

  void watch_opener(Process& process, size_t entry) {
    const Frames frames = sample_.frames;
    if (entry == 0 || entry > outermost(frames, Owner::kProgram)) {
      if (entry == 0 && process.opener == sample_.labels) process.open.clear();
      return;
    }
    process.opener = sample_.labels;
    process.open.assign(frames.begin() + static_cast<ptrdiff_t>(entry) - 1, frames.end());
    learn_regions(process, entry);
  }

  /// Notes the callers of each function that the runtime called, among the first `count` frames.
  void learn_regions(Process& process, size_t count) {
    const Frames frames = sample_.frames;
    for (size_t index = 1; index < count; ++index) {
      if (code_.owner_of(frames[index]) != Owner::kRuntime ||
          code_.owner_of(frames[index - 1]) != Owner::kProgram)
        continue;
      Region& region = process.regions[code_.host_of(frames[index - 1])];
      region.callers.assign(frames.begin() + static_cast<ptrdiff_t>(index), frames.end());
      waiting_ -= region.waiting.size();
      for (HeldSample& sample : std::exchange(region.waiting, {})) {
        replace_callers(sample.frames, outermost(sample.frames, Owner::kProgram), region.callers);
        next_->add(sample.view());
      }
    }
  }

  /// False if the sample has to wait.
  bool join_region(Process& process, size_t own) {
    const OpenMpCode::Host& host = code_.host_of(sample_.frames[own - 1]);
    const bool is_named = !std::get<std::string_view>(host).empty();
    Region& region = process.regions[host];
    if (is_named && !region.callers.empty()) {
      replace_callers(sample_.frames, own, region.callers);
      learn_regions(process, own);  // It may have opened a nested one.
    } else if (is_named && waiting_ < kMostWaitingSamples) {
      region.waiting.push_back(sample_);
      ++waiting_;
      return false;
    } else {
      ++unjoined_;
    }
    return true;
  }

  StreamSetup setup_;
  OpenMpCode code_;
  std::unique_ptr<SampleSink> next_;
  std::map<std::optional<int32_t>, Process> processes_;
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
