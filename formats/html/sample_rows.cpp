#include "formats/html/sample_rows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

namespace inlinegrind {
namespace {

/// What labels must share to be one thread. A thread may change its name, but two runs that are
/// compared have only names in common.
Labels thread_key(const Labels& labels, bool is_compared) {
  if (is_compared) return {.thread = labels.thread};
  return {.thread = labels.tid ? StringId() : labels.thread,
          .pid = labels.pid,
          .tid = labels.tid,
          .input = labels.input};
}

Json optional_json(std::optional<int32_t> number) {
  return number ? Json{std::to_string(*number)} : Json();
}

}  // namespace

SampleRows::SampleRows(const Profile& profile, const PlaceTree& tree, const Measure& measure)
    : profile_(profile) {
  const IdVector<LabelsId, ThreadId> thread_of = number_threads(measure);
  for (const SampleId sample : profile.samples().ids())
    row_of_.push(rows_.intern({tree.leaves[sample], thread_of[profile.samples()[sample].labels]}));
}

IdVector<LabelsId, SampleRows::ThreadId> SampleRows::number_threads(const Measure& measure) {
  std::map<LabelsId, double> weights;
  for (const SampleId sample : profile_.samples().ids()) {
    weights[profile_.samples()[sample].labels] +=
        std::abs(static_cast<double>(profile_.cost(sample, measure.after)));
  }

  struct Thread {
    double weight = 0;
    std::vector<LabelsId> labels;
  };
  const auto key_of = [&](LabelsId id) {
    return thread_key(profile_.labels[id], static_cast<bool>(measure.before));
  };
  Interner<ThreadId, Labels> keys;
  IdVector<ThreadId, Thread> found;
  for (const auto& [labels, weight] : weights) {
    Thread& thread = found.grown_to(keys.intern(key_of(labels)));
    thread.weight += weight;
    thread.labels.push_back(labels);
  }
  std::ranges::stable_sort(found, std::greater(), &Thread::weight);

  IdVector<LabelsId, ThreadId> thread_of(profile_.labels.size());
  for (const Thread& thread : found) {
    const LabelsId heaviest =
        std::ranges::max(thread.labels, {}, [&](LabelsId id) { return weights[id]; });
    Labels shown = key_of(heaviest);
    shown.thread = profile_.labels[heaviest].thread;
    const ThreadId id = threads_.push(shown);
    for (const LabelsId labels : thread.labels) thread_of[labels] = id;
  }
  return thread_of;
}

Json SampleRows::threads_json() const {
  return json_list(threads_, [&](const Labels& thread) {
    return json_object({{"name", thread.thread ? profile_.strings[thread.thread] : ""},
                        {"pid", optional_json(thread.pid)},
                        {"tid", optional_json(thread.tid)},
                        {"input", thread.input}});
  });
}

Json SampleRows::rows_json() const {
  return json_object(
      {{"node", json_list(rows_, &Row::node)}, {"thread", json_list(rows_, &Row::thread)}});
}

Json SampleRows::costs_json(EventId event) const {
  IdVector<RowId, Cost> costs(rows_.size());
  for (const SampleId sample : row_of_.ids())
    costs[row_of_[sample]] += profile_.cost(sample, event);
  return json_list(costs);
}

Json SampleRows::moments_json(EventId event) const {
  const Timeline& timeline = profile_.timeline(TimeDetail::kBuckets);
  if (timeline.entries().empty() || profile_.events().baseline_of(event) ||
      timeline.total(event) != profile_.total(event))
    return {};

  struct Moment {
    uint64_t bucket;
    RowId row;
    Cost cost;
  };
  std::vector<Moment> moments;
  // Entries come in time order, so a row's latest moment is the only one that can grow.
  IdVector<RowId, std::optional<size_t>> latest(rows_.size());
  for (const Timeline::Entry& entry : timeline.entries()) {
    if (entry.event != event) continue;
    const uint64_t bucket = entry.time / timeline.bucket_nanos();
    const RowId row = row_of_[entry.sample];
    if (!latest[row] || moments[*latest[row]].bucket != bucket) {
      latest[row] = moments.size();
      moments.push_back({bucket, row, 0});
    }
    moments[*latest[row]].cost += entry.cost;
  }
  return json_object({{"bucket", json_list(moments, &Moment::bucket)},
                      {"row", json_list(moments, &Moment::row)},
                      {"cost", json_list(moments, &Moment::cost)}});
}

}  // namespace inlinegrind
