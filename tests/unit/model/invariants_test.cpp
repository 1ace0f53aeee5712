#include "model/invariants.h"

#include <doctest/doctest.h>

#include <stdexcept>

namespace inlinegrind::invariants_test {

using Totals = InvariantCheck::Totals;

/// One sample of cost 5 in "main", which has passed a first check.
struct CheckedProfile {
  CheckedProfile() {
    profile.add_cost(sample, event, 5);
    check.after_pass(profile, Totals::kMayChange);
  }
  void expect_broken(const std::string& invariant) {
    CHECK_THROWS_WITH_AS(check.after_pass(profile, Totals::kConserved),
                         ("broken invariant: " + invariant).c_str(), std::logic_error);
  }

  Profile profile;
  InvariantCheck check;
  EventId event = profile.add_event({"cycles"});
  LocationId main = profile.named_location("main");
  StackId root = profile.stacks.intern({{}, main});
  LabelsId labels = profile.labels.intern({});
  SampleId sample = profile.add_sample({root, labels});
};

TEST_CASE_FIXTURE(CheckedProfile, "invariants: moving cost is allowed, and adding it is not") {
  const StackId deeper = profile.stacks.intern({root, main});
  profile.rewrite_samples([&](Sample, CostRow) { return std::optional(Sample{deeper, labels}); });
  CHECK_NOTHROW(check.after_pass(profile, Totals::kConserved));
  profile.add_cost(sample, event, 1);
  expect_broken("the pass conserves cost");
}

TEST_CASE_FIXTURE(CheckedProfile, "invariants: a location needs a frame only once all are named") {
  profile.locations.intern({.offset = FileOffset(16)});
  CHECK_NOTHROW(check.after_pass(profile, Totals::kConserved));
  check.expect_named();
  expect_broken("every location has a frame");
}

TEST_CASE_FIXTURE(CheckedProfile,
                  "invariants: stacks and a call graph mix only until transformed") {
  profile.add_sample({root, profile.labels.intern({.stackless = true})});
  CHECK_NOTHROW(check.after_pass(profile, Totals::kConserved));
  check.expect_one_shape();
  expect_broken("the profile is all stacks or all call graph");
}

TEST_CASE_FIXTURE(CheckedProfile, "invariants: a frame inlined into itself is found") {
  const FrameId id = profile.locations[main].frame;
  profile.frames.replace(id, {.function = profile.frames[id].function, .inlined_into = id});
  expect_broken("a frame is inlined into an earlier one");
}

TEST_CASE_FIXTURE(CheckedProfile, "invariants: an arc among stacks is found") {
  profile.add_arc({main, main, labels}, 1, {});
  expect_broken("only a call graph has arcs");
}

}  // namespace inlinegrind::invariants_test
