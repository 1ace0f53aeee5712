// A random program is assembled and interpreted. The last branches at random moments are samples,
// and the interpreter's own trace says what ran between them, and under which callers.
#include "replay/stream/branch_counter.h"

#include <doctest/doctest.h>

#include <map>

#include "unit/assembled_code.h"
#include "unit/random.h"

namespace inlinegrind::branch_counter_test {

struct Operation {
  Flow flow = Flow::kNext;
  size_t target = 0;
};
using Program = std::vector<Operation>;
constexpr size_t kFunctionLength = 8;
constexpr size_t kProgramLength = 6 * kFunctionLength;

/// Jumps and calls lead forwards, but for the first function, which calls the second for ever.
Program random_program(test::Random& random) {
  Program program(kProgramLength);
  for (size_t at = kFunctionLength; at < kProgramLength; ++at) {
    const size_t next_function = at / kFunctionLength + 1;
    const size_t end = next_function * kFunctionLength;
    if (at + 1 == end) {
      program[at] = {Flow::kReturn};
    } else if (end < kProgramLength && random.one_in(3)) {
      const size_t last_function = kProgramLength / kFunctionLength - 1;
      program[at] = {Flow::kCall, random.between(next_function, last_function) * kFunctionLength};
    } else if (random.one_in(3)) {
      program[at] = {random.one_in(4) ? Flow::kJump : Flow::kConditionalJump,
                     random.between(at + 1, end - 1)};
    }
  }
  program[2] = {Flow::kCall, kFunctionLength};
  program[kFunctionLength - 1] = {Flow::kJump, 1};
  return program;
}

std::string assembly_of(const Program& program) {
  const std::map<Flow, std::string> mnemonics = {
      {Flow::kCall, "call"}, {Flow::kJump, "jmp"}, {Flow::kConditionalJump, "jz"}};
  std::string text;
  for (size_t at = 0; at < program.size(); ++at) {
    const size_t function = at / kFunctionLength;
    const auto [flow, target] = program[at];
    if (at % kFunctionLength == 0) text += fmt::format(".type f{0}, @function\nf{0}:\n", function);
    text += fmt::format(".L{}: ", at);
    if (mnemonics.contains(flow)) {
      text += fmt::format("{} .L{}\n", mnemonics.at(flow), target);
    } else {
      text += flow == Flow::kReturn ? "ret\n" : "nop\n";
    }
    if ((at + 1) % kFunctionLength == 0) text += fmt::format(".size f{0}, . - f{0}\n", function);
  }
  return text;
}

/// An instruction's address, and then the return addresses from the innermost.
using Addresses = std::vector<uint64_t>;

struct Trace {
  std::vector<Addresses> executed;
  /// The indexes of those that branched.
  std::vector<size_t> taken;
};

Trace interpret(const Program& program, const Addresses& addresses, test::Random& random) {
  Trace trace;
  std::vector<size_t> returns;
  for (size_t at = 0; trace.executed.size() < 2000;) {
    Addresses& stack = trace.executed.emplace_back(1, addresses[at]);
    for (auto site = returns.rbegin(); site != returns.rend(); ++site)
      stack.push_back(addresses[*site]);
    const auto [flow, target] = program[at++];
    if (flow == Flow::kNext || (flow == Flow::kConditionalJump && random.one_in(2))) continue;
    trace.taken.push_back(trace.executed.size() - 1);
    if (flow == Flow::kCall) returns.push_back(at);
    at = flow == Flow::kReturn ? returns.back() : target;
    if (flow == Flow::kReturn) returns.pop_back();
  }
  return trace;
}

std::map<Addresses, Cost> instruction_counts(const AssembledCode& code) {
  const Profile& profile = code.profile;
  const EventId event = profile.events().with_role(Role::kInstructions);
  std::map<Addresses, Cost> counts;
  for (const SampleId sample : profile.samples().ids()) {
    Addresses stack;
    for (StackId at = profile.samples()[sample].stack; at; at = profile.stacks[at].caller)
      stack.push_back(code.address_of(profile.stacks[at].location));
    if (const Cost count = profile.cost(sample, event)) counts[stack] += count;
  }
  return counts;
}

TEST_CASE("branch counter: counts what an interpreter executed, under the same callers") {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    const Program program = random_program(random);
    AssembledCode code(assembly_of(program));
    REQUIRE(code.addresses.size() == program.size());
    const Trace trace = interpret(program, code.addresses, random);

    BranchCounter counter(code.profile, code.binaries, code.locator);
    std::map<Addresses, Cost> expected;
    for (int sample = 0; sample < 100; ++sample) {
      const size_t newest = random.between(32, trace.taken.size() - 2);
      const size_t oldest = newest - random.between(1, 31);
      const Addresses& sampled = trace.executed[trace.taken[newest] + 1];
      if (sampled.size() == 1) continue;  // A lone leaf stands for unknown callers.
      std::vector<LocationId> stack;
      for (const uint64_t address : sampled) stack.push_back(code.locate(address, !stack.empty()));
      std::vector<Branch> branches;
      for (size_t branch = newest; branch >= oldest; --branch) {
        const size_t step = trace.taken[branch];
        branches.push_back(
            {code.locate(trace.executed[step][0]), code.locate(trace.executed[step + 1][0])});
      }
      const auto weight = static_cast<Cost>(random.between(1, 9));
      counter.add(branches, stack, code.profile.labels.intern({}), weight);
      for (size_t step = trace.taken[oldest] + 1; step <= trace.taken[newest]; ++step)
        expected[trace.executed[step]] += weight;
    }
    ProfileBuilder builder(code.profile);
    counter.finish(builder, code.diagnostics, "trace");
    REQUIRE(expected.size() > 5);
    CHECK(instruction_counts(code) == expected);
    CHECK(code.diagnostics.warnings().empty());
  }
}

}  // namespace inlinegrind::branch_counter_test
