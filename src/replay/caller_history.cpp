#include "replay/caller_history.h"

#include <algorithm>

namespace inlinegrind {
namespace {

/// About 100 bytes each.
constexpr size_t kMostFrames = 1 << 15;
/// How often a frame must have been seen, always with one caller, for one side to be enough.
constexpr uint32_t kSightingsForOneSide = 8;

}  // namespace

void CallerHistory::observe(uint64_t moment, LabelsId thread, std::span<const LocationId> frames,
                            std::span<const uint64_t> stack_pointers, bool is_whole) {
  std::vector<Frames::value_type*>& last_stack = last_stacks_[thread];
  auto shared = last_stack.begin();
  stack_.clear();
  LiveFrame caller;
  for (size_t index = frames.size(); index-- > first_observed_;) {
    const LiveFrame frame{thread, frames[index], stack_pointers[index]};
    // Callers lie above, so no chain of them loops. A signal's own stack may break that rule.
    const bool has_caller = caller.location ? caller.stack_pointer > frame.stack_pointer : is_whole;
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

void CallerHistory::record(Sightings& sightings, uint64_t moment, const LiveFrame& caller) {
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

const LiveFrame* CallerHistory::caller_at(uint64_t moment, const LiveFrame& frame) {
  const auto found = frames_.find(frame);
  if (found == frames_.end()) return nullptr;
  Sightings& sightings = found->second;
  sightings.used = std::max(sightings.used, moment);
  if (!sightings.had_other_caller && sightings.count >= kSightingsForOneSide)
    return &sightings.latest.caller;
  return sightings.caller_around(moment);
}

const LiveFrame* CallerHistory::caller_around(uint64_t moment, const LiveFrame& frame) const {
  const auto found = frames_.find(frame);
  return found != frames_.end() ? found->second.caller_around(moment) : nullptr;
}

const LiveFrame* CallerHistory::Sightings::caller_around(uint64_t moment) const {
  const auto past = std::ranges::lower_bound(earlier, moment, {}, &Run::last);
  const Run& run = past != earlier.end() ? *past : latest;
  return run.first <= moment && moment <= run.last ? &run.caller : nullptr;
}

void CallerHistory::trim(uint64_t oldest) {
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

}  // namespace inlinegrind
