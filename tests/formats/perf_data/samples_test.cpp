#include "support/chain_program.h"
#include "support/prelude.h"

// Kinds of samples that need hardware, privileges or a kernel that a test cannot count on.
namespace test::perf_data_samples {

constexpr std::uint64_t kInKernel = 0xffffffff81000010;

// A recording of ./chain under a kernel with the one function `schedule`.
class Recording {
 public:
  explicit Recording(std::vector<PerfEvent> events)
      : at_(build_chain(workspace_)), builder_(std::move(events)) {
    workspace_.write("kallsyms",
                     "ffffffff81000000 T _text\nffffffff81000008 T schedule\n"
                     "ffffffff81001000 T _etext\n");
    builder_.map({.start = 0xffffffff81000000,
                  .size = 0x1000,
                  .offset = 0xffffffff81000000,
                  .path = "[kernel.kallsyms]_text"});
    builder_.comm("demo");
    builder_.map_binary(workspace_, "chain");
  }

  [[nodiscard]] const ChainAddresses& at() const { return at_; }
  PerfDataBuilder& builder() { return builder_; }

  Result collapse(const std::string& options = "") {
    workspace_.write("perf.data", builder_.file());
    return workspace_.inlinegrind("-f folded --kallsyms kallsyms " + options);
  }

 private:
  Workspace workspace_;
  ChainAddresses at_;
  PerfDataBuilder builder_;
};

TEST_CASE("perf.data: a deferred chain completes every sample of its thread and cookie") {
  Recording recording({PerfEvent{.defers_user_chain = true}});
  PerfDataBuilder& builder = recording.builder();
  const ChainAddresses& at = recording.at();
  const auto in_kernel = [&](std::uint64_t cookie, std::uint64_t period, std::uint32_t tid) {
    builder.sample({.ip = kInKernel,
                    .chain = {PERF_CONTEXT_KERNEL, kInKernel, kDeferredMarker, cookie},
                    .period = period,
                    .tid = tid});
  };
  builder.comm("other", kTestPid, kTestPid + 1);
  in_kernel(77, 1, kTestPid);
  builder.finish_round();
  in_kernel(77, 2, kTestPid);
  in_kernel(77, 4, kTestPid + 1);
  builder.sample({.ip = at.hot, .chain = {kDeferredMarker, 77}, .period = 8});
  builder.finish_round();
  builder.finish_round();
  builder.kernel_record(kDeferredChainRecord, PERF_RECORD_MISC_USER,
                        builder.bytes().u64(77).u64(2).u64(at.hot).u64(at.after_call));
  in_kernel(78, 16, kTestPid);

  const Folded folded = parse_folded(recording.collapse().out);
  INFO(folded.text());
  CHECK(folded.self("demo;" + kChain + ";schedule") == 3);
  CHECK(folded.self("demo;" + kChain) == 8);
  CHECK(folded.with("other").self("schedule") == 4);
  CHECK(folded.inclusive("main") == 11);
  CHECK(folded.total() == 31);
}

TEST_CASE("perf.data: off-CPU samples appended with fake times keep their stacks") {
  Recording recording(
      {{},
       {.name = "offcpu-time", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT}});
  PerfDataBuilder& builder = recording.builder();
  builder.sample(recording.at().sample());
  builder.exit(kTestPid, kTestPid);
  builder.finish_round();
  builder.set_time(0xffffffff00000000);
  PerfSample blocked = recording.at().sample(5000000);
  blocked.event = 1;
  builder.sample(blocked);
  CHECK(recording.collapse("--event-filter offcpu-time").out == "demo;" + kChain + " 5000000\n");
}

TEST_CASE("perf.data: off-CPU samples inside raw data give their own thread and time and stack") {
  Recording recording({{.name = "offcpu-time",
                        .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
                        .type = PERF_TYPE_SOFTWARE,
                        .config = PERF_COUNT_SW_BPF_OUTPUT}});
  const ChainAddresses& at = recording.at();
  Bytes raw = Bytes().u32(kTestPid).u32(kTestPid).u64(5000000);
  raw.u64(3).u64(PERF_CONTEXT_USER).u64(at.hot).u64(at.after_call).u64(1).u32(0);
  recording.builder().sample({.ip = kInKernel, .pid = 9, .raw = raw.str()});
  CHECK(recording.collapse().out == "demo;" + kChain + " 5000000\n");
}

TEST_CASE("perf.data: an LBR call stack supplies the callers in user mode") {
  Recording recording(
      {{.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                              PERF_SAMPLE_BRANCH_HW_INDEX}});
  const ChainAddresses& at = recording.at();
  const std::vector<PerfBranch> calls = {{.from = at.call, .to = at.work}};
  recording.builder().sample(
      {.ip = at.hot, .chain = {PERF_CONTEXT_USER, at.hot}, .period = 3, .branches = calls});
  recording.builder().sample({.ip = kInKernel,
                              .chain = {PERF_CONTEXT_KERNEL, kInKernel, PERF_CONTEXT_USER, at.hot},
                              .period = 4,
                              .branches = calls});
  CHECK(recording.collapse().out == fmt::format("demo;{0} 3\ndemo;{0};schedule 4\n", kChain));
}

TEST_CASE("perf.data: leader sampling charges each member what it counted since the last sample") {
  const PerfEvent leader{.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN,
                         .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID};
  PerfEvent member = leader;
  member.name = "misses";
  Recording recording({leader, member});
  for (const auto& [cycles, misses] : {std::pair{100U, 5U}, {250U, 5U}, {300U, 12U}}) {
    PerfSample sample = recording.at().sample();
    sample.read_values = {2, cycles, 1, misses, 2};
    recording.builder().sample(sample);
  }
  CHECK(parse_folded(recording.collapse().out).total() == 300);
  CHECK(parse_folded(recording.collapse("--event-filter misses").out).total() == 12);
  CHECK(parse_folded(recording.collapse("--event-filter misses --weight samples").out).total() ==
        2);
}

TEST_CASE("perf.data: lost samples are reported and fail --strict") {
  Recording recording({PerfEvent{}});
  PerfDataBuilder& builder = recording.builder();
  for (int sample = 0; sample < 3; ++sample) {
    builder.sample(recording.at().sample());
  }
  CHECK(recording.collapse("--strict").status == 0);

  builder.kernel_record(PERF_RECORD_LOST, 0, builder.bytes().u64(1).u64(1));
  const Result result = recording.collapse();
  CHECK(result.out == "demo;" + kChain + " 3\n");
  CHECK_CONTAINS(result.err, "warning: perf.data: 1 sample (25.0%) lost while recording");
  CHECK(recording.collapse("--strict").status == 1);
}

TEST_CASE("perf.data: losses under 1% share one note, without their causes") {
  Recording recording({PerfEvent{}});
  PerfDataBuilder& builder = recording.builder();
  for (int sample = 0; sample < 498; ++sample) {
    builder.sample(recording.at().sample());
  }
  PerfSample cut = recording.at().sample();
  cut.chain.resize(1 + 127, recording.at().after_call);
  builder.sample(cut);
  builder.kernel_record(PERF_RECORD_LOST, 0, builder.bytes().u64(1).u64(1));
  const std::string small = recording.collapse("--no-repair").err;
  CHECK_CONTAINS(small, "small losses: 0.2% cut off, 0.2% lost while recording");
  CHECK_LACKS(small, "warning");
  CHECK_LACKS(small, "perf_event_max_stack");

  cut.period = 100;
  builder.sample(cut);
  CHECK_CONTAINS(recording.collapse("--no-repair").err, "2 stacks reached the kernel's limit");
}

}  // namespace test::perf_data_samples
