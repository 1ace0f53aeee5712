// A large tree of stacks does not fit the processor's caches, and each step down a stack has to
// wait for memory before it knows where the next one is. But the steps of different stacks do not
// depend on each other. So a batch goes down the tree in rounds, one step of each stack in a round,
// and asks for the memory of a stack's next step a whole round before it is needed. That changes
// nothing in the tree. The nodes that it lacks are added afterwards, in the order of the samples.
//
// In a sorted input, a stack mostly differs from the one before only near its leaf. It is then
// found from that one.
#include "model/sample_batch.h"

#include <algorithm>
#include <cmath>

namespace inlinegrind {

SampleBatch::SampleBatch(ProfileBuilder& builder, std::vector<EventId> events)
    : builder_(builder), profile_(builder.profile()), events_(std::move(events)) {
  for (const EventId event : events_) magnitude_ += static_cast<double>(profile_.magnitude(event));
}

void SampleBatch::add(std::span<const LocationId> leaf_first, LabelsId labels,
                      std::span<const Cost> costs) {
  check_stack_depth(leaf_first.size());
  for (size_t index = 0; index < events_.size(); ++index) {
    costs_.push_back(builder_.converted(events_[index], costs[index]));
    magnitude_ += std::abs(static_cast<double>(costs_.back()));
  }
  const auto first = static_cast<uint32_t>(locations_.size());
  locations_.insert(locations_.end(), leaf_first.rbegin(), leaf_first.rend());
  Waiting& sample =
      waiting_.emplace_back(Waiting{{}, labels, first, static_cast<uint32_t>(locations_.size())});
  const std::span before(locations_.begin() + last_begin_, locations_.begin() + first);
  const auto shared = static_cast<uint32_t>(
      std::mismatch(before.begin(), before.end(), leaf_first.rbegin(), leaf_first.rend()).first -
      before.begin());
  if (shared > before.size() / 2) {
    sample.next += shared;
    sample.steps_back = static_cast<uint32_t>(before.size()) - shared;
  }
  last_begin_ = first;

  constexpr size_t kMostSamples = 64;
  // From here on a sum may overflow, and the reader has to learn with which sample it did.
  constexpr double kNearOverflow = 0x1p62;
  if (waiting_.size() == kMostSamples || locations_.size() > kMaxStackDepth ||
      magnitude_ > kNearOverflow) {
    flush();
  }
}

SampleId SampleBatch::flush() {
  follow_known_callers();
  auto cost = costs_.begin();
  for (auto [stack, labels, next, end, steps_back] : waiting_) {
    if (steps_back) {
      stack = profile_.samples()[last_].stack;
      for (uint32_t step = 0; step < *steps_back; ++step) stack = profile_.stacks[stack].caller;
    }
    for (; next < end; ++next) stack = profile_.stacks.intern({stack, locations_[next]});
    last_ = profile_.add_sample({stack, labels});
    for (const EventId event : events_) profile_.add_cost(last_, event, *cost++);
  }
  waiting_.clear();
  locations_.clear();
  costs_.clear();
  last_begin_ = 0;
  return last_;
}

void SampleBatch::follow_known_callers() {
  const StackTree& tree = profile_.stacks;
  for (Waiting& sample : waiting_) {
    if (!sample.steps_back && sample.next < sample.end) followed_.push_back(&sample);
  }
  while (!followed_.empty()) {
    size_t kept = 0;
    for (Waiting* sample : followed_) {
      const StackId found = tree.find({sample->stack, locations_[sample->next]});
      if (!found) continue;
      sample->stack = found;
      if (++sample->next == sample->end) continue;
      tree.prefetch({found, locations_[sample->next]});
      followed_[kept++] = sample;
    }
    followed_.resize(kept);
  }
}

}  // namespace inlinegrind
