// Replays the records of one perf.data.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "formats/perf_data/records/mapping_records.h"
#include "formats/perf_data/records/note_replay.h"
#include "formats/perf_data/records/sample_stacks.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {

/// Applies the kernel's records, in time order, and sends each sample down the stream.
class Session {
 public:
  Session(const Recording& recording, const ReadContext& context);

  /// For every record as it is read, which may be long before its turn.
  void look_ahead(const Record& record) { mappings_.look_ahead(record); }
  /// Whether the records after this one may be looked at, and their stacks be walked, before it is
  /// applied.
  bool can_wait(const Record& record) const;
  AddressSpace snapshot_of(int32_t pid) const { return tasks_.snapshot_of(pid); }
  /// Says that a sample will be applied soon. Of its addresses, its own is the least likely to be
  /// in the processor's cache.
  void prefetch(const AddressSpace& space, const SampleFields& sample) const {
    locator_.prefetch(space, RuntimeAddress(sample.ip.value_or(0)));
  }
  /// A damaged record is counted and skipped. `decoded` is for a sample that was decoded ahead.
  void apply(const Record& record, const DecodedSample* decoded = nullptr);
  void count_damaged(const Record& record, std::string_view problem);
  /// Throws Error if there was no sample.
  void finish();

 private:
  /// What a sample holds besides its stack.
  struct SampleInfo {
    size_t event = 0;
    LabelsId labels;
    std::optional<uint64_t> time;
    std::vector<Charge> charges;
    std::vector<Branch> branches;
  };
  struct Deferred {
    SampleInfo info;
    SampleStacks::Stack stack;
    int32_t pid;
  };

  bool is_launcher(LabelsId labels) const;
  void follow_thread(const Record& record);
  void apply_change(const Record& record);
  void apply_sample(const DecodedSample& decoded, uint16_t cpu_mode);
  void apply_note(const Record& record);
  void apply_deferred_chain(const Record& record);
  void find_charges(size_t event, const SampleFields& sample);
  void send(const SampleInfo& info, const SampleStacks::Stack& stack);
  void open_new_binaries();
  void declare_events();
  uint64_t lost() const;
  void report_unrecorded() const;

  const Recording& recording_;
  const ReadContext& context_;
  Profile& profile_;
  Tasks tasks_;
  MappingRecords mappings_;
  Locator locator_;
  SampleStacks sample_stacks_;
  std::unique_ptr<SampleSink> stream_;
  NoteReplay notes_;
  BranchCounter branch_counter_;
  PositionWarnings damaged_;

  std::vector<SampledEvent> columns_;
  std::vector<std::string> event_names_;
  absl::flat_hash_map<std::pair<uint64_t, int32_t>, uint64_t> counter_totals_;
  std::map<std::pair<int32_t, uint64_t>, std::vector<Deferred>> deferred_;
  SampleInfo info_;
  SampleStacks::Stack stack_;

  size_t locations_seen_ = 0;
  uint64_t samples_ = 0;
  uint64_t lost_records_ = 0;
  uint64_t lost_samples_ = 0;
  uint64_t throttles_ = 0;
};

}  // namespace inlinegrind
