// A recording's mappings tell the executable, and it is then in the labels. Other inputs show it
// only as a module in the stacks. Many stacks lack it, since they are cut off or lie in a library
// or the kernel, and those get it from other samples of their thread or process.
#include "views/programs.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

class ProgramFinder {
 public:
  explicit ProgramFinder(const Profile& profile) : profile_(profile) {
    find_in_stacks();
    const EventId event = profile.default_event();
    for (const SampleId id : profile.samples().ids()) {
      const Sample& sample = profile.samples()[id];
      const Labels& labels = profile.labels[sample.labels];
      if (labels.thread && labels.pid && labels.pid == labels.tid)
        process_names_[process_of(labels)] = labels.thread;
      const std::string_view path = shown_by(sample);
      if (path.empty()) continue;
      auto& [is_stated, cost] = claims_[{process_of(labels), labels.thread}][path];
      is_stated = is_stated || static_cast<bool>(labels.program);
      cost += std::abs(profile.cost(id, event));
      of_process_[process_of(labels)].insert(path);
      constexpr size_t kThreadNameBytes = 15;
      named_after_[base_name(path).substr(0, kThreadNameBytes)].insert(path);
    }
  }

  std::string_view program_of(const Sample& sample) {
    const Labels& labels = profile_.labels[sample.labels];
    // Without an id, one set of labels may stand for many programs.
    const bool is_one_task = labels.pid || labels.tid;
    if (labels.program || (!is_one_task && !shown_by(sample).empty())) return shown_by(sample);
    std::optional<std::string_view>& inferred = inferred_.grown_to(sample.labels);
    if (!inferred) inferred = infer(labels);
    return *inferred;
  }

 private:
  using Process = std::pair<InputId, std::optional<int32_t>>;
  using Paths = std::set<std::string_view>;

  static Process process_of(const Labels& labels) {
    return {labels.input, labels.pid ? labels.pid : labels.tid};
  }

  void find_in_stacks() {
    IdVector<ModuleId, bool> is_program;
    for (const Module& module : profile_.modules()) is_program.push(may_be_program(module.path));
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      const ModuleId outer = caller ? in_stack_[caller] : ModuleId();
      const ModuleId own = profile_.locations[location].module;
      in_stack_.push(!outer && is_program[own] ? own : outer);
    }
  }

  std::string_view shown_by(const Sample& sample) const {
    if (const StringId stated = profile_.labels[sample.labels].program)
      return profile_.strings[stated];
    if (!sample.stack || !in_stack_[sample.stack]) return {};
    return profile_.modules()[in_stack_[sample.stack]].path;
  }

  std::string_view infer(const Labels& labels) {
    const Process process = process_of(labels);
    const auto& claims = claims_[{process, labels.thread}];
    if (claims.size() == 1 || (process.second && !claims.empty())) {
      return std::ranges::max_element(claims, {}, [](const auto& one) { return one.second; })
          ->first;
    }

    // A main thread under another name may have been another program, before or after an exec.
    const bool is_side_thread = labels.pid && labels.tid && labels.pid != labels.tid;
    if (is_side_thread && of_process_[process].size() == 1) return *of_process_[process].begin();
    const StringId name =
        is_side_thread && process_names_[process] ? process_names_[process] : labels.thread;
    if (!name) return {};
    const Paths& namesakes = named_after_[profile_.strings[name]];
    return namesakes.size() == 1 ? *namesakes.begin() : profile_.strings[name];
  }

  const Profile& profile_;
  /// The outermost module that is no library.
  IdVector<StackId, ModuleId> in_stack_;
  /// For the threads of one name in one process: whether labels state the path, and its cost.
  std::map<std::pair<Process, StringId>, std::map<std::string_view, std::pair<bool, Cost>>> claims_;
  std::map<Process, Paths> of_process_;
  std::map<Process, StringId> process_names_;
  /// By the name that the kernel gives a process that runs them.
  std::map<std::string_view, Paths> named_after_;
  IdVector<LabelsId, std::optional<std::string_view>> inferred_;
};

}  // namespace

IdVector<SampleId, std::string_view> programs_of(const Profile& profile) {
  ProgramFinder finder(profile);
  IdVector<SampleId, std::string_view> programs;
  for (const Sample& sample : profile.samples()) programs.push(finder.program_of(sample));
  return programs;
}

}  // namespace inlinegrind
