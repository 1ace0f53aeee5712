// Valgrind lists each function once, and its statements are imported as they come. Xdebug lists a
// function again for each call, so a large file says the same things millions of times, in no
// order. Importing a statement looks into a dozen tables, each of which then waits for memory. So
// once a file keeps repeating itself, equal statements are first added up in one table,
// a batch at a time. Each sum is imported once, in the order of first appearance.
#include "formats/callgrind/graph_import.h"

#include <algorithm>

#include "base/containers/prefetch.h"
#include "base/limits.h"

namespace inlinegrind {

void GraphImport::add(const Statement& statement, JumpCounts counts, std::span<const Cost> costs) {
  constexpr size_t kFewRepeats = unless_fuzzing<size_t>(20'000, 4);
  if (repeats_ <= kFewRepeats) return import(statement, counts, costs);
  locations_.begin_merging();
  batch_.push_back(statement);
  batch_figures_.push_back(counts.taken);
  batch_figures_.push_back(counts.executed);
  for (size_t column = 0; column < profile_.events().size(); ++column)
    batch_figures_.push_back(column < costs.size() ? costs[column] : 0);
  constexpr size_t kBatch = 128;
  if (batch_.size() == kBatch) sum_up_batch();
}

void GraphImport::sum_up_batch() {
  const size_t row = width();
  distinct_.intern_all(batch_, batch_ids_);
  sums_.resize(distinct_.size() * row);
  for (const StatementId id : batch_ids_) {
    prefetch_memory(&sums_[id.index() * row]);
    prefetch_memory(&sums_[id.index() * row + row - 1]);
  }
  auto figure = batch_figures_.begin();
  for (const StatementId id : batch_ids_) {
    for (size_t at = 0; at < row; ++at) add_checked(sums_[id.index() * row + at], *figure++);
  }
  batch_.clear();
  batch_figures_.clear();
}

void GraphImport::settle() {
  if (!batch_.empty()) sum_up_batch();
  const auto distinct = std::exchange(distinct_, {});
  const GrowingArray<Cost> sums = std::exchange(sums_, {});
  for (const StatementId id : distinct.ids()) {
    const std::span<const Cost> figures(&sums[id.index() * width()], width());
    import(distinct[id], {figures[0], figures[1]}, figures.subspan(2));
  }
}

void GraphImport::finish() {
  settle();
  for (const LateCallId id : late_calls_.ids()) {
    LateCall call = late_calls_[id];
    const FunctionId callee = late_callee(call.target);
    add_arc(call, callee, late_sums_[id].count, late_sums_[id].costs);
  }
}

void GraphImport::import(const Statement& statement, JumpCounts counts, CostRow costs) {
  using enum Statement::Kind;
  const auto [object, file, name] = statement.owner;
  if (statement.kind == kObject) return locations_.expect_object(object);
  if (statement.kind == kFunction)
    return enter(locations_.define(object, file, name), statement.owner);
  if (statement.owner != owner_) enter(locations_.function_of(object, file, name), statement.owner);

  const LocationId location = locations_.location_of(function_, statement.file, statement.position);
  if (is_entered_again_ || (statement.kind != kSelf && has_transfer_.grown_to(location)))
    ++repeats_;
  if (statement.kind != kSelf) has_transfer_.grown_to(location) = true;
  if (statement.kind == kCall) {
    if (is_selected_) add_call(location, statement, counts.taken, costs);
    return;
  }
  // Counts have no separate columns for a baseline, so a baseline's are left out.
  if (statement.kind != kSelf && is_selected_ && !builder_.is_baseline())
    add_jump(location, statement, counts);
  if (!is_selected_) {
    costs.for_each([&](size_t column, Cost cost) { profile_.filter_out(EventId(column), cost); });
  } else if (std::any_of(costs.begin(), costs.end(), [](Cost cost) { return cost != 0; })) {
    profile_.add_costs(profile_.add_sample({profile_.stacks.intern({{}, location}), labels_}),
                       costs);
  }
}

void GraphImport::enter(FunctionId function, const Statement::Names& names) {
  owner_ = names;
  locations_.enter(function_ = function);
  is_entered_again_ = was_entered_.grown_to(function);
  was_entered_[function] = true;
}

void GraphImport::add_call(LocationId source, const Statement& statement, Cost count,
                           CostRow costs) {
  LateCall call{source, statement.target, statement.target_position, labels_};
  const auto [object, file, name] = call.target;
  if (header_.producer() == Producer::kPprof) {
    call.position.address = 0;
    call.target.object = kEmptyString;
  } else if (const FunctionId callee = header_.is_consistent()
                                           ? locations_.function_of(object, file, name)
                                           : locations_.defined(object, file, name)) {
    return add_arc(call, callee, count, costs);
  }
  LateSums& sums = late_sums_.grown_to(late_calls_.intern(call));
  add_checked(sums.count, count);
  sums.costs.resize(costs.size());
  costs.for_each([&](size_t column, Cost cost) { add_checked(sums.costs[column], cost); });
}

void GraphImport::add_arc(const LateCall& call, FunctionId callee, Cost count, CostRow costs) {
  profile_.add_arc(
      {call.source, locations_.entry_of(callee, call.target.file, call.position), call.labels},
      builder_.is_baseline() ? 0 : count, costs);
}

void GraphImport::add_jump(LocationId source, const Statement& jump, JumpCounts counts) {
  const auto [object, file, name] = jump.target;
  FunctionId function = function_;
  if (name) {
    // jfi= names the file of the target's line, which need not be that of its function.
    function = locations_.may_hide_inlines() ? locations_.in_object(object, name) : FunctionId();
    if (!function) function = locations_.function_of(object, file, name);
  }
  profile_.add_jump({source, locations_.location_of(function, file, jump.target_position), labels_,
                     jump.kind == Statement::Kind::kConditionalJump},
                    counts);
}

/// Some producers leave the callee's file out, or give another than they define it in. The call
/// then means the only function of that name, and `target` gets its file.
FunctionId GraphImport::late_callee(Statement::Names& target) {
  FunctionId callee = header_.producer() == Producer::kPprof
                          ? locations_.in_file(target.file, target.function)
                          : locations_.defined(target.object, target.file, target.function);
  if (callee) return callee;
  callee = locations_.only_defined(target.object, target.function);
  if (!callee) return locations_.function_of(target.object, target.file, target.function);
  target.file = profile_.functions[callee].file;
  return callee;
}

}  // namespace inlinegrind
