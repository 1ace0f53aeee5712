#include "passes/losses.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

/// A language runtime, and the options that make it name its generated code for perf.
struct Runtime {
  /// A file's name up to its first dot.
  std::string_view module;
  std::string_view advice;
};

constexpr std::string_view kNodeAdvice =
    "run node with --perf-prof, or --perf-basic-prof for names alone";

constexpr std::array kRuntimes = {
    Runtime{"libjvm",
            "run java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
            "-XX:+DumpPerfMapAtExit"},
    Runtime{"libcoreclr", "run .NET with DOTNET_PerfMapEnabled=1"},
    Runtime{"libnode", kNodeAdvice},
    Runtime{"node", kNodeAdvice},
};

std::string_view stem_of(std::string_view path) {
  std::string_view name = base_name(path);
  return take_until(name, '.');
}

/// The remedy for generated code that has no names, fitted to the runtime that the profile shows.
std::string remedy_for_generated_code(const Profile& profile, const Diagnostics& diagnostics) {
  for (const Runtime& runtime : kRuntimes) {
    const auto is_runtime = [&](const Module& module) {
      return stem_of(module.path) == runtime.module;
    };
    if (std::ranges::any_of(profile.modules(), is_runtime))
      return fmt::format("{}, and record with {}", runtime.advice, diagnostics.perf_option("-g"));
  }
  return "have the runtime write a perf map or a jitdump";
}

/// CPython's own frames all resolve, yet they hide the Python program. Says how to show that.
void note_hidden_python(const Profile& profile, Diagnostics& diagnostics) {
  bool interprets = false;
  for (const FunctionId function : profile.functions.ids()) {
    // CPython gives this prefix to the trampoline of each Python function.
    if (profile.name_of(function).starts_with("py::")) return;
    interprets = interprets || profile.name_of(function) == "_PyEval_EvalFrameDefault";
  }
  if (interprets) {
    diagnostics.note(
        "to see Python's functions and not only its interpreter, run Python 3.13 or later with -X "
        "perf_jit, or 3.12 with -X perf and record with {}",
        diagnostics.perf_option("-g"));
  }
}

constexpr size_t kWorstShown = 3;
/// A loss below 1/20 of the cost is not worth a line of advice.
constexpr Cost kNotableShare = 20;
/// A function below 1/5000 of the cost is not worth reading its build flags.
constexpr Cost kLeastCheckedShare = 5000;

template <class Key>
std::vector<std::pair<Key, Cost>> worst_of(const std::map<Key, Cost>& costs) {
  std::vector<std::pair<Key, Cost>> worst(costs.begin(), costs.end());
  std::stable_sort(worst.begin(), worst.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  worst.resize(std::min(worst.size(), kWorstShown));
  return worst;
}

class LossReport {
 public:
  LossReport(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        self_(profile.locations.size()) {}

  void report() {
    weigh_stacks();
    diagnostics_.lose({LossKind::kCutOff, truncated_, total_, "cut off",
                       fmt::format("{} of the cost is in stacks that were cut off, under {}",
                                   share(truncated_), kTruncatedName)});
    report_unresolved();
    report_without_lines();
    report_unoptimized();
    note_hidden_python(profile_, diagnostics_);
  }

 private:
  std::string share(Cost cost) const { return percent(cost, total_); }

  void weigh_stacks() {
    struct Flaws {
      bool truncated = false;
      /// The innermost module with an unresolved frame.
      ModuleId unresolved;
    };
    IdVector<LocationId, Flaws> own;
    for (const LocationId id : profile_.locations.ids()) {
      const Function& function = profile_.functions[profile_.innermost_function(id)];
      own.push({function.kind == FunctionKind::kTruncation,
                function.is_unresolved() ? function.module : ModuleId()});
    }
    IdVector<StackId, Flaws> flaws;
    flaws.reserve(profile_.stacks.size());
    for (const StackNode& node : profile_.stacks) {
      Flaws below = node.caller ? flaws[node.caller] : own[node.location];
      if (own[node.location].unresolved) below.unresolved = own[node.location].unresolved;
      flaws.push(below);
    }

    const EventId event = profile_.default_event();
    Cost flawed = 0;
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      const Cost cost = std::abs(profile_.cost(sample, event));
      total_ += cost;
      if (!stack || cost == 0) continue;
      const LocationId leaf = profile_.stacks[stack].location;
      self_[leaf] += cost;
      truncated_ += flaws[stack].truncated ? cost : 0;
      if (flaws[stack].unresolved) unresolved_[flaws[stack].unresolved] += cost;
      unresolved_self_ += own[leaf].unresolved ? cost : 0;
      flawed += flaws[stack].truncated || flaws[stack].unresolved ? cost : 0;
    }
    if (flawed != 0) {
      diagnostics_.set_flawed_percent(100 * static_cast<double>(flawed) /
                                      static_cast<double>(total_));
    }
  }

  static std::string wanted_debug_file(const Module& module) {
    if (module.build_id.size() < 3) return "build it with -g";
    return fmt::format("build it with -g, or install its debug file .build-id/{}/{}.debug",
                       module.build_id.substr(0, 2), module.build_id.substr(2));
  }

  std::string remedy_for(ModuleId id) const {
    const Module& module = profile_.modules()[id];
    if (module.kind == ModuleKind::kUnknown) {
      // Only perf's events have counts of their own, and the advice is an option of perf.
      if (!profile_.events().own_count_of(profile_.default_event()))
        return "outside all known code";
      return fmt::format("outside all known code; if these are callers, record with {}",
                         diagnostics_.perf_option("--call-graph", "dwarf"));
    }
    if (!binaries_.enabled()) return "--no-binaries is set";
    if (is_kernel(module.kind)) return "no symbols for this kernel; give --kallsyms or --vmlinux";
    if (is_jit(module.kind))
      return "generated code; " + remedy_for_generated_code(profile_, diagnostics_);
    if (binaries_.opened(id) == nullptr && !binaries_.is_missing(id))
      return "the profiler found no name there; install its debug information, and record again";
    if (binaries_.opened(id) == nullptr)
      return "the recorded file is not at hand; give --symfs or --debug-dir";
    return "no symbol there; " + wanted_debug_file(module);
  }

  void report_unresolved() {
    Cost in_stacks = 0;
    for (const auto& [module, cost] : unresolved_) in_stacks += cost;
    std::string message = fmt::format("{} of the cost has an unresolved frame", share(in_stacks));
    if (unresolved_self_ != 0) {
      message = fmt::format("{} of the self cost is unresolved, and {} has an unresolved frame",
                            share(unresolved_self_), share(in_stacks));
    }
    for (const auto& [module, cost] : worst_of(unresolved_)) {
      if (cost < in_stacks / kNotableShare) continue;
      const std::string& path = profile_.modules()[module].path;
      message += fmt::format("\n  {} {}: {}", share(cost),
                             printable(path.empty() ? "[unknown]" : path), remedy_for(module));
      advised_.push_back(module);
    }
    const Loss loss{LossKind::kUnresolved, in_stacks, total_, "unresolved", std::move(message)};
    if (loss.is_small()) advised_.clear();
    diagnostics_.lose(loss);
  }

  /// Reports named code that may hide inlined functions, because its binary is missing or has no
  /// lines for it. A binary can have debug information for only some of its code: a Rust program
  /// built without it still has it for the standard library.
  void report_without_lines() {
    std::map<ModuleId, Cost> costs;
    for (const LocationId id : profile_.locations.ids()) {
      const Location& location = profile_.locations[id];
      if (self_[id] == 0 || profile_.modules()[location.module].kind != ModuleKind::kUser ||
          profile_.kind_at(id) != FunctionKind::kCode) {
        continue;
      }
      const Frame& frame = profile_.frames[location.frame];
      Binary* binary = binaries_.opened(location.module);
      const bool is_undescribed = binary != nullptr && location.address.known() &&
                                  frame.file == kEmptyString && !frame.inlined_into &&
                                  !profile_.name_of(frame.function).ends_with("@plt") &&
                                  binary->probes().empty();
      if (is_undescribed || binaries_.is_missing(location.module))
        costs[location.module] += self_[id];
    }
    for (const auto& [id, cost] : worst_of(costs)) {
      if (cost < total_ / kNotableShare || std::ranges::count(advised_, id) != 0) continue;
      const Module& module = profile_.modules()[id];
      Binary* binary = binaries_.opened(id);
      if (binary == nullptr) {
        diagnostics_.note(
            "{} of the self cost is in {}, which is not at hand and so gains no inlined functions; "
            "give --symfs or --debug-dir",
            share(cost), module.path);
        continue;
      }
      // Older compilers leave no comment, but their standard library reads this variable.
      const bool is_rust = contains(binary->file().section_bytes(".comment"), "rustc") ||
                           contains(binary->file().section_bytes(".rodata"), "RUST_BACKTRACE") ||
                           binary->file().section(".rustc") != nullptr;
      diagnostics_.note(
          "{} of the self cost is in {}, which has no debug information{} and so no inlined "
          "functions or lines; {}",
          share(cost), module.path, binary->dwarf() != nullptr ? " for that code" : "",
          is_rust ? "set debug = true under [profile.release], or give rustc -g"
                  : wanted_debug_file(module));
    }
  }

  void report_unoptimized() {
    struct OuterFunction {
      Cost cost = 0;
      LocationId location;
    };
    std::map<FunctionId, OuterFunction> outers;
    for (const LocationId id : profile_.locations.ids()) {
      const Location& location = profile_.locations[id];
      if (self_[id] == 0 || !location.address.known() ||
          binaries_.opened(location.module) == nullptr) {
        continue;
      }
      OuterFunction& outer = outers[profile_.outer_function(location)];
      outer = {outer.cost + self_[id], id};
    }
    std::map<std::string_view, Cost> unoptimized;
    Cost unoptimized_total = 0;
    for (const auto& [function, outer] : outers) {
      const Location& location = profile_.locations[outer.location];
      if (outer.cost < total_ / kLeastCheckedShare ||
          !binaries_.opened(location.module)
               ->build_flags(location.address, profile_.strings[profile_.functions[function].file])
               .unoptimized()) {
        continue;
      }
      unoptimized[without_signature(profile_.name_of(function))] += outer.cost;
      unoptimized_total += outer.cost;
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
  Cost truncated_ = 0;
  Cost unresolved_self_ = 0;
  std::map<ModuleId, Cost> unresolved_;
  /// The modules for which a warning has already given advice.
  std::vector<ModuleId> advised_;
};

}  // namespace

void report_losses(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics) {
  LossReport(profile, binaries, diagnostics).report();
}

}  // namespace inlinegrind
