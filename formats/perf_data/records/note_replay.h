// Applies the notes that inlinegrind's own recorders put into perf.data.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "formats/perf_data/file/notes.h"
#include "formats/perf_data/records/sample_stacks.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {

class NoteReplay {
 public:
  NoteReplay(const Recording& recording, const ReadContext& context, Tasks& tasks,
             SampleStacks& stacks, SampleSink& stream)
      : recording_(recording), context_(context), tasks_(tasks), stacks_(stacks), stream_(stream) {}

  /// `timer` is the recording's first event. Throws Error if the note is damaged.
  void apply(const Note& note, SampledEvent timer);
  /// Gives a sample the rest of its stack, if notes have brought that. It lasts until the next
  /// call.
  void complete_stack(SampleFields& sample);
  /// For each sample of the first event, whether it is selected or not.
  void count_sample(const SampleFields& sample);
  /// For each sample that was unwound.
  void take_stack(int32_t tid, const SampleStacks::Stack& stack);

  bool has_waits() const { return has_waits_; }
  /// Adds the processor time that no sample stands for, and says how much that is.
  void finish(SampledEvent timer, uint64_t lost_samples);

 private:
  struct ThreadStacks {
    std::vector<LocationId> blocked;
    std::vector<LocationId> latest;
  };

  bool measures_waits() const { return (recording_.start_flags & kStartWithWaits) != 0; }
  void reach(uint64_t time);
  void unwind(const Note& note);
  void add_wait(const Note& note);
  void add_charged_time(SampledEvent timer, uint64_t lost_samples);
  void add_mark(std::string_view name, LabelsId labels, TimeRange span, Charge charge);
  LabelsId labels_of_all_threads();

  const Recording& recording_;
  const ReadContext& context_;
  Profile& profile_ = context_.profile;
  Tasks& tasks_;
  SampleStacks& stacks_;
  SampleSink& stream_;

  EventAttributes stack_event_ = sampler_event();
  std::string deep_stack_;
  std::string whole_stack_;
  absl::flat_hash_map<int32_t, ThreadStacks> threads_;
  bool has_waits_ = false;

  TimeRange span_;
  std::optional<Note> charged_;
  /// Sums of the first event's periods, and the number of its samples.
  Cost sampled_ = 0;
  Cost unsampled_ = 0;
  Cost in_kernel_ = 0;
  uint64_t samples_ = 0;
  /// Those of all samples, until two differ.
  std::optional<int32_t> only_pid_;
  std::optional<int32_t> only_tid_;
};

}  // namespace inlinegrind
