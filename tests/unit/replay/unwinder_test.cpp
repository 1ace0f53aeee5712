// Functions with random prologues are assembled, and a model of the processor runs random chains of
// calls through them. The unwinder has to find each chain again from the stack that it leaves.
#include "replay/unwind/unwinder.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "unit/assembled_code.h"
#include "unit/random.h"

namespace inlinegrind::unwinder_test {

enum class Step : uint8_t { kPush, kPushFramePointer, kSetFramePointer, kSpoilFramePointer, kGrow };
constexpr uint64_t kGrownWords = 5;

/// A prologue, a call, and the instruction to which that returns.
struct ModelFunction {
  std::vector<Step> prologue;
  bool has_cfi = true;
  size_t first_instruction = 0;
};

ModelFunction random_function(test::Random& random) {
  ModelFunction function;
  if (random.one_in(2)) {
    function.prologue = {Step::kPushFramePointer, Step::kSetFramePointer};
    function.has_cfi = !random.one_in(4);
  } else if (random.one_in(2)) {
    function.prologue = {Step::kPush, Step::kPushFramePointer, Step::kSpoilFramePointer};
  }
  for (uint64_t left = random.below(4); left > 0; --left)
    function.prologue.push_back(random.one_in(2) ? Step::kPush : Step::kGrow);
  return function;
}

std::string assembly_of(const ModelFunction& function) {
  std::string text;
  const auto describe = [&](const std::string& directive) {
    if (function.has_cfi) text += directive + "\n";
  };
  bool framed = false;
  const auto grow = [&](const std::string& instruction, uint64_t words) {
    text += instruction + "\n";
    if (!framed) describe(fmt::format(".cfi_adjust_cfa_offset {}", 8 * words));
  };
  describe(".cfi_startproc");
  for (const Step step : function.prologue) {
    if (step == Step::kPush) grow("push %rax", 1);
    if (step == Step::kGrow) grow(fmt::format("sub ${}, %rsp", 8 * kGrownWords), kGrownWords);
    if (step == Step::kSpoilFramePointer) text += "mov %rax, %rbp\n";
    if (step == Step::kPushFramePointer) {
      grow("push %rbp", 1);
      describe(".cfi_rel_offset %rbp, 0");
    }
    if (step == Step::kSetFramePointer) {
      text += "mov %rsp, %rbp\n";
      describe(".cfi_def_cfa_register %rbp");
      framed = true;
    }
  }
  text += "call *%rax\nud2\n";
  describe(".cfi_endproc");
  return text;
}

struct Snapshot {
  Registers registers;
  std::string stack;
  /// Leaf first.
  std::vector<LocationId> frames;
  bool passes_bare_code = false;
};

class Model {
 public:
  /// The entry point's call comes first, and returns to instruction 1.
  Model() : code(generate()), unwinder_(code.profile, code.binaries, code.locator) {}

  Snapshot run_random_chain() {
    constexpr uint64_t kStackTop = 0x7ffd00000000;
    Snapshot snapshot;
    std::vector<uint64_t> words;
    const auto stack_pointer = [&] { return kStackTop - 8 * words.size(); };
    // What a frame holds besides looks like return addresses.
    const auto decoy = [&] { return AssembledCode::kBias + random.pick(code.addresses); };
    uint64_t frame_pointer = 0;
    size_t at = 0;
    for (uint64_t left = random.between(1, 12); left > 0; --left) {
      words.push_back(AssembledCode::kBias + code.addresses[at + 1]);
      snapshot.frames.push_back(code.locate(code.addresses[at + 1], true));
      const ModelFunction& function = random.pick(functions_);
      snapshot.passes_bare_code |= !function.has_cfi;
      const size_t all = function.prologue.size();
      const size_t done = left == 1 && function.has_cfi ? random.between(0, all) : all;
      for (const Step step : std::span(function.prologue).first(done)) {
        if (step == Step::kPush) words.push_back(decoy());
        if (step == Step::kGrow) words.insert(words.end(), kGrownWords, decoy());
        if (step == Step::kPushFramePointer) words.push_back(frame_pointer);
        if (step == Step::kSetFramePointer) frame_pointer = stack_pointer();
        if (step == Step::kSpoilFramePointer) frame_pointer = decoy();
      }
      at = function.first_instruction + done;
    }
    snapshot.frames.push_back(code.locate(code.addresses[at]));
    const RegisterNames& names = kX86_64.unwinding->registers;
    snapshot.registers.set(names.program_counter, AssembledCode::kBias + code.addresses[at]);
    snapshot.registers.set(names.stack_pointer, stack_pointer());
    snapshot.registers.set(names.frame_pointer, frame_pointer);
    std::ranges::reverse(snapshot.frames);
    std::ranges::reverse(words);
    snapshot.stack.assign(reinterpret_cast<const char*>(words.data()), 8 * words.size());
    return snapshot;
  }

  Unwound unwind(const Snapshot& snapshot, std::vector<LocationId>& frames) {
    std::vector<uint64_t> stack_pointers;
    const Unwound unwound = unwinder_.unwind(code.space, kX86_64, snapshot.registers,
                                             snapshot.stack, frames, stack_pointers);
    CHECK(stack_pointers.size() == frames.size());
    return unwound;
  }

  /// Empty if the walker leaves the stack to the unwinder.
  std::optional<StackEnd> walk_ahead(const Snapshot& snapshot, std::vector<LocationId>& frames) {
    std::vector<WalkedFrame> walked;
    const auto end = walker_.walk(code.space, kX86_64, snapshot.registers, snapshot.stack, walked);
    std::vector<uint64_t> stack_pointers;
    unwinder_.adopt(code.space, {.frames = walked}, frames, stack_pointers);
    return end;
  }

  test::Random random{1};

 private:
  std::string generate() {
    std::string source =
        "code:\n.cfi_startproc\n.cfi_undefined %rip\ncall *%rax\nud2\n.cfi_endproc\n";
    for (size_t instructions = 2; functions_.size() < 40;) {
      ModelFunction& function = functions_.emplace_back(random_function(random));
      function.first_instruction = instructions;
      instructions += function.prologue.size() + 2;
      source += assembly_of(function);
    }
    return source;
  }

  std::vector<ModelFunction> functions_;

 public:
  AssembledCode code;

 private:
  Unwinder unwinder_;
  StackWalker walker_{code.binaries};
};

TEST_CASE_FIXTURE(Model, "unwinder: finds the chain of calls from any instruction of a prologue") {
  for (int round = 0; round < 1000; ++round) {
    CAPTURE(round);
    const Snapshot snapshot = run_random_chain();
    std::vector<LocationId> frames;
    const Unwound unwound = unwind(snapshot, frames);
    REQUIRE(frames == snapshot.frames);
    REQUIRE(unwound.end == StackEnd::kComplete);
    REQUIRE((!unwound.guessed || snapshot.passes_bare_code));
  }
}

TEST_CASE_FIXTURE(Model, "unwinder: a short copy gives the inner frames and says that it ran out") {
  for (int round = 0; round < 1000; ++round) {
    CAPTURE(round);
    Snapshot snapshot = run_random_chain();
    snapshot.stack.resize(random.below(snapshot.stack.size()));
    std::vector<LocationId> frames;
    REQUIRE(unwind(snapshot, frames).end == StackEnd::kCopyExhausted);
    REQUIRE(frames.size() < snapshot.frames.size());
    snapshot.frames.resize(std::max<size_t>(frames.size(), 1));
    REQUIRE(frames == snapshot.frames);
  }
}

TEST_CASE_FIXTURE(Model, "unwinder: a return address outside all code ends the stack") {
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    Snapshot snapshot = run_random_chain();
    snapshot.stack.replace(snapshot.stack.size() - 8, 8, "garbage!");
    snapshot.frames.pop_back();
    std::vector<LocationId> frames;
    REQUIRE(unwind(snapshot, frames).end == StackEnd::kNoRule);
    REQUIRE(frames == snapshot.frames);
  }
}

TEST_CASE_FIXTURE(Model, "stack walker: finds every plain stack, once its binary is open") {
  Snapshot snapshot = run_random_chain();
  while (snapshot.passes_bare_code) snapshot = run_random_chain();
  std::vector<LocationId> frames;
  CHECK(!walk_ahead(snapshot, frames));
  unwind(snapshot, frames);
  for (int round = 0; round < 1000; ++round, snapshot = run_random_chain()) {
    CAPTURE(round);
    frames.clear();
    const bool is_walked = walk_ahead(snapshot, frames) == StackEnd::kComplete;
    REQUIRE(is_walked == !snapshot.passes_bare_code);
    REQUIRE(frames == (is_walked ? snapshot.frames : std::vector<LocationId>()));
  }
}

}  // namespace inlinegrind::unwinder_test
