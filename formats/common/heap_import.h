// What the readers of heap profiles share: their events, and stacks that a profiler has cut off.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "model/profile_builder.h"

namespace inlinegrind {

/// The costs of one stack.
class HeapCosts {
 public:
  Cost& operator[](HeapEvent event) { return costs_.at(static_cast<size_t>(event)); }
  Cost operator[](HeapEvent event) const { return costs_.at(static_cast<size_t>(event)); }

 private:
  std::array<Cost, kHeapEventNames.size()> costs_{};
};

/// A profiler keeps only the innermost frames of a stack, and its file does not say how many. But
/// if the deepest stacks have just as many as it keeps by default, they were cut.
struct DepthLimit {
  size_t usual = 0;
  /// For the warning: what keeps more frames.
  std::string_view explanation;
  /// The depth of the input's deepest stack, without inlined functions.
  size_t deepest = 0;
};

/// Adds the stacks of one heap profile.
class HeapImport {
 public:
  HeapImport(ProfileBuilder& builder, Diagnostics& diagnostics, const DepthLimit& limit);

  /// The first event to be declared is the default.
  void declare(std::initializer_list<HeapEvent> events);
  /// Declares an event of another name, whose costs HeapCosts holds in the place of `slot`.
  void declare_as(HeapEvent slot, const Event& event);

  void add(std::span<const LocationId> leaf_first, const HeapCosts& costs, bool is_cut_off = false);

 private:
  bool was_cut_at_limit(std::span<const LocationId> leaf_first) const;
  void charge_budget(std::span<const LocationId> leaf_first);

  ProfileBuilder& builder_;
  Profile& profile_;
  Diagnostics& diagnostics_;
  DepthLimit limit_;
  bool has_explained_ = false;
  StackBuilder stacks_;
  LabelsId labels_;
  std::vector<std::pair<HeapEvent, EventId>> events_;
  std::vector<LocationId> marked_;
};

/// A frame as a profiler has named it. Any part may be unknown.
struct NamedFrame {
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;
};

/// Makes locations of frames that have names already, and no address that a binary could explain.
class NamedLocations {
 public:
  explicit NamedLocations(Profile& profile) : profile_(profile) {}

  /// `chain` is the functions at one address, innermost first. All but the last are inlined.
  LocationId intern(ModuleId module, std::span<const NamedFrame> chain);

 private:
  Profile& profile_;
  /// The file in which a function was first seen.
  absl::flat_hash_map<std::pair<ModuleId, StringId>, StringId> homes_;
};

}  // namespace inlinegrind
