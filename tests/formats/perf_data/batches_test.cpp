#include <random>

#include "support/prelude.h"

// With several jobs, stacks are walked in batches before their turn. The recordings here are made
// up, fill many batches, and change their mappings at random moments.
namespace test::perf_data_batches {

constexpr std::uint64_t kBias = 0x7f0000000000;
constexpr std::uint64_t kStackTop = 0x7ffd00000000;
constexpr std::size_t kFunctions = 6;
constexpr std::size_t kCopyBytes = 4096;
constexpr std::uint64_t kFramePointerStackPointerAndCounter = 0b111 << 6;

// All libraries have their code at the same addresses, but frames of different sizes. So a stack
// that is walked under the wrong mapping goes astray.
struct Library {
  Library(Workspace& workspace, const std::string& prefix, std::uint64_t least_frame)
      : name(prefix), least_frame_bytes(least_frame) {
    std::string source;
    const auto define = [&](const std::string& symbol, const std::string& prologue) {
      source += fmt::format(
          ".type {0}, @function\n{0}:\n.cfi_startproc\n{1}\ncall *%rax\nud2\n.cfi_endproc\n"
          ".size {0}, .-{0}\n",
          symbol, prologue);
    };
    define("_start", ".cfi_undefined %rip");
    for (std::size_t index = 0; index < kFunctions; ++index) {
      // The last one's frame is found by an expression, so only the reading thread unwinds it.
      const std::string rule =
          index + 1 < kFunctions ? ".cfi_def_cfa_offset" : ".cfi_escape 0x0f, 2, 0x77,";
      define(function(index),
             fmt::format("sub ${}, %rsp\n{} {}", frame_bytes(index), rule, frame_bytes(index) + 8));
    }
    workspace.write(name + ".s", source + ".section .note.GNU-stack, \"\", @progbits\n");
    workspace.must(fmt::format("gcc -shared -nostdlib -Wl,--build-id {0}.s -o {0}.so", name));
    symbols = symbols_of(workspace, name + ".so");
  }

  [[nodiscard]] std::string function(std::size_t index) const {
    return name + std::to_string(index);
  }
  [[nodiscard]] std::uint64_t frame_bytes(std::size_t index) const {
    return least_frame_bytes + 8 * (index % 3);
  }
  [[nodiscard]] std::uint64_t after_call_in(const std::string& symbol) const {
    return kBias + symbols.at(symbol).start + symbols.at(symbol).size - 2;
  }

  std::string name;
  std::uint64_t least_frame_bytes;
  std::map<std::string, SymbolRange> symbols;
};

class BusyRecording {
 public:
  BusyRecording() {
    need_x86_64();
    libraries_ = {{workspace, "ash", 8}, {workspace, "birch", 24}};
    builder.comm("demo");
    builder.comm("short", kTestPid, kShortThread);
    load(kTestPid);
  }

  // Samples, among which there are changes of every kind.
  void run(std::size_t samples) {
    for (; samples > 0; --samples) {
      const std::uint32_t pid = kTestPid + below(loaded_.size());
      if (below(400) == 0) load(pid);
      if (below(500) == 0) fork(pid);
      if (below(10) == 0) map_data(pid, 0x10000);
      if (below(30) == 0) builder.finish_round();
      if (below(400) == 0) {
        // A mapping of data waits in a batch like a sample, and this one takes the code away.
        map_data(pid, kBias + loaded_.at(pid)->symbols.at("_start").start);
        builder.sample(walk_through(*loaded_.at(pid), pid).first);
        ++unmapped;
        load(pid);
      }
      auto [sample, stack] = walk_through(*loaded_.at(pid), pid);
      if (pid == kTestPid && below(10) == 0) {
        sample.tid = kShortThread;
        sample.user_stack.resize(40);
      } else {
        ++expected.stacks[stack];
      }
      builder.sample(sample);
      ++all_samples;
    }
  }

  // The outputs, the messages and the status, which must not depend on the number of jobs.
  Result convert(const std::string& bytes, const std::string& options = "") {
    workspace.write("perf.data", bytes);
    const auto with_jobs = [&](int jobs) {
      workspace.must("rm -f out.*");
      Result result = workspace.inlinegrind(fmt::format(
          "-j {} {} -o out.folded -o out.xml -o out.pprof -o out.perf-script", jobs, options));
      result.out = workspace.run("md5sum out.*").out;
      return result;
    };
    Result alone = with_jobs(1);
    for (const int jobs : {2, 7}) {
      CAPTURE(jobs);
      const Result shared = with_jobs(jobs);
      CHECK(shared.status == alone.status);
      CHECK(shared.err == alone.err);
      CHECK(shared.out == alone.out);
    }
    return alone;
  }

  Workspace workspace;
  PerfDataBuilder builder{
      {PerfEvent{.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                 .user_register_mask = kFramePointerStackPointerAndCounter}}};
  // The whole stacks.
  Folded expected;
  std::uint64_t all_samples = 0;
  // Those besides that were taken while no code was mapped.
  std::uint64_t unmapped = 0;

 private:
  // Its copies are too short.
  static constexpr std::uint32_t kShortThread = kTestPid - 1;

  std::size_t below(std::size_t limit) { return random_() % limit; }

  void load(std::uint32_t pid) {
    const Library*& library = loaded_[pid];
    library = &libraries_.at(library == libraries_.data() ? 1 : 0);
    builder.map_binary(workspace, library->name + ".so", kBias, pid);
  }

  void fork(std::uint32_t parent) {
    const std::uint32_t child = kTestPid + loaded_.size();
    builder.fork(parent, child, child);
    loaded_[child] = loaded_.at(parent);
  }

  void map_data(std::uint32_t pid, std::uint64_t start) {
    builder.kernel_record(
        PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
        Bytes().u32(pid).u32(pid).u64(start).u64(0x100000).u64(0).padded("/var/table"), pid);
  }

  // A sample at the end of a random chain of calls, and its folded stack.
  std::pair<PerfSample, std::string> walk_through(const Library& library, std::uint32_t pid) {
    std::string folded = "demo;_start";
    std::string copy;
    std::uint64_t address = library.after_call_in("_start");
    for (std::size_t depth = 1 + below(5); depth > 0; --depth) {
      const std::size_t index = below(kFunctions);
      copy.insert(0, std::string(library.frame_bytes(index), '\0') + Bytes().u64(address).str());
      address = library.after_call_in(library.function(index));
      folded += ";" + library.function(index);
    }
    const std::uint64_t stack_pointer = kStackTop - copy.size();
    copy.resize(kCopyBytes);
    return {{.ip = address,
             .pid = pid,
             .user_registers = {0, stack_pointer, address},
             .user_stack = copy},
            folded};
  }

  std::mt19937 random_{1};
  std::vector<Library> libraries_;
  std::map<std::uint32_t, const Library*> loaded_;
};

TEST_CASE_FIXTURE(BusyRecording,
                  "perf.data: each sample meets its own mappings for any job count") {
  run(4000);
  REQUIRE(unmapped > 3);
  REQUIRE(convert(builder.file()).status == 0);
  const Folded folded = parse_folded(workspace.read("out.folded"));
  CHECK(folded.with("demo;_start").stacks == expected.stacks);
  CHECK(folded.with("demo").total() == expected.total() + unmapped);
  CHECK(folded.with("short;[truncated]").total() > 0);
  CHECK(folded.total() == all_samples + unmapped);
}

TEST_CASE_FIXTURE(BusyRecording, "perf.data: damage is reported alike for any job count") {
  for (int part = 0; part < 8; ++part) {
    run(250);
    // A sample that ends after its time.
    builder.kernel_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, Bytes().u64(1).u64(kBias));
  }
  const std::string bytes = builder.file();
  const Result whole = convert(bytes);
  CHECK(whole.status == 0);
  CHECK_CONTAINS(whole.err, "a damaged record of type 9 is skipped");
  CHECK(parse_folded(workspace.read("out.folded")).with("demo;_start").stacks == expected.stacks);

  const Result cut = convert(bytes.substr(0, bytes.size() * 2 / 3));
  CHECK(cut.status == 0);
  CHECK_CONTAINS(cut.err, "every whole sample before it is used");
}

TEST_CASE_FIXTURE(BusyRecording, "perf.data: an error amid the batches ends any job count alike") {
  run(1000);
  for (int count = 0; count < 3; ++count) builder.sample({.ip = kBias, .period = 1ULL << 62});
  run(1000);
  const Result result = convert(builder.file());
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "overflow");
  CHECK(result.out == "");
}

}  // namespace test::perf_data_batches
