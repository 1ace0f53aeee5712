#include "passes/merge_threads.h"

namespace inlinegrind {

void merge_threads(Profile& profile) {
  IdVector<LabelsId, LabelsId> merged;
  absl::flat_hash_map<Labels, LabelsId> first;
  for (const LabelsId id : profile.labels.ids()) {
    Labels labels = profile.labels[id];
    labels.thread = {};
    labels.pid = labels.tid = std::nullopt;
    // Arcs and jumps keep their ids, so those too have to stand for no thread.
    profile.labels.replace(id, labels);
    merged.push(first.try_emplace(labels, id).first->second);
  }
  profile.rewrite_samples([&](const Sample& sample, CostRow) {
    return std::optional(Sample{sample.stack, merged[sample.labels]});
  });
}

}  // namespace inlinegrind
