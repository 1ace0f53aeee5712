// Lets other threads walk the stacks of samples while those wait for their turn.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "formats/perf_data/records/session.h"

namespace inlinegrind {

/// Passes records on to a Session in the order in which they come, but a few batches later.
class SampleBatches {
 public:
  SampleBatches(const Recording& recording, const ReadContext& context, Session& session);

  /// False if nothing would be gained, and each record is passed on at once.
  bool is_on() const { return is_on_; }
  void add(const Record& record);
  /// Passes on all that wait. Call it before the recording's description changes.
  void flush();

 private:
  /// One is being filled while the others are walked.
  static constexpr size_t kMostBatches = 5;

  struct Entry {
    Record record;
    /// Of the sample's process, when the record was added.
    AddressSpace space;
    /// Empty unless the record is an intact sample.
    std::optional<DecodedSample> sample;
  };
  struct Batch {
    std::vector<Entry> entries;
    size_t bytes = 0;
    /// Those of all walked stacks, one after the other.
    std::vector<WalkedFrame> frames;
    std::optional<WorkerPool::Errand> walking;
  };

  Batch& batch(size_t number) { return batches_[number % batches_.size()]; }
  void pass_on_oldest();
  void pass_on(Batch& batch);

  // These run on any thread.
  void walk(Batch& batch);
  void walk_entry(Entry& entry, StackWalker& walker, std::vector<WalkedFrame>& frames) const;
  std::unique_ptr<StackWalker> borrow_walker();
  void give_back(std::unique_ptr<StackWalker> walker);

  const Recording& recording_;
  const ReadContext& context_;
  Session& session_;
  bool is_on_;
  std::mutex walkers_mutex_;
  /// By the thread that used each last.
  std::map<std::thread::id, std::unique_ptr<StackWalker>> idle_walkers_;
  /// The numbers of the next batch to pass on, and of the one that is being filled.
  size_t oldest_ = 0;
  size_t newest_ = 0;
  /// Last, so that the errands end before what they use.
  std::array<Batch, kMostBatches> batches_;
};

}  // namespace inlinegrind
