// Adds the statements of a callgrind file to the profile, as samples, arcs and jumps.
#pragma once

#include <vector>

#include "formats/callgrind/statement.h"

namespace inlinegrind {

class GraphImport {
 public:
  GraphImport(const ReadContext& context, const PartHeader& header, CodeLocations& locations)
      : builder_(context.builder),
        profile_(context.profile),
        header_(header),
        locations_(locations) {}

  /// For the statements that follow. Call settle() first.
  void set_labels(LabelsId labels, bool is_selected) {
    labels_ = labels;
    is_selected_ = is_selected;
  }
  /// `costs` has a column for each of the profile's events.
  void add(const Statement& statement, JumpCounts counts, std::span<const Cost> costs);
  /// Adds what was put off. Call it before the header or the locations learn anything new.
  void settle();
  /// Call it at the end of the file.
  void finish();

 private:
  using StatementId = Id<Statement>;

  /// A call whose callee can be identified only at the end of the file.
  struct LateCall {
    LocationId source;
    Statement::Names target;
    PositionReader::Position position;
    LabelsId labels;

    auto key() const {
      return std::tie(source, target.object, target.file, target.function, position, labels);
    }
    bool operator==(const LateCall&) const = default;
  };
  using LateCallId = Id<LateCall>;
  struct LateSums {
    Cost count = 0;
    std::vector<Cost> costs;
  };

  /// A statement's two counts come before its costs.
  size_t width() const { return 2 + profile_.events().size(); }
  void sum_up_batch();
  void import(const Statement& statement, JumpCounts counts, CostRow costs);
  void enter(FunctionId function, const Statement::Names& names);
  void add_call(LocationId source, const Statement& statement, Cost count, CostRow costs);
  void add_arc(const LateCall& call, FunctionId callee, Cost count, CostRow costs);
  void add_jump(LocationId source, const Statement& jump, JumpCounts counts);
  FunctionId late_callee(Statement::Names& target);

  ProfileBuilder& builder_;
  Profile& profile_;
  const PartHeader& header_;
  CodeLocations& locations_;

  LabelsId labels_;
  bool is_selected_ = true;
  Statement::Names owner_;
  FunctionId function_;
  Interner<LateCallId, LateCall> late_calls_;
  IdVector<LateCallId, LateSums> late_sums_;

  IdVector<FunctionId, bool> was_entered_;
  bool is_entered_again_ = false;
  IdVector<LocationId, bool> has_transfer_;
  /// How many statements may have repeated earlier ones.
  size_t repeats_ = 0;
  std::vector<Statement> batch_;
  std::vector<Cost> batch_figures_;
  std::vector<StatementId> batch_ids_;
  Interner<StatementId, Statement> distinct_;
  GrowingArray<Cost> sums_;
};

}  // namespace inlinegrind
