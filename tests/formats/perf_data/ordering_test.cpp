#include "support/prelude.h"

// What the kernel and perf do to the stream of records: disorder and throttling.
namespace test::perf_data_ordering {

constexpr std::uint64_t kMappedAt = 10;
const PerfSample kInDemo{.ip = 0x1100, .chain = {PERF_CONTEXT_USER, 0x1100}};

void map_demo(PerfDataBuilder& builder) {
  builder.comm("demo");
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/absent"});
}

// 200 samples that fill 12 MB, without round markers, and only then the earlier mapping.
PerfDataBuilder with_mapping_far_behind() {
  PerfDataBuilder builder({PerfEvent{.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW}});
  PerfSample sample = kInDemo;
  sample.raw.resize(60004);
  for (int count = 0; count < 200; ++count) {
    builder.sample(sample);
  }
  builder.set_time(kMappedAt);
  map_demo(builder);
  return builder;
}

Result collapse(const std::string& bytes, const std::string& command = "inlinegrind -f folded in") {
  Workspace workspace;
  workspace.write("in", bytes);
  return workspace.run(command);
}

TEST_CASE("perf.data: a mapping that is stored a round after its samples still applies") {
  PerfDataBuilder builder;
  builder.sample(kInDemo);
  builder.finish_round();
  builder.set_time(kMappedAt);
  map_demo(builder);
  builder.finish_round();
  for (const std::string& bytes : {builder.file(), builder.pipe()}) {
    const Result result = collapse(bytes);
    CHECK(result.out == "demo;[absent] 1\n");
    CHECK_LACKS(result.err, "time order");
  }
}

TEST_CASE("perf.data: a first round of large buffers is sorted whole") {
  PerfDataBuilder builder = with_mapping_far_behind();
  // The second CPU's buffer goes on with a sample and a new name, older than all of the first's.
  builder.sample(kInDemo);
  builder.comm("next");
  builder.finish_round();
  for (const auto& [bytes, command] : {std::pair{builder.file(), "inlinegrind -f folded in"},
                                       {builder.pipe(), "cat in | inlinegrind -f folded -"}}) {
    CAPTURE(std::string(command));
    const Result result = collapse(bytes, command);
    CHECK(result.out == "demo;[absent] 1\nnext;[absent] 200\n");
    CHECK_LACKS(result.err, "time order");
  }
}

TEST_CASE("perf.data: a file without rounds is read ahead for mappings, however late") {
  const Result result = collapse(with_mapping_far_behind().file());
  CHECK(result.out == "demo;[absent] 200\n");
  CHECK_LACKS(result.err, "time order");
}

TEST_CASE("perf.data: records too late for a pipe are counted, and no sample is lost") {
  PerfDataBuilder builder = with_mapping_far_behind();
  builder.drop_features();  // A perf too old to write round markers sends none.
  const Result result = collapse(builder.pipe(), "cat in | inlinegrind -f folded -");
  CHECK(result.status == 0);
  const Folded folded = parse_folded(result.out);
  CHECK(folded.total() == 200);
  CHECK(folded.self("[unknown]") > 0);
  CHECK(folded.self("demo;[absent]") > 0);
  CHECK_CONTAINS(result.err, "warning: standard input: 2 records came too far out of time order");
}

TEST_CASE("perf.data: throttling is counted in a note, and changes no cost") {
  PerfDataBuilder builder;
  map_demo(builder);
  builder.sample(kInDemo);
  CHECK_LACKS(collapse(builder.file()).err, "throttled");
  for (int count = 0; count < 3; ++count) {
    for (const std::uint32_t type : {PERF_RECORD_THROTTLE, PERF_RECORD_UNTHROTTLE}) {
      builder.kernel_record(type, 0, builder.bytes().u64(2000).u64(1).u64(1));  // time and ids
    }
    builder.sample(kInDemo);
  }
  const Result result = collapse(builder.file());
  CHECK(result.out == "demo;[absent] 4\n");
  CHECK_CONTAINS(result.err, "note: in: the kernel throttled sampling 3 times\n");
}

}  // namespace test::perf_data_ordering
