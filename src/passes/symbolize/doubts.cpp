#include "passes/symbolize/doubts.h"

#include <algorithm>
#include <map>

#include "base/wording.h"

namespace inlinegrind {

Doubt doubt_about(const Resolution& resolution) {
  if (resolution.folded) return Doubt::kFolded;
  if (resolution.approximate) return Doubt::kProbes;
  return resolution.has_namesakes ? Doubt::kNamesakes : Doubt::kNone;
}

void note_doubts(const Profile& profile, const IdVector<LocationId, Doubt>& doubts,
                 Diagnostics& diagnostics) {
  std::map<Doubt, Cost> costs;
  const EventId event = profile.default_event();
  if (std::all_of(doubts.begin(), doubts.end(), [](Doubt doubt) { return doubt == Doubt::kNone; }))
    return;
  for (const SampleId sample : profile.samples().ids()) {
    const StackId stack = profile.samples()[sample].stack;
    if (stack) costs[doubts[profile.stacks[stack].location]] += profile.cost(sample, event);
  }
  const auto note = [&](Doubt doubt, std::string_view what) {
    if (costs[doubt] == 0 &&
        (doubt != Doubt::kProbes || std::find(doubts.begin(), doubts.end(), doubt) == doubts.end()))
      return;
    diagnostics.note("{} of the self cost {}", percent(costs[doubt], profile.total(event)), what);
  };
  note(Doubt::kFolded, "is in identical code that was folded into one, and is named \"a | b\"");
  note(Doubt::kProbes,
       "has approximate inline frames, from pseudo probes; build with -g for exact ones");
  // Valgrind can list instructions, but has no addresses for allocations.
  const bool has_remedy = static_cast<bool>(profile.events().with_role(Role::kInstructions));
  note(Doubt::kLineOnly,
       std::string(
           "is on lines whose inlined functions are ambiguous, and stays with their callers") +
           (has_remedy ? "; valgrind --dump-instr=yes removes the doubt" : ""));
  note(Doubt::kNamesakes,
       "is under names that may each stand for several functions, because the build has line "
       "tables only; build with -g to tell them apart");
}

}  // namespace inlinegrind
