// Instruction, call and jump counts from the processor's record of its last branches (LBR).
#pragma once

#include <span>
#include <string>
#include <vector>

#include "binary/binary_store.h"
#include "binary/elf/instructions.h"
#include "model/profile_builder.h"
#include "replay/process/locator.h"

namespace inlinegrind {

struct Branch {
  LocationId from;
  LocationId to;
};

/// Counts what branch records show to have executed: instructions by address and calling context,
/// calls and jumps. Between one branch's target and the next one's source, code ran straight.
class BranchCounter {
 public:
  BranchCounter(Profile& profile, BinaryStore& binaries, Locator& locator)
      : profile_(profile), binaries_(binaries), locator_(locator) {}

  /// `branches` are the taken ones, newest first. `stack` is the sample's, leaf first; with only a
  /// leaf, the callers are taken to be unknown. N branches bound N - 1 ranges, and only the
  /// branches that end one are counted.
  void add(std::span<const Branch> branches, std::span<const LocationId> stack, LabelsId labels,
           Cost weight);

  /// The weight of a sample's ranges: 1, unless the event counts taken branches.
  static Cost weight_for(std::string_view event, Cost period, size_t branches);

  /// Adds the counts to the profile, and says what could not be counted.
  void finish(ProfileBuilder& builder, Diagnostics& diagnostics, const std::string& input);

 private:
  struct Code {
    bool looked_up = false;
    Binary* binary = nullptr;
    std::optional<Instruction> instruction;
    /// The symbol that holds it, if any.
    const Symbol* function = nullptr;
    /// For a call, where it returns to.
    LocationId return_site;
  };
  enum class Verdict : uint8_t { kExecuted, kImpossible, kNoCode };
  struct Range {
    Verdict verdict = Verdict::kNoCode;
    std::vector<LocationId> instructions;
  };
  using RangeId = Id<struct RangeTag>;
  using Context = std::vector<LocationId>;

  Code code_at(LocationId location);
  RangeId range_between(LocationId first, LocationId last);
  Range decode(LocationId first, LocationId last);
  Context sampled_context(std::span<const LocationId> stack, LocationId newest_target);
  bool undo(const Branch& branch, Context& context);
  void replay(std::span<const Branch> branches, const Context& oldest, LabelsId labels,
              Cost weight);

  Profile& profile_;
  BinaryStore& binaries_;
  Locator& locator_;
  IdVector<LocationId, Code> code_;
  IdVector<RangeId, Range> ranges_;
  absl::flat_hash_map<std::pair<LocationId, LocationId>, RangeId> range_index_;

  /// Counts in the order of their first appearance, which keeps the output reproducible.
  template <class Key>
  struct Tally {
    using Entry = Id<Tally>;
    Interner<Entry, Key> keys;
    IdVector<Entry, Cost> counts;
    void add(const Key& key, Cost count) { add_checked(counts.grown_to(keys.intern(key)), count); }
  };
  Tally<std::tuple<StackId, RangeId, LabelsId>> runs_;
  Tally<Sample> entries_;
  Tally<Transfer> jumps_;
  int64_t ranges_seen_ = 0;
  int64_t impossible_ = 0;
  int64_t without_code_ = 0;
};

}  // namespace inlinegrind
