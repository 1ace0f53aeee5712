// A debug file has no machine code to follow, but its call sites name each call's target and mark
// the tail calls. They make the same graph as in gap_filler.cpp, whose shared path is restored.
//
// The linker may have sent a call elsewhere than the compiler thought, so even a direct target is
// restored only if tail calls lead from it to the callee. And nothing here can tell which calls a
// chain of frame pointers may have skipped. So if some gap has no path of tail calls, the stacks
// are taken to be such chains, and only direct targets are restored, without a line.
#include "passes/repair/described_calls.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>

#include "base/text/text.h"
#include "binary/arch/arch.h"
#include "binary/calls/call_sites.h"
#include "passes/repair/gap_filler.h"

namespace inlinegrind {
namespace {

/// A function that left by a tail call. `exit` is null if several fit.
struct LeftFunction {
  const Symbol* symbol = nullptr;
  const CallSite* exit = nullptr;
};

bool are_one_function(const Symbol& one, const Symbol* other) {
  return other != nullptr && one.plain_name() == other->plain_name();
}

/// One binary's static call graph, from its debug information.
class DescribedCode {
 public:
  DescribedCode(Binary& binary, bool is_library)
      : binary_(binary), calls_(binary), is_library_(is_library) {}

  bool has_machine_code() const { return binary_.file().has_code(); }

  /// The best-known symbol over `address`, or null.
  const Symbol* symbol_at(ElfAddress address) { return first_of(binary_.symbols().at(address)); }

  /// The call or tail call that a caller's location stands for, or null.
  const CallSite* site_of(const Binding& caller) {
    const FunctionCalls* calls = calls_.of_function_at(caller.meant());
    if (calls == nullptr || caller.function_only) return nullptr;
    // Some profilers take one from a return address. And from the start of one call to the end of
    // the next is longer than a direct call is, unless the next is a short jump.
    constexpr uint64_t kLongestDirectCall = 6;
    const CallSite* nearest = nullptr;
    for (const CallSite& site : calls->sites) {
      if (site.start == caller.address && !caller.is_return) return &site;
      const bool fits = caller.is_return ? site.end - caller.address <= 1
                                         : site.end - caller.address - 1 < kLongestDirectCall &&
                                               (!site.is_tail || calls->has_all_calls);
      if (site.end.known() && fits && (nearest == nullptr || site.end < nearest->end))
        nearest = &site;
    }
    return nearest;
  }

  /// Null if the call may lead anywhere.
  const Symbol* target_of(const CallSite& site) {
    const Symbol* target = symbol_at(site.target_entry);
    if (target == nullptr || target->range.begin != site.target_entry) target = named_by(site);
    // Another module may take the place of what a library exports.
    return target != nullptr && (target->is_local || !is_library_) ? target : nullptr;
  }

  /// The functions on all paths of tail calls from `first` to `goal`, which is null if it lies in
  /// another module. Nothing if there is no path.
  std::optional<std::vector<LeftFunction>> between(const Symbol& first, const Symbol* goal) {
    constexpr size_t kMostFunctions = 64;
    constexpr uint32_t kGoal = 0;
    constexpr uint32_t kStart = 1;
    constexpr uint32_t kFirst = 2;
    std::vector<const Symbol*> nodes = {goal, nullptr, &first};
    std::vector<PathEdge> edges = {{kStart, kFirst, 0}};
    std::vector<const CallSite*> exits = {nullptr};
    const auto node_of = [&](const Symbol* target) {
      if (target == nullptr || are_one_function(*target, goal)) return kGoal;
      const auto node = static_cast<uint32_t>(std::ranges::find(nodes, target) - nodes.begin());
      if (node == kMostFunctions) return kGoal;
      if (node == nodes.size()) nodes.push_back(target);
      return node;
    };
    for (uint32_t node = kFirst; node < nodes.size(); ++node) {
      const FunctionCalls* calls = calls_.of_function_at(nodes[node]->range.begin);
      const size_t edges_before = edges.size();
      for (const CallSite& site : calls != nullptr ? calls->sites : std::span<const CallSite>()) {
        if (!site.is_tail) continue;
        edges.push_back({node, node_of(target_of(site)), static_cast<uint32_t>(exits.size())});
        exits.push_back(&site);
      }
      const bool may_have_others = calls == nullptr || !calls->has_all_tail_calls;
      if (may_have_others && (node != kFirst || edges.size() > edges_before))
        edges.push_back({node, kGoal, 0});
    }
    const auto steps = shared_path(edges, kStart, kGoal);
    if (!steps) return std::nullopt;
    std::vector<LeftFunction> left;
    for (const SharedStep& step : *steps) {
      if (!left.empty() && are_one_function(*nodes[step.node], left.back().symbol)) left.pop_back();
      left.push_back({nodes[step.node], exits[step.exit.value_or(0)]});
    }
    return left;
  }

 private:
  static const Symbol* first_of(std::span<const Symbol> aliases) {
    return aliases.empty() ? nullptr : aliases.data();
  }

  /// The only function that the site's name can mean, or null.
  const Symbol* named_by(const CallSite& site) {
    if (by_name_.empty()) {
      for (const Symbol& symbol : binary_.symbols().all()) {
        if (!contains(symbol.name, ".cold")) by_name_[symbol.plain_name()].push_back(&symbol);
      }
    }
    const auto namesakes = by_name_.find(site.target_name);
    if (namesakes == by_name_.end()) return nullptr;
    ElfAddress entry;
    for (const Symbol* symbol : namesakes->second) {
      if (site.is_target_declared && (symbol->is_static || symbol->name != site.target_name))
        continue;
      if (entry.known() && entry != symbol->range.begin) return nullptr;
      entry = symbol->range.begin;
    }
    return symbol_at(entry);
  }

  Binary& binary_;
  CallSites calls_;
  bool is_library_;
  absl::flat_hash_map<std::string_view, std::vector<const Symbol*>> by_name_;
};

class DescribedRepair {
 public:
  DescribedRepair(Profile& profile, Bindings& bindings) : profile_(profile), bindings_(bindings) {
    for (const auto& [id, module] : bindings) {
      const Module& recorded = profile.modules()[id];
      Binary* binary = module.binary;
      if (binary == nullptr || recorded.kind != ModuleKind::kUser ||
          !binary->file().machine().idioms || module.raw.empty() ||
          (binary->file().has_code() && !recorded.keeps_placement))
        continue;
      DescribedCode& code = codes_.emplace_back(*binary, is_shared_library(recorded.path));
      for (const Binding& binding : module.placed) placed_[binding.location] = {&code, binding};
    }
  }

  void run() {
    if (placed_.empty()) return;
    for (const StackNode& node : profile_.stacks) {
      if (node.caller) examine(profile_.stacks[node.caller].location, node.location);
    }
    if (gaps_.empty()) return;
    IdVector<StackId, StackId> moved(profile_.stacks.size());
    for (const StackId id : moved.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      const StackId above = caller ? mended(moved[caller], location) : StackId();
      moved[id] = profile_.stacks.intern({above, location});
    }
    profile_.rewrite_samples([&](const Sample& sample, CostRow) {
      return std::optional(Sample{sample.stack ? moved[sample.stack] : StackId(), sample.labels});
    });
  }

 private:
  struct Placed {
    DescribedCode* code = nullptr;
    Binding binding;
  };
  struct DescribedGap {
    bool drops_caller = false;
    std::vector<LeftFunction> missing;
  };

  /// Whether a call may have led to the location, and not an interrupt, a signal or a wait.
  bool may_be_called(LocationId id) const {
    const Location& location = profile_.locations[id];
    if (profile_.modules()[location.module].kind != ModuleKind::kUser || !location.offset.known())
      return false;
    const auto is_trampoline = [](std::string_view name) {
      return name == "__restore_rt" || name.ends_with("_sigreturn");
    };
    if (location.frame) return !is_trampoline(profile_.name_of(profile_.outer_function(location)));
    const auto module = bindings_.find(location.module);
    Binary* binary = module != bindings_.end() ? module->second.binary : nullptr;
    const std::span<const Symbol> aliases =
        binary != nullptr ? binary->symbols().at(binary->address_of(location.offset))
                          : std::span<const Symbol>();
    return aliases.empty() || !is_trampoline(aliases[0].name);
  }

  void examine(LocationId caller, LocationId callee) {
    const auto above = placed_.find(caller);
    if (above == placed_.end() || !examined_.emplace(caller, callee).second) return;
    DescribedCode& code = *above->second.code;
    const Binding& call = above->second.binding;
    const auto below = placed_.find(callee);
    const bool is_here = below != placed_.end() && below->second.code == &code;
    const Symbol* goal = is_here ? code.symbol_at(below->second.binding.meant()) : nullptr;
    const Symbol* own = code.symbol_at(call.meant());
    if (goal != nullptr && goal != own && are_one_function(*goal, own) && !call.is_return) {
      if (const CallSite* site = code.site_of(call); site == nullptr || site->is_tail) {
        gaps_[{caller, callee}].drops_caller = true;
        return;
      }
    }
    if (code.has_machine_code()) return;

    const CallSite* site = code.site_of(call);
    const Symbol* target = site != nullptr ? code.target_of(*site) : nullptr;
    if (target == nullptr || are_one_function(*target, goal) || !may_be_called(callee)) return;
    if (auto missing = code.between(*target, goal)) {
      if (are_one_function(*target, own) && site->is_tail) missing->erase(missing->begin());
      gaps_[{caller, callee}].missing = std::move(*missing);
    } else if (goal != nullptr) {
      may_skip_calls_ = true;
    }
  }

  /// The callers of `callee`, where the recording has `caller`.
  StackId mended(StackId caller, LocationId callee) {
    const StackNode node = profile_.stacks[caller];
    const auto gap = gaps_.find({node.location, callee});
    if (gap == gaps_.end()) return caller;
    if (gap->second.drops_caller) return node.caller;
    for (const auto& [symbol, exit] : gap->second.missing) {
      const LeftFunction left{symbol, may_skip_calls_ ? nullptr : exit};
      caller = profile_.stacks.intern({caller, restored(left, node.location)});
      if (may_skip_calls_) break;
    }
    return caller;
  }

  LocationId restored(const LeftFunction& left, LocationId caller) {
    LocationId& id = restored_[{left.symbol, left.exit}];
    if (id) return id;
    Binding binding{.address = left.symbol->range.begin, .function_only = true};
    if (left.exit != nullptr && left.exit->start.known()) {
      binding = {.address = left.exit->start};
    } else if (left.exit != nullptr && left.exit->end.known()) {
      binding = {.address = left.exit->end, .is_return = true};
    }
    // A debug file has no offsets, so the caller's lends one.
    const Location near = profile_.locations[caller];
    id = binding.location = profile_.locations.append(
        {.module = near.module,
         .offset = near.offset + (binding.address - placed_.at(caller).binding.address),
         .is_restored = true});
    bindings_[near.module].raw.push_back(id);
    bindings_[near.module].placed.push_back(binding);
    return id;
  }

  Profile& profile_;
  Bindings& bindings_;
  std::deque<DescribedCode> codes_;
  absl::flat_hash_map<LocationId, Placed> placed_;
  /// Both are by caller and callee.
  absl::flat_hash_set<std::pair<LocationId, LocationId>> examined_;
  absl::flat_hash_map<std::pair<LocationId, LocationId>, DescribedGap> gaps_;
  bool may_skip_calls_ = false;
  absl::flat_hash_map<std::pair<const Symbol*, const CallSite*>, LocationId> restored_;
};

}  // namespace

void repair_from_described_calls(Profile& profile, Bindings& bindings) {
  DescribedRepair(profile, bindings).run();
}

}  // namespace inlinegrind
