#include "formats/perf_data/sample_tally.h"

#include <array>
#include <cstdio>

#include "formats/perf_data/record_stream.h"

namespace inlinegrind {

void SampleTally::count(ByteSource& pipe) {
  std::array<char, BUFSIZ> skipped{};
  for (size_t left = kPipeHeaderBytes, size = 1; left > 0 && size > 0; left -= size)
    size = pipe.read_some(skipped.data(), left);
  RecordStream records(pipe, false, kPipeHeaderBytes);
  for (Record record; records.next(record);) {
    if (record.type == kRecordSample) taken.fetch_add(1, std::memory_order_relaxed);
    if (record.type == kRecordLost && record.body.size() >= 16) {
      record.body.skip(8);  // id
      lost += record.body.u64();
    }
  }
  while (pipe.read_some(skipped.data(), skipped.size()) > 0) {  // The reader tells of damage.
  }
}

}  // namespace inlinegrind
