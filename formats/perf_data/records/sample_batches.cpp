// Most of the time of reading goes into fetching stack copies from memory and walking them. That
// needs only the process's mappings, of which a snapshot costs nothing. So records wait in batches,
// and an errand decodes and walks the samples of each full batch. The Session still applies every
// record, in order and on the reading thread, and alone adds to the profile. It takes a walked
// stack if that still holds, and otherwise unwinds as if there had been no batch. So neither the
// number of threads nor their timing can show in the result.
#include "formats/perf_data/records/sample_batches.h"

#include <bit>

namespace inlinegrind {
namespace {

/// A batch keeps its part of the file in memory. A smaller one would not repay waking a thread.
constexpr size_t kBatchBytes = 1 << 20;

/// The samples of a pipe may be those of a program that is running, and must not wait for more.
/// Those that a selection rejects are never unwound.
bool gains_from_batches(const Recording& recording, const ReadContext& context) {
  bool has_copies = false;
  for (size_t index = 0; index < recording.events.size(); ++index)
    has_copies = has_copies || recording.events[index].has(kFieldUserStack);
  return has_copies && recording.data_end != 0 && context.pool.jobs() > 1 &&
         context.binaries.enabled() && (context.builder.selects_all() || context.replay.wall);
}

/// Reads no further than the record's time, which is in the cache already. -1 if it names none.
int32_t process_of_sample(const EventTable& events, ByteCursor body) {
  try {
    const std::optional<size_t> event = events.of_sample(body);
    if (!event || !events[*event].has(kFieldTid)) return -1;
    body.skip(sizeof(uint64_t) *
              std::popcount(events[*event].fields & (kFieldIdentifier | kFieldIp)));
    return body.i32();
  } catch (const Error&) {
    return -1;
  }
}

}  // namespace

SampleBatches::SampleBatches(const Recording& recording, const ReadContext& context,
                             Session& session)
    : recording_(recording),
      context_(context),
      session_(session),
      is_on_(gains_from_batches(recording, context)) {}

void SampleBatches::add(const Record& record) {
  if (!is_on_) return session_.apply(record);
  if (!session_.can_wait(record)) {
    flush();
    return session_.apply(record);
  }
  Batch& filled = batch(newest_);
  Entry& entry = filled.entries.emplace_back();
  entry.record = record;
  if (record.type == kRecordSample)
    entry.space = session_.snapshot_of(process_of_sample(recording_.events, record.body));
  filled.bytes += record.body.size() + sizeof(Entry);
  if (filled.bytes < kBatchBytes) return;

  filled.walking.emplace(context_.pool, [this, &filled] { walk(filled); });
  ++newest_;
  if (newest_ - oldest_ == batches_.size()) pass_on_oldest();
  while (oldest_ < newest_ && batch(oldest_).walking->is_done()) pass_on_oldest();
}

void SampleBatches::flush() {
  while (oldest_ < newest_) pass_on_oldest();
  pass_on(batch(newest_));
}

void SampleBatches::pass_on_oldest() {
  Batch& oldest = batch(oldest_++);
  oldest.walking->finish();
  pass_on(oldest);
}

void SampleBatches::pass_on(Batch& batch) {
  for (const Entry& entry : batch.entries) {
    if (entry.sample) session_.prefetch(entry.space, entry.sample->fields);
  }
  for (const Entry& entry : batch.entries)
    session_.apply(entry.record, entry.sample ? &*entry.sample : nullptr);
  batch.entries.clear();
  batch.frames.clear();
  batch.bytes = 0;
}

void SampleBatches::walk(Batch& batch) {
  std::unique_ptr<StackWalker> walker = borrow_walker();
  std::vector<Entry>& entries = batch.entries;
  // The frames move as they grow, so the stacks are pointed to them afterwards.
  std::vector<size_t> begins = {0};
  for (size_t index = 0; index < entries.size(); ++index) {
    if (index + 1 < entries.size()) entries[index + 1].record.prefetch();
    walk_entry(entries[index], *walker, batch.frames);
    begins.push_back(batch.frames.size());
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    std::optional<DecodedSample>& sample = entries[index].sample;
    if (!sample || !sample->walked) continue;
    sample->walked->frames =
        std::span(batch.frames).subspan(begins[index], begins[index + 1] - begins[index]);
  }
  give_back(std::move(walker));
}

void SampleBatches::walk_entry(Entry& entry, StackWalker& walker,
                               std::vector<WalkedFrame>& frames) const {
  if (entry.record.type != kRecordSample) return;
  try {
    DecodedSample& sample = entry.sample.emplace(recording_.events, entry.record.body);
    if (const auto end = walk_ahead(recording_, sample, entry.space, walker, frames)) {
      sample.walked = WalkedStack{.end = *end,
                                  .space_version = entry.space.version(),
                                  .copy_size = sample.fields.stack.size()};
    }
  } catch (const Error&) {
    entry.sample.reset();  // The Session meets the error again at the record's turn.
  }
}

/// A thread gets the walker whose caches it has warmed, if it can. There are never more walkers
/// than batches, however many threads there are.
std::unique_ptr<StackWalker> SampleBatches::borrow_walker() {
  std::unique_lock lock(walkers_mutex_);
  auto idle = idle_walkers_.find(std::this_thread::get_id());
  if (idle == idle_walkers_.end()) idle = idle_walkers_.begin();
  if (idle != idle_walkers_.end()) return std::move(idle_walkers_.extract(idle).mapped());
  lock.unlock();
  return std::make_unique<StackWalker>(context_.binaries);
}

void SampleBatches::give_back(std::unique_ptr<StackWalker> walker) {
  const std::lock_guard lock(walkers_mutex_);
  idle_walkers_[std::this_thread::get_id()] = std::move(walker);
}

}  // namespace inlinegrind
