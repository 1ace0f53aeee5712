// Several lines with one address are either inlined functions, printed under their host's name, or
// real recursion. Inlining gives a multiple of the number of frames that the binary has there, and
// recursion does so only by chance. The whole text was printed one way, so each module's runs vote,
// and a run that does not fit counts for far more than one that does. Repair took the lines for
// recursion, so the frames that it restored between them go when they do.
#include "passes/symbolize/repeated_hosts.h"

#include <algorithm>

#include "model/stack_builder.h"

namespace inlinegrind {
namespace {

constexpr int64_t kMisfitVotes = 8;

/// Neighbours on a stack that were printed with one address.
struct SameAddressRun {
  LocationId innermost;
  size_t lines = 0;
  /// How many the binary has at the address.
  size_t frames = 0;

  bool is_expanded() const { return frames > 1 && lines % frames == 0; }
};

class RunFinder {
 public:
  RunFinder(const Profile& profile, const IdVector<LocationId, PrintedAs>& printed)
      : profile_(profile), printed_(printed) {}

  /// The recorded caller, if it was printed with the same address.
  StackId repeated_caller(const StackNode& node) const {
    if (printed_[node.location].lines == 0) return {};
    StackId above = node.caller;
    while (above && profile_.locations[profile_.stacks[above].location].is_restored)
      above = profile_.stacks[above].caller;
    if (!above) return {};
    const LocationId caller = profile_.stacks[above].location;
    const bool repeats =
        printed_[caller].address == printed_[node.location].address &&
        profile_.locations[caller].module == profile_.locations[node.location].module;
    return repeats ? above : StackId();
  }

  /// Moves `stack` past the run at its leaf.
  SameAddressRun take_run(StackId& stack) const {
    SameAddressRun run{profile_.stacks[stack].location};
    run.frames = profile_.depth_of(profile_.locations[run.innermost].frame);
    for (StackId line = stack; line; line = repeated_caller(profile_.stacks[line])) {
      run.lines += printed_[profile_.stacks[line].location].lines;
      stack = profile_.stacks[line].caller;
    }
    const size_t listed = run.frames + printed_[run.innermost].joined_frames;
    if (run.lines % listed == 0) run.frames = listed;
    return run;
  }

 private:
  const Profile& profile_;
  const IdVector<LocationId, PrintedAs>& printed_;
};

}  // namespace

void merge_repeated_hosts(Profile& profile, const IdVector<LocationId, PrintedAs>& printed) {
  const RunFinder finder(profile, printed);
  if (std::none_of(profile.stacks.begin(), profile.stacks.end(),
                   [&](const StackNode& node) { return bool{finder.repeated_caller(node)}; }))
    return;

  IdVector<ModuleId, int64_t> votes(profile.modules().size());
  for (const Sample& sample : profile.samples()) {
    for (StackId stack = sample.stack; stack;) {
      const SameAddressRun run = finder.take_run(stack);
      if (run.frames > 1 && run.lines > 0)
        votes[profile.locations[run.innermost].module] += run.is_expanded() ? 1 : -kMisfitVotes;
    }
  }
  StackBuilder stacks(profile);
  std::vector<LocationId> kept;
  profile.rewrite_samples([&](const Sample& sample, CostRow) {
    kept.clear();
    for (StackId stack = sample.stack; stack;) {
      StackId at = stack;
      const SameAddressRun run = finder.take_run(stack);
      const bool merges =
          run.lines > 0 && run.is_expanded() && votes[profile.locations[run.innermost].module] > 0;
      for (size_t lines = 0; at != stack; at = profile.stacks[at].caller) {
        const LocationId location = profile.stacks[at].location;
        if (!merges || lines % run.frames == 0) kept.push_back(location);
        lines += printed[location].lines;
      }
    }
    return std::optional(Sample{stacks.intern(kept), sample.labels});
  });
}

}  // namespace inlinegrind
