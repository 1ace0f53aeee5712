#pragma once

#include "model/entities.h"

namespace inlinegrind {

/// Distinct samples. Most stacks occur with only one set of labels, which is found without hashing.
class SampleTable {
 public:
  SampleId intern(const Sample& sample) {
    const SampleId next(samples_.size());
    if (sample.stack) {
      SampleId& first = first_of_stack_.grown_to(sample.stack);
      if (!first) return first = samples_.push(sample);
      if (samples_[first].labels == sample.labels) return first;
    }
    const auto [entry, inserted] = others_.try_emplace(sample.key(), next);
    if (inserted) samples_.push(sample);
    return entry->second;
  }

  const Sample& operator[](SampleId id) const { return samples_[id]; }
  size_t size() const { return samples_.size(); }
  bool empty() const { return samples_.empty(); }
  IdRange<SampleId> ids() const { return samples_.ids(); }
  auto begin() const { return samples_.begin(); }
  auto end() const { return samples_.end(); }

 private:
  IdVector<SampleId, Sample> samples_;
  IdVector<StackId, SampleId> first_of_stack_;
  absl::flat_hash_map<uint64_t, SampleId> others_;
};

}  // namespace inlinegrind
