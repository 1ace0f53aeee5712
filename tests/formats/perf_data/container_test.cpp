#include "support/chain_program.h"
#include "support/prelude.h"

// Files that other versions of perf, other machines or accidents produce.
namespace test::perf_data_container {

constexpr std::uint32_t kAuxTraceRecord = 71;
constexpr std::uint32_t kCompressedRecord = 81;
constexpr std::uint32_t kCompressed2Record = 83;
constexpr unsigned kCompressionFeature = 27;

// Samples of period 1 in a module that does not exist.
void add_samples(PerfDataBuilder& builder, int count) {
  builder.comm("demo");
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/absent"});
  for (int sample = 0; sample < count; ++sample) {
    builder.sample({.ip = 0x1100, .chain = {PERF_CONTEXT_USER, 0x1100}});
  }
}

Result collapse(const std::string& bytes, const std::string& options = "") {
  Workspace workspace;
  workspace.write("in.data", bytes);
  return workspace.inlinegrind("-f folded in.data " + options);
}

TEST_CASE("perf.data: either byte order and any attr size give the same stacks") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  for (const bool big_endian : {false, true}) {
    for (const std::uint32_t attr_size : {64, 96, 136, 176}) {
      INFO("big-endian ", big_endian, ", attr size ", attr_size);
      PerfDataBuilder builder({{.name = "first"}, {.name = "second"}}, {big_endian, attr_size});
      builder.comm("demo", kTestPid, kTestPid + 1);
      builder.map_binary(workspace, "chain");
      PerfSample sample = addresses.sample(0x100000002);
      sample.tid = kTestPid + 1;
      sample.event = 1;
      builder.sample(sample);
      const std::string expected =
          fmt::format("demo-{}/{};{} 4294967298\n", kTestPid, kTestPid + 1, kChain);
      CHECK(collapse(builder.file(), "--tid --event-filter second").out == expected);
      CHECK(collapse(builder.pipe(), "--tid --event-filter second").out == expected);
    }
  }
}

TEST_CASE("perf.data: unknown records and features and AUX data are stepped over") {
  PerfDataBuilder builder;
  builder.set_feature(60, "from the future");
  builder.set_feature(200, std::string(64, '\xff'));
  add_samples(builder, 1);
  builder.kernel_record(55, 0, builder.bytes().u64(1));
  builder.user_record(120, std::string(24, '\xff'));
  builder.user_record(kAuxTraceRecord, builder.bytes().u64(64).raw(std::string(32, '\0')).str());
  builder.append(std::string(64, '\x09'));
  add_samples(builder, 2);
  for (const std::string& bytes : {builder.file(), builder.pipe()}) {
    const Result result = collapse(bytes);
    CHECK(result.out == "demo;[absent] 3\n");
    CHECK_CONTAINS(result.err, "note: in.data: its AUX data");
  }
}

TEST_CASE("perf.data: records may straddle the chunks of either kind of zstd record") {
  need_tools({"zstd"});
  for (const std::uint32_t type : {kCompressedRecord, kCompressed2Record}) {
    Workspace workspace;
    PerfDataBuilder builder;
    builder.set_feature(kCompressionFeature,
                        builder.bytes().u32(0).u32(1).u32(1).u32(4).u32(528384).str());
    add_samples(builder, 5000);
    workspace.write("records", builder.take_records());
    const std::string stream = workspace.must("zstd -c <records");
    for (std::size_t at = 0; at < stream.size(); at += 301) {
      const std::string chunk = stream.substr(at, 301);
      builder.user_record(type, type == kCompressedRecord
                                    ? chunk
                                    : builder.bytes().u64(chunk.size()).padded(chunk).str());
    }
    CHECK(collapse(builder.file()).out == "demo;[absent] 5000\n");
    CHECK(collapse(builder.pipe()).out == "demo;[absent] 5000\n");
  }
}

TEST_CASE("perf.data: every whole sample before a cut counts") {
  PerfDataBuilder builder;
  add_samples(builder, 10);
  const std::string file = builder.file();
  const std::string pipe = builder.pipe();
  const std::string records = builder.take_records();
  for (const std::size_t missing : {1, 30, 68}) {  // the last sample has 72 bytes
    for (const std::string& whole : {file, pipe}) {
      const std::string cut = whole.substr(0, whole.find(records) + records.size() - missing);
      const Result result = collapse(cut);
      CHECK(result.status == 0);
      CHECK(result.out == "demo;[absent] 9\n");
      CHECK_CONTAINS(result.err, "warning: in.data: ");
      CHECK_CONTAINS(result.err, "cut short");
      CHECK(collapse(cut, "--strict").status == 1);
    }
  }
}

TEST_CASE("perf.data: a file without samples or with half a header is refused") {
  PerfDataBuilder builder;
  add_samples(builder, 0);
  const Result empty = collapse(builder.file());
  CHECK(empty.status == 1);
  CHECK_CONTAINS(empty.err, "no samples");
  const Result stub = collapse(builder.file().substr(0, 50));
  CHECK(stub.status == 1);
  CHECK_CONTAINS(stub.err, "error: in.data: no samples: the file is cut short inside its header");
}

TEST_CASE("perf.data: a huge value in any field ends in a result or a message") {
  Workspace workspace;
  PerfDataBuilder builder(
      {PerfEvent{.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER}});
  builder.list_build_id("/opt/absent", "0123456789abcdef");
  add_samples(builder, 1);
  const std::string whole = builder.file();
  for (std::size_t at = 8; at + 8 <= whole.size(); at += 8) {
    const std::uint64_t value = at % 16 == 0 ? 0x7fffffff7ffffff8 : 0xfffffffffffffff8;
    workspace.write("in.data", std::string(whole).replace(at, 8, Bytes().u64(value).str()));
    const Result result = workspace.inlinegrind("-f folded in.data");
    INFO("offset ", at, ": ", result.err);
    // Which of the two it is depends on the field. Each must be whole.
    if (result.status == 0) {
      CHECK(parse_folded(result.out).stacks.size() == 1);
    } else {
      CHECK(result.status == 1);
      CHECK(result.out == "");
      CHECK_CONTAINS(result.err, "error: in.data: ");
    }
    CHECK_LACKS(result.err, "memory");
  }
}

}  // namespace test::perf_data_container
