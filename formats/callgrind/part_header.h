#pragma once

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/profile_builder.h"

namespace inlinegrind {

/// Who wrote a file, as far as that changes what its functions and addresses mean.
enum class Producer : uint8_t {
  /// Valgrind, or a tool like it.
  kOther,
  /// pprof. Inlined functions are functions already, and a call has no object and a wrong address.
  kPprof,
  // The rest are inlinegrind. This one had resolved inlined functions.
  kResolved,
  /// With --no-inline.
  kUnresolved,
  /// With --no-binaries, so the addresses are not those of ELF files.
  kWithoutBinaries,
};

/// What the "key: value" lines of a callgrind file have said of the part being read.
class PartHeader {
 public:
  PartHeader(ProfileBuilder& builder, Diagnostics& diagnostics, std::string input)
      : profile_(builder.profile()),
        builder_(builder),
        diagnostics_(diagnostics),
        input_(std::move(input)) {}

  /// "events" begins a part. Unknown keys are ignored.
  void read(std::string_view key, std::string_view value);

  /// In the order of the cost columns.
  const std::vector<EventId>& events() const { return events_; }
  const Labels& labels() const { return labels_; }
  Producer producer() const { return producer_; }
  /// Valgrind's tree of allocations, whose "fl=" gives the file of a line and not of its function.
  bool is_xtree() const { return creator_.starts_with("xtree-"); }
  /// Whether a call is known to give its callee's file as the callee's own lines do.
  bool is_consistent() const { return promises_totals_ || is_xtree(); }

  /// `self_costs` has a column for each of the profile's events.
  void add_to_totals(CostRow self_costs) {
    for (size_t index = 0; index < events_.size(); ++index)
      add_checked(totals_[index], self_costs[events_[index].index()]);
  }
  /// Warns if the part's "totals:" differ from its costs. "summary:" may, for good reasons.
  void check_totals();
  /// Whether the file's producer ends each part with "totals:", and this one has none.
  bool lacks_totals() const { return promises_totals_ && !has_totals_; }

 private:
  void read_events(std::string_view names);
  void read_known_comment(KnownComment known);

  Profile& profile_;
  ProfileBuilder& builder_;
  Diagnostics& diagnostics_;
  std::string input_;
  std::string creator_;
  absl::flat_hash_map<std::string, std::string> descriptions_;
  std::vector<EventId> events_;
  Labels labels_{.stackless = true};
  Producer producer_ = Producer::kOther;
  /// Whether any line so far is one that pprof does not write.
  bool has_other_keys_ = false;
  std::vector<Cost> totals_;
  std::string stated_totals_;
  bool is_ours_ = false;
  bool promises_totals_ = false;
  bool has_totals_ = false;
};

}  // namespace inlinegrind
