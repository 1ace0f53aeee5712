// Adds a profile whose file has its stacks as a tree, and whose samples each point to a node of it,
// as the JSON formats do. A sample then costs the same however deep its stack is.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/containers/prefetch.h"
#include "formats/common/fractions.h"
#include "formats/format.h"

namespace inlinegrind {

struct TreeSample {
  StackId stack;
  LabelsId labels;
  /// Nanoseconds on the recording's clock.
  std::optional<uint64_t> time;
  /// How long a span the sample stands for, up to `time`.
  uint64_t duration = 0;
};

/// It applies the user's selection and the limits on input, and keeps the timelines.
class TreeImport {
 public:
  /// One with the null event is ignored.
  struct Amount {
    EventId event;
    double value = 0;
  };

  TreeImport(const Input& input, const ReadContext& context);

  /// Declares an event. The first becomes the default.
  EventId event(std::string_view name, std::string_view unit);
  /// A line of a function that has no address. A `file` may be a URL.
  FrameId frame(Function function, uint32_t line, FrameId inlined_into = {});
  StringId text(std::string_view text);
  /// Like text(), but a file: URL gives its path.
  StringId file(std::string_view url);
  LocationId location_of(FrameId frame);
  StackId extend(StackId caller, LocationId callee);

  void add(const TreeSample& sample, std::initializer_list<Amount> amounts);
  /// If not, add() may be given the sum of a thread's samples with one stack, as NodeSums has them.
  bool needs_each_sample() const { return !timelines_.empty() || !context_.builder.selects_all(); }
  /// Charges the budget for what a reader keeps until it can add it.
  void hold(uint64_t bytes) {
    budget_.add_bytes(bytes);
    if (++holds_ % kHoldsPerGrowth == 0) budget_.grow_with(input_);
  }
  void finish();

 private:
  static constexpr uint64_t kHoldsPerGrowth = 4096;

  /// Of a stack, with its inlined frames. Stacks that earlier inputs made have none until used.
  struct Extent {
    uint32_t frames = 0;
    float name_bytes = 0;
  };
  struct Rounding {
    Fractions fractions;
    double whole_parts = 0;
  };

  bool selects(const TreeSample& sample);

  const Input& input_;
  const ReadContext& context_;
  Profile& profile_;
  ExpansionBudget& budget_;
  uint64_t holds_ = 0;
  bool has_events_ = false;
  IdVector<StackId, Extent> extents_;
  IdVector<EventId, Rounding> roundings_;
  std::vector<Timeline> timelines_;
};

/// Two sums for each of a file's nodes. Adding a sample here touches one place in memory, while
/// adding it to the profile follows a chain of several.
class NodeSums {
 public:
  void add(size_t node, double first, double second) {
    if (node >= sums_.size()) sums_.resize(node + 1);
    // The sums of a batch are fetched side by side, and not one after another.
    prefetch_memory(&sums_[node]);
    batch_[batched_++] = {node, first, second};
    if (batched_ == batch_.size()) add_batch();
  }

  /// Calls `visit(node, first, second)` in the order of first appearance, and starts afresh.
  template <class Visit>
  void take(Visit visit) {
    add_batch();
    for (const uint32_t node : std::exchange(order_, {})) {
      const Sum sum = std::exchange(sums_[node], {});
      visit(node, sum.first, sum.second);
    }
  }

 private:
  struct Sum {
    double first = 0;
    double second = 0;
    bool is_seen = false;
  };

  void add_batch() {
    for (const auto& [node, first, second] : std::span(batch_).first(std::exchange(batched_, 0))) {
      Sum& sum = sums_[node];
      if (!std::exchange(sum.is_seen, true)) order_.push_back(static_cast<uint32_t>(node));
      sum.first += first;
      sum.second += second;
    }
  }

  std::array<std::tuple<size_t, double, double>, 64> batch_;
  size_t batched_ = 0;
  GrowingArray<Sum> sums_;
  GrowingArray<uint32_t> order_;
};

/// A time in whole nanoseconds. One before the clock's start counts as 0.
uint64_t whole_nanos(double nanos);

/// For a line or a set of bits: 0 for null and for whatever is out of range.
inline uint32_t positive_or_zero(double number) {
  return number >= 1 && number < 0x1p32 ? static_cast<uint32_t>(number) : 0;
}

}  // namespace inlinegrind
