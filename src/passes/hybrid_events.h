#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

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
    /// An input has an event of this name beside the parts.
    bool was_read = false;
    /// What the parts held before the input that is being read.
    IdVector<SampleId, Cost> earlier;
  };

  Cost cost_of_parts(const Sum& sum, SampleId sample) const;
  bool is_needed(const std::string& name) const;

  Profile& profile_;
  std::map<EventId, Sum> sums_;
};

}  // namespace inlinegrind
