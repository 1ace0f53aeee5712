#include "passes/findings.h"

#include <algorithm>
#include <map>

#include "base/escaping.h"
#include "base/wording.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

constexpr size_t kWorstShown = 3;
/// A smaller part of the cost, one in so many, is not worth a line of advice.
constexpr Cost kNotableShare = 20;
/// Nor is a lighter function worth reading its build flags.
constexpr Cost kLeastCheckedShare = 5000;

template <class Key>
std::vector<std::pair<Key, Cost>> worst_of(const std::map<Key, Cost>& costs) {
  std::vector<std::pair<Key, Cost>> worst(costs.begin(), costs.end());
  std::stable_sort(worst.begin(), worst.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  worst.resize(std::min(worst.size(), kWorstShown));
  return worst;
}

class Findings {
 public:
  Findings(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        self_(profile.locations.size()) {}

  void report() {
    weigh_stacks();
    if (any_truncated_) {
      diagnostics_.warn("{} of the cost is in stacks that were cut off, under {}",
                        share(truncated_), kTruncatedName);
    }
    report_unresolved();
    report_missing_binaries();
    report_hosts();
  }

 private:
  std::string share(Cost cost) const { return percent(cost, total_); }

  void weigh_stacks() {
    IdVector<LocationId, ModuleId> unresolved_in;
    for (const LocationId id : profile_.locations.ids()) {
      const Function& function = profile_.functions[profile_.innermost_function(id)];
      unresolved_in.push(function.is_unresolved() ? function.module : ModuleId());
    }
    struct Flaws {
      bool truncated = false;
      /// The innermost module with an unresolved frame.
      ModuleId unresolved;
    };
    IdVector<StackId, Flaws> flaws;
    for (const StackNode& node : profile_.stacks) {
      Flaws own = node.caller ? flaws[node.caller]
                              : Flaws{profile_.kind_at(node.location) == FunctionKind::kTruncation};
      if (unresolved_in[node.location]) own.unresolved = unresolved_in[node.location];
      flaws.push(own);
    }
    const EventId event = profile_.default_event();
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      const Cost cost = std::abs(profile_.cost(sample, event));
      total_ += cost;
      if (!stack || cost == 0) continue;
      const LocationId leaf = profile_.stacks[stack].location;
      self_[leaf] += cost;
      any_truncated_ = any_truncated_ || flaws[stack].truncated;
      truncated_ += flaws[stack].truncated ? cost : 0;
      if (flaws[stack].unresolved) unresolved_[flaws[stack].unresolved] += cost;
      unresolved_self_ += unresolved_in[leaf] ? cost : 0;
    }
  }

  static std::string wanted_debug_file(const Module& module) {
    if (module.build_id.size() < 3) return "build it with -g";
    return fmt::format("build it with -g, or install its debug file .build-id/{}/{}.debug",
                       module.build_id.substr(0, 2), module.build_id.substr(2));
  }

  std::string remedy_for(ModuleId id) const {
    const Module& module = profile_.modules()[id];
    const ModuleKind kind = module.kind;
    if (kind == ModuleKind::kUnknown)
      return "outside all known code; if these are callers, record with --call-graph dwarf";
    if (!binaries_.enabled()) return "--no-binaries is set";
    if (is_kernel(kind)) return "no symbols for this kernel; give --kallsyms or --vmlinux";
    if (is_jit(kind)) return "generated code; have the runtime write a perf map or a jitdump";
    if (binaries_.opened(id) == nullptr)
      return "the recorded file is not at hand; give --symfs or --debug-dir";
    return "no symbol there; " + wanted_debug_file(module);
  }

  void report_unresolved() {
    Cost in_stacks = 0;
    for (const auto& [module, cost] : unresolved_) in_stacks += cost;
    if (in_stacks == 0) return;
    std::string message =
        fmt::format("{} of the self cost is unresolved, and {} has an unresolved frame",
                    share(unresolved_self_), share(in_stacks));
    for (const auto& [module, cost] : worst_of(unresolved_)) {
      const std::string& path = profile_.modules()[module].path;
      message += fmt::format("\n  {} {}: {}", share(cost),
                             printable(path.empty() ? "[unknown]" : path), remedy_for(module));
    }
    diagnostics_.warn_in_lines(std::move(message));
  }

  /// Their functions have the input's names, which may hide inlined ones.
  void report_missing_binaries() {
    std::map<ModuleId, Cost> costs;
    for (const LocationId id : profile_.locations.ids()) {
      const ModuleId module = profile_.locations[id].module;
      if (self_[id] != 0 && binaries_.is_missing(module) &&
          !profile_.functions[profile_.innermost_function(id)].is_unresolved())
        costs[module] += self_[id];
    }
    std::erase_if(costs, [&](const auto& entry) {
      return profile_.modules()[entry.first].kind != ModuleKind::kUser;
    });
    for (const auto& [module, cost] : worst_of(costs)) {
      if (cost < total_ / kNotableShare) continue;
      diagnostics_.note(
          "{} of the self cost is in {}, which is not at hand and so gains no inlined functions; "
          "give --symfs or --debug-dir",
          share(cost), profile_.modules()[module].path);
    }
  }

  void report_hosts() {
    struct Host {
      Cost cost = 0;
      LocationId place;
    };
    std::map<FunctionId, Host> hosts;
    std::map<ModuleId, Cost> without_lines;
    for (const LocationId id : profile_.locations.ids()) {
      const Location& location = profile_.locations[id];
      if (self_[id] == 0 || !location.address.known() ||
          binaries_.opened(location.module) == nullptr)
        continue;
      const Frame& frame = profile_.frames[profile_.outermost(location.frame)];
      hosts[frame.function] = {hosts[frame.function].cost + self_[id], id};
      const bool is_user = profile_.modules()[location.module].kind == ModuleKind::kUser;
      if (is_user && binaries_.opened(location.module)->dwarf() == nullptr &&
          !profile_.functions[frame.function].is_unresolved() &&
          binaries_.opened(location.module)->probes().empty()) {
        without_lines[location.module] += self_[id];
      }
    }
    for (const auto& [id, cost] : worst_of(without_lines)) {
      const Module& module = profile_.modules()[id];
      if (cost >= total_ / kNotableShare) {
        diagnostics_.note(
            "{} of the self cost is in {}, which has no debug information and so no inlined "
            "functions or lines; {}",
            share(cost), module.path, wanted_debug_file(module));
      }
    }

    std::map<std::string_view, Cost> unoptimized;
    Cost unoptimized_total = 0;
    for (const auto& [function, host] : hosts) {
      const Location& location = profile_.locations[host.place];
      if (host.cost < total_ / kLeastCheckedShare ||
          !binaries_.opened(location.module)
               ->build_flags(location.address, profile_.strings[profile_.functions[function].file])
               .unoptimized()) {
        continue;
      }
      unoptimized[without_signature(profile_.name_of(function))] += host.cost;
      unoptimized_total += host.cost;
    }
    if (unoptimized_total == 0 || unoptimized_total < total_ / kNotableShare) return;
    std::string names;
    for (const auto& [name, cost] : worst_of(unoptimized))
      names += fmt::format("{}{} {}", names.empty() ? "" : ", ", short_name(name), share(cost));
    diagnostics_.note("{} of the self cost is in code built without optimization (-O0): {}",
                      share(unoptimized_total), names);
  }

  const Profile& profile_;
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  Cost total_ = 0;
  IdVector<LocationId, Cost> self_;
  bool any_truncated_ = false;
  Cost truncated_ = 0;
  Cost unresolved_self_ = 0;
  std::map<ModuleId, Cost> unresolved_;
};

}  // namespace

void report_findings(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics) {
  Findings(profile, binaries, diagnostics).report();
}

}  // namespace inlinegrind
