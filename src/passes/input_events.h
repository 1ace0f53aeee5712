#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"
#include "passes/hybrid_events.h"

namespace inlinegrind {

/// Settles the events of inputs that are read one after another into a profile: it adds the sums
/// for hybrid CPUs, and chooses the default event in a way that the inputs' order cannot change.
class InputEvents {
 public:
  explicit InputEvents(Profile& profile) : profile_(profile), sums_(profile) {}

  /// `read_one` adds one input to that side of the profile. Returns whether it had any cost.
  bool read(Side side, const std::function<void()>& read_one);
  /// The default event is the one that the most inputs have, then the one that the most would show
  /// by themselves, then the first by name.
  void finish(Diagnostics& diagnostics);

 private:
  struct Votes {
    size_t have_it = 0;
    size_t would_show_it = 0;

    auto operator<=>(const Votes&) const = default;
  };

  /// `named` is the input's own default, if it has one.
  void vote(std::span<const EventId> events, const std::string& named);

  Profile& profile_;
  HybridSums sums_;
  size_t inputs_ = 0;
  std::map<std::string, Votes> votes_;
  /// What the first input names as its default, and what it would show.
  std::string first_default_;
  std::string first_choice_;
};

}  // namespace inlinegrind
