// Reads perf.data. Records come from one or more streams, are put in time order by TimeOrder, and
// are then applied by a Session. On the way, SampleBatches lets other threads walk the samples'
// stacks. perf's own records, which describe the recording, go to Recording instead.
#include <deque>
#include <filesystem>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/perf_data/file/time_order.h"
#include "formats/perf_data/perf_data.h"
#include "formats/perf_data/records/sample_batches.h"
#include "formats/perf_data/records/session.h"

namespace inlinegrind {
namespace {

/// A run of records: a file's data section, a pipe, or one file of a directory.
struct Part {
  Part(Input& file, uint64_t first, uint64_t last, bool swapped, WorkerPool& pool)
      : input(file),
        begin(first),
        end(last),
        stream(end != 0 ? input.section(begin, end, pool) : input.rest(), swapped, begin) {}

  Input& input;
  uint64_t begin;
  /// 0 for bytes that can be read only once.
  uint64_t end;
  RecordStream stream;
  uint64_t records_read = 0;
  uint64_t time = 0;
  bool ended = false;
};

class PerfDataReader {
 public:
  PerfDataReader(Input& input, const ReadContext& context)
      : context_(context),
        recording_(input, context.diagnostics),
        session_(recording_, context),
        batches_(recording_, context, session_),
        order_([this](const Record& record) { batches_.add(record); }) {
    if (batches_.is_on()) order_.stop_prefetching();
    parts_.emplace_back(input, recording_.data_begin, recording_.data_end, recording_.swapped,
                        context.pool);
    const bool in_directory =
        recording_.is_directory || (recording_.is_cut_short && base_name(input.path()) == "data");
    std::error_code ignored;
    for (std::string path;
         in_directory && std::filesystem::exists(
                             path = fmt::format("{}.{}", input.path(), files_.size()), ignored);) {
      Input& file = files_.emplace_back(path, input.progress());
      file.make_seekable();
      parts_.emplace_back(file, 0, file.size(), recording_.swapped, no_helpers_);
    }
  }

  void read() {
    allow_for_overwriting();
    if (recording_.lists_a_path_twice || recording_.describes_tasks_last) read_changes_ahead();
    Record record;
    while (Part* part = most_behind()) {
      part->ended = !part->stream.next(record);
      if (part->ended) continue;
      ++part->records_read;
      if (record.type < kRecordAttributes) {
        enqueue(*part, record);
      } else {
        take_perf_record(record);
      }
    }
    order_.finish();
    batches_.flush();
    report_damage();
    session_.finish();
    recording_.provenance().add_to(context_.profile.metadata);
  }

 private:
  Part* most_behind() {
    Part* behind = nullptr;
    for (Part& part : parts_) {
      if (!part.ended && (behind == nullptr || part.time < behind->time)) behind = &part;
    }
    return behind;
  }

  /// The files of a directory are written side by side, so one's rounds say nothing of another.
  bool ends_round(const Record& record) const {
    return record.type == kRecordFinishedRound && parts_.size() == 1;
  }

  void take_perf_record(Record& record) {
    if (ends_round(record)) order_.end_round();
    // The others may change what records mean, but not for those that have had their turn.
    if (record.type != kRecordFinishedRound) batches_.flush();
    // A pipe cannot be searched ahead for round markers, but every perf that sends features through
    // a pipe also sends markers.
    if (record.type == kRecordFeature) order_.expect_rounds();
    if (record.type == kRecordAuxTrace) has_aux_data_ = true;
    try {
      recording_.absorb(record);
    } catch (const Error& error) {
      return session_.count_damaged(record, error.what());
    }
    if (Note::is_in(record)) return enqueue_note(record);
    if (record.type == kRecordAttributes) allow_for_overwriting();
  }

  bool is_in_order() const { return (recording_.start_flags & kStartBySampler) != 0; }

  void enqueue_note(Record& record) {
    record.time = Note::in(record).time;
    if (record.time == 0 || is_in_order()) return batches_.add(record);
    order_.push_aside(std::move(record));
  }

  void allow_for_overwriting() {
    for (size_t index = 0; index < recording_.events.size(); ++index) {
      if (recording_.events[index].writes_backward) order_.hold_everything();
    }
  }

  void stamp(Record& record) const {
    try {
      record.time = recording_.events.time_of(record.type, record.body);
    } catch (const Error&) {
      record.time = 0;
    }
  }

  /// Where all records have times, a change without one describes the state at the start, and so
  /// may be applied early. In older recordings it takes effect at its position in the file, and may
  /// not.
  bool can_be_read_ahead(const Part& part, const Record& record) const {
    const EventTable& events = recording_.events;
    return part.end != 0 && record.changes_tasks() &&
           (record.time != 0 ||
            (events.size() > 0 && events[0].stamps_all_records && events[0].has(kFieldTime)));
  }

  void enqueue(Part& part, Record& record) {
    stamp(record);
    if (record.time != 0) part.time = record.time;
    if (read_ahead_ && can_be_read_ahead(part, record)) return;
    session_.look_ahead(record);
    if (record.time == 0 || is_in_order()) return batches_.add(record);
    order_.push(std::move(record));
    if (order_.is_full() && !read_ahead_) read_changes_ahead();
    if (order_.is_full()) order_.release_older_half();
  }

  /// Without round markers, a mapping may be stored any distance after the samples that need it.
  /// This also finds the markers of a file whose first round is long.
  void read_changes_ahead() {
    read_ahead_ = true;
    for (const Part& part : parts_) {
      if (part.end == 0) continue;
      Part again(part.input, part.begin, part.end, recording_.swapped, context_.pool);
      for (Record record; again.stream.next(record);) {
        if (ends_round(record)) order_.expect_rounds();
        if (++again.records_read <= part.records_read || !record.changes_tasks()) continue;
        stamp(record);
        if (!can_be_read_ahead(part, record)) continue;
        session_.look_ahead(record);
        const auto copy = std::make_shared<const std::string>(record.body.rest());
        record.body = ByteCursor(*copy, recording_.swapped);
        record.storage = copy;
        order_.push_early(std::move(record));
      }
    }
  }

  void report_damage() {
    Diagnostics& diagnostics = context_.diagnostics;
    for (const Part& part : parts_) {
      if (!part.stream.damage().empty()) {
        diagnostics.warn("{}: {}; every whole sample before it is used", part.input.name(),
                         part.stream.damage());
      }
    }
    if (recording_.is_cut_short && parts_.front().stream.damage().empty()) {
      diagnostics.warn(
          "{}: the file is cut short, or perf record was killed; every whole sample is used",
          recording_.name);
    }
    if (order_.late() > 0) {
      diagnostics.warn(
          "{}: {} came too far out of time order, and some samples may have met the wrong mappings",
          recording_.name, count_of(order_.late(), "record"));
    }
    if (has_aux_data_) {
      diagnostics.note(
          "{}: its AUX data (a hardware trace) is skipped; perf inject --itrace makes samples of "
          "it",
          recording_.name);
    }
  }

  const ReadContext& context_;
  Recording recording_;
  Session session_;
  SampleBatches batches_;
  TimeOrder order_;
  /// A directory has a file for each CPU. Mapping ahead in all of them would take too much memory.
  WorkerPool no_helpers_{1};
  std::deque<Input> files_;
  std::deque<Part> parts_;
  bool read_ahead_ = false;
  bool has_aux_data_ = false;
};

}  // namespace

bool is_perf_data(std::string_view head) {
  return head.starts_with("PERFILE2") || head.starts_with("2ELIFREP") ||
         head.starts_with("PERFFILE") || head.starts_with("ELIFFREP");
}

void read_perf_data(Input& input, const ReadContext& context) {
  PerfDataReader(input, context).read();
}

}  // namespace inlinegrind
