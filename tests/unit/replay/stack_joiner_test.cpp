#include <doctest/doctest.h>

#include "replay/stream/sample_stream.h"
#include "unit/random.h"

namespace inlinegrind::stack_joiner_test {

using Stacks = std::vector<std::string>;

/// Stacks are written root first, a letter a frame. A '.' is a frame that the copy does not reach.
struct Joining {
  struct Collector final : SampleSink {
    explicit Collector(Joining& owner) : joining(owner) {}
    void add(const TimedSample& sample) override {
      std::string& text = joining.out.emplace_back();
      for (const LocationId frame : sample.frames) {
        const Profile& names = joining.profile;
        const std::string_view name = names.name_of(names.innermost_function(frame));
        text.insert(0, name == kTruncatedName ? "?" : name);
      }
    }
    void finish() override {}
    Joining& joining;
  };

  void add(std::string_view stack, int32_t tid = 1) {
    constexpr uint64_t kFrameBytes = 64;
    std::vector<LocationId> frames;
    std::vector<uint64_t> pointers;
    for (size_t depth = stack.size(); depth-- > 0;) {
      if (stack[depth] == '.') break;
      frames.push_back(profile.named_location(stack.substr(depth, 1)));
      pointers.push_back(0x100000 - kFrameBytes * depth);
    }
    if (stack.front() == '.') {
      frames.push_back(profile.truncation_mark());
      pointers.push_back(0);
    }
    joiner->add({.labels = profile.labels.intern({.tid = tid}),
                 .frames = frames,
                 .stack_pointers = pointers});
  }

  Stacks joined(const Stacks& stacks) {
    for (const std::string& stack : stacks) add(stack);
    joiner->finish();
    return out;
  }

  Profile profile;
  Stacks out;
  std::unique_ptr<SampleSink> joiner =
      join_cut_off_stacks(profile, std::make_unique<Collector>(*this));
};

TEST_CASE_FIXTURE(Joining, "joining: a stack gains the callers seen before and after it") {
  CHECK(joined({"mabx", "..bcx", "mabx"}) == Stacks{"mabx", "mabcx", "mabx"});
  CHECK(profile.metadata.joined_stacks == 1);
}

TEST_CASE_FIXTURE(Joining,
                  "joining: stacks that are cut off themselves lead to the root together") {
  CHECK(joined({"mabx", "..bcdx", "....dex", "..bcdx", "mabx"})[2] == "mabcdex");
}

TEST_CASE_FIXTURE(Joining, "joining: it stops where before and after disagree") {
  CHECK(joined({"mabcx", "...cdx", "mzbcx"})[1] == "?bcdx");
}

TEST_CASE_FIXTURE(Joining, "joining: a later change of caller does not undo earlier evidence") {
  CHECK(joined({"mabx", "..bcx", "mabx", "mzbx", "..bcx", "mzbx", "mabx"}) ==
        Stacks{"mabx", "mabcx", "mabx", "mzbx", "mzbcx", "mzbx", "mabx"});
}

TEST_CASE_FIXTURE(Joining, "joining: the same call at another address is another frame") {
  CHECK(joined({"mabx", "...bcx", "mabx"})[1] == "?bcx");
  CHECK(profile.metadata.joined_stacks == 0);
}

TEST_CASE_FIXTURE(Joining, "joining: a stack that is cut off at an interrupted leaf is joined") {
  CHECK(joined({"..xh", "max", "..xh", "max", "..xh", "mzx"}) ==
        Stacks{"?xh", "max", "maxh", "max", "?xh", "mzx"});
}

TEST_CASE_FIXTURE(Joining, "joining: another thread's stacks are no evidence") {
  add("mabx", 2);
  add("..bcx", 1);
  add("mabx", 2);
  CHECK(joined({})[1] == "?bcx");
}

TEST_CASE("joining: one side is enough only for a frame seen often, and always under one caller") {
  CHECK(Joining().joined({"mabx", "mabx", "..bcx"}).back() == "?bcx");
  Stacks stacks(20, "mabx");
  stacks.emplace_back("..bcx");
  CHECK(Joining().joined(stacks).back() == "mabcx");
  stacks.front() = "mzbx";
  CHECK(Joining().joined(stacks).back() == "?bcx");
}

TEST_CASE_FIXTURE(Joining, "joining: a rare cut-off stack is joined, and holds up few others") {
  for (int sample = 0; sample < 10000; ++sample) add(sample < 9000 ? "mzbx" : "mabx");
  add("..bcx");
  for (int sample = 0; sample < 20; ++sample) add("mabx");
  REQUIRE(out.size() == 10021);
  CHECK(out[10000] == "mabcx");
}

TEST_CASE_FIXTURE(Joining, "joining: a long run is let through as it goes, in order and right") {
  test::Random random(1);
  Stacks truth;
  for (int sample = 0; sample < 40000; ++sample) {
    // The second frame changes rarely, and each change is seen from both sides.
    const bool at_change = sample % 500 == 0 || sample % 500 == 499;
    std::string stack = sample / 500 % 2 == 0 ? "ma" : "mz";
    stack.append(at_change ? 2 : random.between(2, 10), 'r').append("x");
    truth.push_back(stack);
    if (stack.size() > 5) std::fill(stack.begin(), stack.end() - 5, '.');
    add(stack);
  }
  CHECK(out.size() > truth.size() / 2);
  CHECK((joined({}) == truth));
}

}  // namespace inlinegrind::stack_joiner_test
