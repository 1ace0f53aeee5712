#include "support/prelude.h"

// Where a recorded stack begins and ends.
namespace test::perf_data_stacks {

constexpr std::uint64_t kKernel = 0xffffffff81000000;
constexpr std::uint64_t kInFault = kKernel + 0x18;
constexpr std::uint64_t kInCopy = kKernel + 0x28;

// A recording of a program whose functions are only names.
class Recording {
 public:
  explicit Recording(const PerfEvent& event = {}) : builder_({event}) {
    need_tools({"gcc"});
    workspace_.write("demo.s", R"(
      .irp name, main, hot, skid
      .globl \name; .type \name, @function; \name: .skip 32; .size \name, 32
      .endr
      .section .note.GNU-stack)");
    workspace_.must("gcc -nostdlib -static -e main demo.s -o demo");
    workspace_.write("kallsyms",
                     "ffffffff81000000 T _text\nffffffff81000010 T fault\n"
                     "ffffffff81000020 T copy\nffffffff81000030 T _etext\n");
    symbols_ = symbols_of(workspace_, "demo");
    builder_.map(
        {.start = kKernel, .size = 0x1000, .offset = kKernel, .path = "[kernel.kallsyms]"});
    builder_.comm("demo");
    builder_.map_binary(workspace_, "demo");
  }

  [[nodiscard]] std::uint64_t in(const std::string& function, std::uint64_t offset = 16) const {
    return symbols_.at(function).start + offset;
  }
  PerfDataBuilder& builder() { return builder_; }

  // `frames` deep: hot calls itself, under main.
  [[nodiscard]] std::vector<std::uint64_t> recursion(std::size_t frames) const {
    std::vector<std::uint64_t> chain(frames, in("hot"));
    chain.back() = in("main");
    return chain;
  }

  void defer(std::uint64_t ip, const std::vector<std::uint64_t>& user_frames,
             std::uint64_t period) {
    builder_.sample({.ip = ip,
                     .chain = {PERF_CONTEXT_KERNEL, kInFault, kDeferredMarker, period},
                     .period = period});
    Bytes body = builder_.bytes().u64(period).u64(user_frames.size());
    for (const std::uint64_t frame : user_frames) body.u64(frame);
    builder_.kernel_record(kDeferredChainRecord, PERF_RECORD_MISC_USER, body);
  }

  Folded collapse() {
    workspace_.write("perf.data", builder_.file());
    return to_folded(workspace_, "--no-repair --kallsyms kallsyms");
  }

 private:
  Workspace workspace_;
  std::map<std::string, SymbolRange> symbols_;
  PerfDataBuilder builder_;
};

TEST_CASE(
    "stacks: a precise sample's cost stays at its address, whatever ran until the interrupt") {
  Recording recording;
  const std::uint64_t exact = recording.in("hot", 4);
  const std::uint64_t hot = recording.in("hot");
  const std::uint64_t skid = recording.in("skid");
  const std::uint64_t main = recording.in("main");
  const std::vector<std::vector<std::uint64_t>> later_stacks = {
      {PERF_CONTEXT_USER, hot, main},        // a few instructions on
      {PERF_CONTEXT_USER, skid, hot, main},  // after a call
      {PERF_CONTEXT_USER, skid, main},       // after a return and a call
      {PERF_CONTEXT_KERNEL, kInCopy, kInFault, PERF_CONTEXT_USER, hot, main}};
  for (const auto& chain : later_stacks) recording.builder().sample({.ip = exact, .chain = chain});
  recording.defer(exact, {skid, hot, main}, 1);
  // The kernel has since returned to the program, or made a call.
  recording.builder().sample({.ip = kInFault, .chain = later_stacks[0], .period = 10});
  recording.builder().sample({.ip = kInFault - 4, .chain = later_stacks[3], .period = 10});
  CHECK(recording.collapse().text() == "demo;main;hot 5\ndemo;main;hot;fault 20\n");
}

TEST_CASE("stacks: so it does under an LBR call stack") {
  Recording recording(
      {.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
       .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK});
  recording.builder().sample({.ip = recording.in("hot", 4),
                              .chain = {PERF_CONTEXT_USER, recording.in("skid")},
                              .branches = {{recording.in("hot"), recording.in("skid", 0)},
                                           {recording.in("main"), recording.in("hot", 0)}}});
  CHECK(recording.collapse().text() == "demo;main;hot 1\n");
}

TEST_CASE(
    "stacks: a chain is cut at the event's limit, or else at a likely one that none exceeds") {
  struct Case {
    std::uint16_t limit;
    std::vector<std::size_t> depths;
    std::uint64_t cut;  // the sum of their depths
  };
  for (const Case& each :
       {Case{0, {126, 127, 127}, 254}, Case{0, {200, 127, 300, 256}, 0},
        Case{0, {300, 1024, 512, 1024}, 2048}, Case{200, {127, 199, 200}, 200}}) {
    Recording recording({.most_frames = each.limit});
    for (const std::size_t depth : each.depths) {
      recording.builder().sample(
          {.ip = recording.in("hot"), .chain = recording.recursion(depth), .period = depth});
    }
    CHECK(recording.collapse().inclusive("[truncated]") == each.cut);
  }
}

TEST_CASE("stacks: a deferred chain is cut only when its page is full") {
  Recording recording({.defers_user_chain = true, .most_frames = 512});
  for (const std::size_t depth : {127, 200, 510})
    recording.defer(kInFault, recording.recursion(depth), depth);
  CHECK(recording.collapse().inclusive("[truncated]") == 510);
}

TEST_CASE("stacks: branches are counted when their sample's chain is deferred") {
  need_x86_64();
  Workspace workspace;
  workspace.write("loop.s", R"(
    .globl main; .type main, @function
    main: nop; nop; nop; jmp main
    .size main, . - main
    .section .note.GNU-stack)");
  workspace.must("gcc -nostdlib -static -e main loop.s -o loop");
  const std::uint64_t main = symbols_of(workspace, "loop").at("main").start;
  PerfDataBuilder builder(
      {{.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
        .defers_user_chain = true}});
  builder.map_binary(workspace, "loop");
  for (const std::uint64_t cookie : {1, 2}) {  // The second chain never comes.
    builder.sample({.ip = main,
                    .chain = {kDeferredMarker, cookie},
                    .branches = std::vector<PerfBranch>(6, {main + 3, main})});
  }
  builder.kernel_record(kDeferredChainRecord, PERF_RECORD_MISC_USER,
                        builder.bytes().u64(1).u64(1).u64(main));
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "--event-filter Ir").self("main") == 2 * 5 * 4);
}

}  // namespace test::perf_data_stacks
