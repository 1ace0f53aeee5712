#include "formats/perf_data/sample_tally.h"

#include "formats/perf_data/record_stream.h"

namespace inlinegrind {

void SampleTally::count(ByteSource& pipe) {
  std::unique_ptr<ByteWindow> bytes = window_on(pipe);
  if (!bytes->fill(kPipeHeaderBytes)) return;
  bytes->skip(kPipeHeaderBytes);
  RecordStream records(std::move(bytes), false, kPipeHeaderBytes);
  for (Record record; records.next(record);) {
    if (record.type == kRecordSample) taken.fetch_add(1, std::memory_order_relaxed);
    if (record.type == kRecordLost && record.body.size() >= 16) {
      record.body.skip(8);  // id
      lost += record.body.u64();
    }
  }
  // The reader tells of damage.
  for (bytes = window_on(pipe); bytes->fill(1);) bytes->skip(bytes->held().size());
}

}  // namespace inlinegrind
