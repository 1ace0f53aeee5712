// Completes cut-off stacks. perf copies only the top of a stack, but the part that one sample lacks
// is in other samples, taken when the thread's stack was shallower. A frame is identified by its
// return address and its stack pointer, and each sample shows the caller of every frame in it but
// the outermost. A cut-off stack is extended from its outermost frame, one caller at a time, so
// many partial stacks together can lead to the root.
//
// The same frame can stand at the same address under another caller. So a caller is added only if
// the nearest sightings of the frame before and after the sample both show it, or if the frame was
// seen often and never with another. At the first uncertain step the stack ends, and keeps its
// truncation mark. Samples wait in a queue of bounded length, so that later sightings can be used.
//
// Where cut-off stacks are rare, they should cost little. So only some of the whole stacks between
// them are examined, and a stack leaves the queue as soon as sightings on both sides confirm all
// its callers.
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "base/limits.h"
#include "model/entities.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {
namespace {

/// A frame as it stands on a thread's stack.
struct LiveFrame {
  LabelsId thread;
  LocationId location;
  uint64_t stack_pointer = 0;

  auto key() const {
    return std::pair(stack_pointer, uint64_t{thread.index()} << 32 | location.index());
  }
  bool operator==(const LiveFrame&) const = default;
};
// Argument-dependent lookup does not reach the enclosing namespace.
using inlinegrind::AbslHashValue;  // NOLINT(misc-unused-using-decls)

/// The most frames to remember, at about 100 bytes each.
constexpr size_t kMostFrames = 1 << 15;
/// How often a frame must have been seen, always with one caller, for one side to be enough.
constexpr uint32_t kSightingsForOneSide = 8;

/// Which caller each frame was seen to have, and when. A moment is the number of a sample.
class CallerHistory {
 public:
  /// Takes a stack's frames, leaf first, with one stack pointer each. Moments must rise from 1.
  void observe(uint64_t moment, LabelsId thread, std::span<const LocationId> frames,
               std::span<const uint64_t> stack_pointers, bool is_whole) {
    std::vector<Frames::value_type*>& last_stack = last_stacks_[thread];
    auto shared = last_stack.begin();
    stack_.clear();
    LiveFrame caller;
    for (size_t index = frames.size(); index-- > first_observed_;) {
      const LiveFrame frame{thread, frames[index], stack_pointers[index]};
      // Callers lie above, so no chain of them loops. A signal's own stack may break that rule.
      const bool has_caller =
          caller.location ? caller.stack_pointer > frame.stack_pointer : is_whole;
      if (has_caller && frame.stack_pointer != 0) {
        while (shared != last_stack.end() && (*shared)->first.stack_pointer > frame.stack_pointer)
          ++shared;
        const bool is_shared = shared != last_stack.end() && (*shared)->first == frame;
        stack_.push_back(is_shared ? *shared : &*frames_.try_emplace(frame).first);
        record(stack_.back()->second, moment, caller);
      }
      caller = frame;
    }
    last_stack.swap(stack_);
  }

  /// From now on leaf frames are remembered too. They are normally skipped, because a stack can be
  /// cut off at such an address only where a signal interrupted it.
  void observe_leaves() { first_observed_ = 0; }

  /// The caller that `frame` must have had at `moment`, if the evidence agrees. Its location is
  /// null if `frame` is the root.
  const LiveFrame* caller_at(uint64_t moment, const LiveFrame& frame) {
    const auto found = frames_.find(frame);
    if (found == frames_.end()) return nullptr;
    Sightings& sightings = found->second;
    sightings.used = std::max(sightings.used, moment);
    if (!sightings.had_other_caller && sightings.count >= kSightingsForOneSide)
      return &sightings.latest.caller;
    return sightings.caller_around(moment);
  }

  /// The same, but only from sightings on both sides, which nothing later can overturn.
  const LiveFrame* caller_around(uint64_t moment, const LiveFrame& frame) const {
    const auto found = frames_.find(frame);
    return found != frames_.end() ? found->second.caller_around(moment) : nullptr;
  }

  /// Keeps the memory bounded. No moment before `oldest` will be asked about again.
  void trim(uint64_t oldest) {
    if (frames_.size() + earlier_runs_ < size_after_trim_ + kMostFrames / 2) return;
    uint64_t least_used = 0;
    if (frames_.size() > kMostFrames) {
      std::vector<uint64_t> uses;
      uses.reserve(frames_.size());
      for (const auto& [frame, sightings] : frames_) uses.push_back(sightings.used);
      const auto kept = uses.end() - static_cast<ptrdiff_t>(kMostFrames);
      std::ranges::nth_element(uses, kept);
      least_used = *kept;
    }
    last_stacks_.clear();
    absl::erase_if(frames_, [&](const auto& entry) { return entry.second.used <= least_used; });
    earlier_runs_ = 0;
    for (auto& [frame, sightings] : frames_) {
      std::vector<Run>& runs = sightings.earlier;
      runs = std::vector(std::ranges::lower_bound(runs, oldest, {}, &Run::last), runs.end());
      earlier_runs_ += runs.size();
    }
    size_after_trim_ = frames_.size() + earlier_runs_;
  }

 private:
  /// Successive sightings of a frame with the same caller.
  struct Run {
    LiveFrame caller;
    uint64_t first = 0;
    uint64_t last = 0;
  };
  struct Sightings {
    Run latest;
    /// In time order. A run of one sighting says nothing of other moments, and is not kept.
    std::vector<Run> earlier;
    /// When the frame was last seen or asked about.
    uint64_t used = 0;
    uint32_t count = 0;
    bool had_other_caller = false;

    const LiveFrame* caller_around(uint64_t moment) const {
      const auto past = std::ranges::lower_bound(earlier, moment, {}, &Run::last);
      const Run& run = past != earlier.end() ? *past : latest;
      return run.first <= moment && moment <= run.last ? &run.caller : nullptr;
    }
  };
  using Frames = absl::node_hash_map<LiveFrame, Sightings>;

  void record(Sightings& sightings, uint64_t moment, const LiveFrame& caller) {
    Run& latest = sightings.latest;
    if (latest.first == 0 || latest.caller != caller) {
      sightings.had_other_caller = latest.first != 0;
      if (latest.first != latest.last) {
        sightings.earlier.push_back(latest);
        ++earlier_runs_;
      }
      latest = {caller, moment};
    }
    latest.last = sightings.used = moment;
    if (sightings.count < kSightingsForOneSide) ++sightings.count;
  }

  size_t first_observed_ = 1;
  Frames frames_;
  size_t earlier_runs_ = 0;
  size_t size_after_trim_ = 0;
  /// Each thread's last stack, outermost first. The next mostly shares it, and needs no hashing.
  absl::flat_hash_map<LabelsId, std::vector<Frames::value_type*>> last_stacks_;
  std::vector<Frames::value_type*> stack_;
};

/// The queue holds so much for each thread that has cut-off stacks, up to so many threads.
constexpr size_t kQueueBytesPerThread = 1 << 20;
constexpr size_t kMostThreads = 16;
/// For each cut-off stack, kLooksPerCut whole stacks may be examined, and this allowance adds up to
/// at most kMostLooks. When it is used up, one whole stack in kSparseStride is examined.
constexpr size_t kLooksPerCut = 32;
constexpr size_t kMostLooks = 4096;
constexpr uint64_t kSparseStride = 8;

class StackJoiner final : public SampleSink {
 public:
  StackJoiner(Profile& profile, std::unique_ptr<SampleSink> next)
      : profile_(profile), next_(std::move(next)) {}

  void add(const TimedSample& sample) override {
    ++moment_;
    const LiveFrame outermost = observe(sample);
    if (!outermost.location && queue_.empty()) {
      next_->add(sample);
    } else {
      if (outermost.location && threads_.size() < kMostThreads) threads_.insert(sample.labels);
      TimedSample kept = sample;
      kept.stack_pointers = {};
      Waiting& waiting = queue_.emplace_back();
      waiting.sample.assign(kept);
      waiting.outermost = outermost;
      queued_bytes_ += waiting.bytes();
      while (queued_bytes_ > threads_.size() * kQueueBytesPerThread) release_oldest();
      while (moment_ % kSparseStride == 0 && !queue_.empty() && is_oldest_confirmed())
        release_oldest();
    }
    history_.trim(oldest_moment());
  }

  void follow(const ThreadChange& change) override { next_->follow(change); }

  void finish() override {
    while (!queue_.empty()) release_oldest();
    history_ = {};
    next_->finish();
  }

 private:
  struct Waiting {
    HeldSample sample;
    /// Its location is null if there is nothing to join.
    LiveFrame outermost;

    size_t bytes() const { return sizeof(Waiting) + sample.frames.size() * sizeof(LocationId); }
  };

  uint64_t oldest_moment() const { return moment_ + 1 - queue_.size(); }

  /// Returns the frame at which the stack was cut off, if it was.
  LiveFrame observe(const TimedSample& sample) {
    std::span<const uint64_t> pointers =
        sample.stack_pointers.last(std::min(sample.stack_pointers.size(), sample.frames.size()));
    if (pointers.empty()) return {};
    const LocationId root = sample.frames.back();
    const bool is_cut =
        profile_.locations[root].frame && profile_.kind_at(root) == FunctionKind::kTruncation;
    if (is_cut) {
      looks_ = std::min(looks_ + kLooksPerCut, kMostLooks);
    } else if (looks_ > 0) {
      --looks_;
    } else if (moment_ % kSparseStride != 0) {
      return {};
    }
    const auto frames =
        sample.frames.last(pointers.size()).first(pointers.size() - (is_cut ? 1 : 0));
    pointers = pointers.first(frames.size());
    history_.observe(moment_, sample.labels, frames, pointers, !is_cut);
    if (!is_cut || frames.size() < 2) return {};
    if (!profile_.locations[frames.back()].is_return) history_.observe_leaves();
    return {sample.labels, frames.back(), pointers.back()};
  }

  bool is_oldest_confirmed() const {
    const LiveFrame* frame = &queue_.front().outermost;
    while (frame != nullptr && frame->location)
      frame = history_.caller_around(oldest_moment(), *frame);
    return frame != nullptr;
  }

  void release_oldest() {
    Waiting& oldest = queue_.front();
    queued_bytes_ -= oldest.bytes();
    if (oldest.outermost.location) extend(oldest.sample.frames, oldest.outermost);
    next_->add(oldest.sample.view());
    queue_.pop_front();
  }

  void extend(std::vector<LocationId>& frames, const LiveFrame& outermost) {
    const LocationId mark = frames.back();
    frames.pop_back();
    const size_t recorded = frames.size();
    const LiveFrame* caller = history_.caller_at(oldest_moment(), outermost);
    for (; caller != nullptr && caller->location && frames.size() < kMaxStackDepth / 2;
         caller = history_.caller_at(oldest_moment(), *caller)) {
      frames.push_back(caller->location);
    }
    if (frames.size() > recorded) ++profile_.metadata.joined_stacks;
    if (caller == nullptr || caller->location) frames.push_back(mark);
  }

  Profile& profile_;
  std::unique_ptr<SampleSink> next_;
  CallerHistory history_;
  uint64_t moment_ = 0;
  size_t looks_ = kMostLooks;
  std::deque<Waiting> queue_;
  size_t queued_bytes_ = 0;
  absl::flat_hash_set<LabelsId> threads_;
};

}  // namespace

std::unique_ptr<SampleSink> join_cut_off_stacks(Profile& profile,
                                                std::unique_ptr<SampleSink> next) {
  return std::make_unique<StackJoiner>(profile, std::move(next));
}

}  // namespace inlinegrind
