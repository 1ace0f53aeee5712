#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// For an event of one kind of core, as in "cpu_atom/cycles/P", the name that it has on a CPU with
/// only one kind: "cycles:P". Empty for any other event.
std::string hybrid_sum_name(std::string_view event);

/// A hybrid CPU records an event once for each kind of core. This adds a column for their sum.
class HybridSums {
 public:
  explicit HybridSums(Profile& profile) : profile_(profile) {}

  void before_input();
  /// Adds what the input brought to the sums, unless it holds a sum itself, as our outputs do.
  /// Returns the sums that it added to.
  std::vector<EventId> after_input(std::span<const EventId> declared);
  /// Puts each sum before its parts, and removes one that would only repeat a single part.
  void finish();

 private:
  struct Sum {
    std::vector<EventId> parts;
    /// An input had the sum itself, in addition to the parts.
    bool was_read = false;
    /// What the parts held before the input that is being read.
    IdVector<SampleId, Cost> earlier;
  };

  Cost cost_of_parts(const Sum& sum, SampleId sample) const;
  bool is_needed(const std::string& name) const;

  Profile& profile_;
  std::map<EventId, Sum> sums_;
};

/// Reconciles the events of inputs that are read one after another into a profile. It adds the sums
/// for hybrid CPUs, joins the spellings of one event, and chooses the default event in a way that
/// does not depend on the inputs' order.
class InputEvents {
 public:
  explicit InputEvents(Profile& profile) : profile_(profile), sums_(profile) {}

  /// `read_one` adds one input to that side of the profile. Returns whether it had any cost.
  bool read(Side side, const std::function<void()>& read_one);
  /// The default event is the one that the most inputs have, then the one that the most would show
  /// by themselves, then the first by name.
  void finish(Diagnostics& diagnostics);
  /// How many inputs, not counting a baseline, have cost in an event of the heap.
  size_t heap_inputs() const;
  /// After finish(), the events that some inputs recorded with the kernel's share and some without.
  const std::set<std::string>& partly_user_only() const { return partly_user_only_; }

 private:
  /// The events that have cost in one input.
  struct InputNames {
    Side side;
    std::vector<std::string> events;
    /// What the input names as its default, if it does.
    std::string named;
    /// The event that would be shown if this were the only input.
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
