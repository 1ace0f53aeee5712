#include "passes/runtime_flags.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inlinegrind {
namespace {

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

}  // namespace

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

void note_hidden_python(const Profile& profile, Diagnostics& diagnostics) {
  bool interprets = false;
  for (const FunctionId function : profile.functions.ids()) {
    // CPython names the trampoline of each Python function so.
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

}  // namespace inlinegrind
