// One depth-first walk of the stack tree gives every inclusive cost. A subtree's sum is known when
// the walk leaves it, and goes to a function only when the walk leaves that function's outermost
// frame, so recursion counts nothing twice.
#include "views/function_totals.h"

#include <array>
#include <set>

#include "base/containers/prefetch.h"
#include "base/text/text.h"
#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

class TotalsCollector {
 public:
  TotalsCollector(const Profile& profile, const Measure& measure)
      : profile_(profile), measure_(measure) {}

  void expect(LocationId /*caller*/, LocationId location) {
    Functions& functions = functions_at_[location];
    if (!functions.innermost) functions = first_visit(location);
    prefetch_memory(&on_stack_[functions.innermost]);
    prefetch_memory(&totals_[functions.innermost].inclusive);
  }

  void enter(LocationId location) {
    const Functions functions = functions_at_[location];
    levels_.push_back({functions});
    for_each(functions, [&](FunctionId id) { ++on_stack_[id]; });
  }

  void sample(SampleId sample) {
    if (levels_.empty()) return;
    const Cost cost = measure_.of(profile_.costs(sample));
    const Cost before = measure_.before ? profile_.cost(sample, measure_.before) : 0;
    FunctionCosts& leaf = totals_[levels_.back().functions.innermost];
    leaf.self += cost;
    leaf.self_before += before;
    levels_.back().add(cost, before);
  }

  void leave() {
    const Level level = levels_.back();
    levels_.pop_back();
    if (!levels_.empty()) levels_.back().add(level.inclusive, level.before);
    for_each(level.functions, [&](FunctionId id) {
      if (--on_stack_[id] != 0) return;
      totals_[id].inclusive += level.inclusive;
      totals_[id].inclusive_before += level.before;
    });
  }

  FunctionTotals take_totals() { return std::move(totals_); }

 private:
  /// Those of one location. A table of these stays in the cache where the profile's tables do not.
  struct Functions {
    FunctionId innermost;
    FrameId inlined_into;
  };
  struct Level {
    Functions functions;
    Cost inclusive = 0;
    Cost before = 0;

    void add(Cost cost, Cost cost_before) {
      inclusive += cost;
      before += cost_before;
    }
  };

  Functions first_visit(LocationId id) {
    const Location& location = profile_.locations[id];
    const Frame& frame = profile_.frames[location.frame];
    const Functions functions{frame.function, frame.inlined_into};
    totals_[profile_.outer_function(location)].has_own_frame = true;
    if (!location.is_restored)
      for_each(functions, [&](FunctionId function) { totals_[function].was_recorded = true; });
    return functions;
  }

  template <class Action>
  void for_each(Functions functions, Action action) {
    action(functions.innermost);
    for (FrameId at = functions.inlined_into; at; at = profile_.frames[at].inlined_into)
      action(profile_.frames[at].function);
  }

  const Profile& profile_;
  const Measure& measure_;
  IdVector<LocationId, Functions> functions_at_{profile_.locations.size()};
  FunctionTotals totals_{profile_.functions.size()};
  IdVector<FunctionId, uint32_t> on_stack_{profile_.functions.size()};
  std::vector<Level> levels_;
};

/// The ways to spell a function, from the plainest.
enum class Spelling : uint8_t { kPlain, kSignature, kLinkageName, kWithModule };

std::string_view module_of(const Profile& profile, FunctionId id) {
  return base_name(profile.modules()[profile.functions[id].module].path);
}

std::string spelled(const Profile& profile, FunctionId id, Spelling spelling) {
  const std::string_view name = profile.name_of(id);
  switch (spelling) {
    case Spelling::kPlain:
      return std::string(without_signature(name));
    case Spelling::kSignature:
      return std::string(name);
    case Spelling::kLinkageName:
      return demangled(profile.linkage_name_of(id));
    case Spelling::kWithModule:
      break;
  }
  return fmt::format("{} [{}]", without_signature(name), module_of(profile, id));
}

Family family_of(const Profile& profile, const OwnCode& own, FunctionId id) {
  const Function& function = profile.functions[id];
  if (own.functions[id]) return Family::kOwn;
  if (function.kind == FunctionKind::kWait) return Family::kWaiting;
  if (is_kernel(profile.modules()[function.module].kind)) return Family::kKernel;
  if (function.kind != FunctionKind::kCode) return Family::kUnknown;
  return own.description.empty() ? Family::kProgram : Family::kLibrary;
}

}  // namespace

FunctionTotals function_totals(const Profile& profile, const Measure& measure,
                               std::span<const SampleId> samples) {
  TotalsCollector collector(profile, measure);
  walk_stacks(profile, samples, collector);
  return collector.take_totals();
}

IdVector<FunctionId, std::vector<SampleId>> samples_by_leaf(const Profile& profile,
                                                            std::span<const SampleId> samples) {
  IdVector<FunctionId, std::vector<SampleId>> by_leaf(profile.functions.size());
  for (const SampleId sample : samples) {
    if (const StackId stack = profile.samples()[sample].stack)
      by_leaf[profile.innermost_function(profile.stacks[stack].location)].push_back(sample);
  }
  return by_leaf;
}

IdVector<FunctionId, std::string> function_labels(const Profile& profile,
                                                  const FunctionTotals& totals, NameStyle style) {
  IdVector<FunctionId, std::string> labels(totals.size());
  absl::flat_hash_map<std::tuple<std::string, std::string, uint32_t>, std::vector<FunctionId>>
      alike;
  for (const FunctionId id : totals.ids()) {
    const Function& function = profile.functions[id];
    // A readable name keeps its signature, since it has one only where that tells it from others.
    labels[id] = spelled(profile, id,
                         style == NameStyle::kReadable ? Spelling::kSignature : Spelling::kPlain);
    const std::string origin(function.file != kEmptyString
                                 ? base_name(profile.strings[function.file])
                                 : module_of(profile, id));
    if (totals[id].has_cost() && style != NameStyle::kShort)
      alike[{labels[id], origin, function.line}].push_back(id);
  }
  for (const auto& [look, functions] : alike) {
    if (functions.size() == 1) continue;
    size_t most_apart = 1;
    for (const Spelling spelling :
         {Spelling::kSignature, Spelling::kLinkageName, Spelling::kWithModule}) {
      if (style == NameStyle::kReadable && spelling == Spelling::kSignature) continue;
      std::set<std::string> names;
      for (const FunctionId id : functions) names.insert(spelled(profile, id, spelling));
      if (names.size() <= most_apart) continue;
      most_apart = names.size();
      for (const FunctionId id : functions) labels[id] = spelled(profile, id, spelling);
    }
  }
  return labels;
}

IdVector<FunctionId, Family> function_families(const Profile& profile, const OwnCode& own) {
  IdVector<FunctionId, Family> families;
  for (const FunctionId id : profile.functions.ids()) families.push(family_of(profile, own, id));
  return families;
}

std::string_view name_of(Family family) {
  constexpr std::array<std::string_view, 6> kNames = {"your code", "library", "program",
                                                      "kernel",    "waiting", "unknown"};
  return kNames.at(static_cast<size_t>(family));
}

}  // namespace inlinegrind
