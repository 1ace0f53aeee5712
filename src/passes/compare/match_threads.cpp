// Ids differ from run to run. So a process is known by its program and the names in its arguments,
// and a thread by its process and its name. Namesakes are paired in the order of their ids, which
// is the order in which they started.
#include "passes/compare/match_threads.h"

#include <cstdlib>
#include <map>
#include <set>

namespace inlinegrind {
namespace {

class Counterparts {
 public:
  /// A thread's process, and two names.
  using Likeness = std::tuple<std::optional<int32_t>, StringId, StringId>;

  /// Takes the tasks of each run in the order of their ids.
  int32_t id_for(RunId run, int32_t id, const Likeness& likeness) {
    std::vector<int32_t>& ids = ids_[likeness];
    const size_t place = seen_[{run, likeness}]++;
    if (place == ids.size()) {
      // In a container, an earlier run may have used this id for something else.
      while (!taken_.insert(id).second) id = static_cast<int32_t>(static_cast<uint32_t>(id) + 1);
      ids.push_back(id);
    }
    return ids[place];
  }

 private:
  std::map<Likeness, std::vector<int32_t>> ids_;
  std::map<std::pair<RunId, Likeness>, size_t> seen_;
  std::set<int32_t> taken_;
};

/// A process or a thread of one run. Its names change when it execs, and the costliest count.
struct MatchedTask {
  Labels labels;
  Cost cost = -1;
  int32_t new_id = 0;
};

}  // namespace

void match_threads_of_runs(Profile& profile) {
  IdVector<LabelsId, Cost> costs(profile.labels.size());
  const EventId event = profile.default_event();
  for (const SampleId sample : profile.samples().ids())
    costs[profile.samples()[sample].labels] += std::abs(profile.cost(sample, event));

  std::map<std::pair<RunId, int32_t>, MatchedTask> processes;
  std::map<std::pair<RunId, int32_t>, MatchedTask> threads;
  const auto has_thread_id = [](const Labels& labels) {
    return labels.tid && labels.tid != labels.pid;
  };
  for (const LabelsId id : profile.labels.ids()) {
    const Labels& labels = profile.labels[id];
    const auto offer_to = [&](MatchedTask& task) {
      if (costs[id] > task.cost) task = {labels, costs[id]};
    };
    if (labels.pid) offer_to(processes[{labels.run, *labels.pid}]);
    if (has_thread_id(labels)) offer_to(threads[{labels.run, *labels.tid}]);
  }

  const auto new_pid = [&](const Labels& labels) {
    return labels.pid ? std::optional(processes.at({labels.run, *labels.pid}).new_id)
                      : std::nullopt;
  };
  Counterparts counterparts;
  for (auto& [key, process] : processes) {
    const Labels& labels = process.labels;
    process.new_id = counterparts.id_for(
        key.first, key.second,
        {std::nullopt, labels.program ? labels.program : labels.thread, labels.arguments});
  }
  for (auto& [key, thread] : threads) {
    thread.new_id = counterparts.id_for(key.first, key.second,
                                        {new_pid(thread.labels), thread.labels.thread, StringId()});
  }

  for (const LabelsId id : profile.labels.ids()) {
    const Labels old = profile.labels[id];
    Labels labels = old;
    labels.pid = new_pid(old);
    if (old.tid)
      labels.tid = has_thread_id(old) ? threads.at({old.run, *old.tid}).new_id : labels.pid;
    profile.labels.replace(id, labels);
  }
}

}  // namespace inlinegrind
