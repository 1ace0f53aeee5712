// perf copies only the top of a stack, but the part that one sample lacks is in others that caught
// the thread less deep. A frame is known by its return address and its stack pointer, and each
// sample shows the caller of every frame in it but the outermost. A cut-off stack grows from its
// outermost frame, one caller at a time, so many partial views together can lead to the root.
//
// The same frame can stand at the same address under another caller. So a step is taken only if the
// nearest sightings of the frame before and after the sample show the same caller, or if it was
// seen often and never with another. The first step that is in doubt ends the stack, which then
// keeps its mark. To see what comes after them, samples wait in a queue of bounded length.
//
// Where cut-off stacks are rare, they should cost little. So only some of the whole stacks between
// them are looked at, and one leaves the queue as soon as both sides vouch for all its callers.
#include "replay/stack_joiner.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>

#include "base/input_limits.h"
#include "replay/caller_history.h"
#include "replay/held_sample.h"

namespace inlinegrind {
namespace {

/// The queue holds so much for each thread that has cut-off stacks, up to so many threads.
constexpr size_t kQueueBytesPerThread = 1 << 20;
constexpr size_t kMostThreads = 16;
/// Each cut-off stack pays for a look at so many whole ones, which can be saved up to a limit.
/// Without that, one in kSparseStride gets a look.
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
      while (moment_ % kSparseStride == 0 && !queue_.empty() && is_oldest_settled())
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

  bool is_oldest_settled() const {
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
