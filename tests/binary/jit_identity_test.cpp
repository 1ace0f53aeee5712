// A perf map or jitdump names code only if it can be the recorded process's own.
#include <unistd.h>

#include "support/prelude.h"

namespace test::binary_jit_identity {

// A recording that has just ended, of a process that runs code in anonymous memory, and its map.
class JitRecording {
 public:
  explicit JitRecording(bool is_new_process) {
    if (is_new_process) {
      builder_.exec("demo", pid_);
    } else {
      builder_.comm("demo", pid_);
    }
    builder_.map({.start = 0x7000, .size = 0x1000, .path = "//anon", .pid = pid_});
    write_file(map, "7000 100 generated\n");
  }
  JitRecording(const JitRecording&) = delete;
  JitRecording& operator=(const JitRecording&) = delete;
  ~JitRecording() { ::unlink(map.c_str()); }

  void add_jitdump(std::uint32_t pid_in_header) {
    const std::string name = fmt::format("jit-{}.dump", pid_);
    Bytes dump = Bytes().u32(0x4a695444).u32(1).u32(40).u64(0).u32(pid_in_header).u64(0).u64(0);
    dump.u32(0).u32(66).u64(0).u64(0).u64(0x7000).u64(0x7000).u64(0x100).u64(1);
    workspace.write(name, dump.raw("generated").u8(0).str());
    ::unlink(map.c_str());
    builder_.map({.start = 0x9000, .size = 0x1000, .path = workspace.path(name), .pid = pid_});
  }

  void finish() {
    constexpr unsigned kSampleTimes = 21;
    builder_.sample({.ip = 0x7010, .pid = pid_});
    builder_.set_feature(kSampleTimes, Bytes().u64(1000).u64(2000).str());
    workspace.write("perf.data", builder_.file());
    // It grew for a second, as only an original does.
    workspace.must("touch -r perf.data -d '+1 second' perf.data");
  }

  // Checks that the code is named or, given a `reason`, that it is not and --strict fails.
  void check(const std::string& reason, const std::string& options = "") {
    const Result result = workspace.inlinegrind("-f folded " + options);
    CHECK(contains(result.out, "generated") == reason.empty());
    CHECK_CONTAINS(result.err, reason);
    CHECK(workspace.inlinegrind("-f folded --strict " + options).status ==
          (reason.empty() ? 0 : 1));
  }

  [[nodiscard]] std::uint32_t pid() const { return pid_; }

 private:
  // Above any real id, and unlike that of a test that runs beside this one.
  std::uint32_t pid_ = 5'000'000 + static_cast<std::uint32_t>(::getpid());
  PerfDataBuilder builder_;

 public:
  Workspace workspace;
  const std::string map = fmt::format("/tmp/perf-{}.map", pid_);
};

TEST_CASE("JIT identity: a map from before or after the process is not used") {
  JitRecording run(true);
  run.finish();
  run.check("");
  run.workspace.must("touch -d '-30 days' " + run.map);
  run.check("older than the process");
  run.workspace.convert("-o stored.pb.gz");
  run.check("older than the process", "stored.pb.gz");
  run.workspace.must("touch -d '+1 hour' " + run.map);
  run.check("written after the recording");
  run.workspace.must("mkdir maps && cp -p " + run.map + " maps");
  run.check("", "--debug-dir maps");
}

TEST_CASE("JIT identity: a process that ran before the recording may have an old map") {
  JitRecording run(false);
  run.finish();
  run.workspace.must("touch -d '-30 days' " + run.map);
  run.check("");
}

// Only root can give a file away.
TEST_CASE("JIT identity: another user's map must have been written during the recording" *
          doctest::skip(::geteuid() != 0)) {
  JitRecording run(false);
  run.finish();
  run.workspace.must("chown 12345 " + run.map);
  run.check("");
  run.workspace.must("touch -d '-30 days' " + run.map);
  run.check("belongs to another user");
}

TEST_CASE("JIT identity: a jitdump must be of this process, by its header and its time") {
  for (const bool is_own : {true, false}) {
    JitRecording run(true);
    run.add_jitdump(is_own ? run.pid() : 77);
    run.finish();
    run.check(is_own ? "" : "names another process");
    run.workspace.must("touch -d yesterday jit-*.dump");
    run.check("older than the process");
  }
}

}  // namespace test::binary_jit_identity
