#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"
#include "passes/hybrid_events.h"

namespace inlinegrind {

/// Settles the events of inputs that are read one after another into a profile: it adds the sums
/// for hybrid CPUs, joins the spellings of one event, and chooses the default event in a way that
/// the inputs' order cannot change.
class InputEvents {
 public:
  explicit InputEvents(Profile& profile) : profile_(profile), sums_(profile) {}

  /// `read_one` adds one input to that side of the profile. Returns whether it had any cost.
  bool read(Side side, const std::function<void()>& read_one);
  /// The default event is the one that the most inputs have, then the one that the most would show
  /// by themselves, then the first by name.
  void finish(Diagnostics& diagnostics);
  /// After finish(), the events that some inputs recorded with the kernel's share and some without.
  const std::set<std::string>& partly_user_only() const { return partly_user_only_; }

 private:
  /// The events that have cost in one input.
  struct InputNames {
    Side side;
    std::vector<std::string> events;
    /// What the input names as its default, if it does.
    std::string named;
    /// What it would show by itself.
    std::string shown;
  };

  /// Gives one name to the events that different inputs spell differently.
  void join_spellings(Diagnostics& diagnostics);
  /// The default event, and how many inputs have it in some spelling.
  std::pair<std::string, size_t> vote() const;

  Profile& profile_;
  HybridSums sums_;
  std::vector<InputNames> inputs_;
  std::set<std::string> partly_user_only_;
};

}  // namespace inlinegrind
