// Both sides of a comparison are in one Profile, so whatever is identical in them has one id. This
// pass matches the rest: another build of the same code, perhaps under another file name. Each
// function takes the id of its namesake (namesakes.cpp). Those pairs show which program became
// which, and so match what is named after a program: its threads, and its code without symbols.
#include "passes/compare/align.h"

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "passes/compare/namesakes.h"

namespace inlinegrind {
namespace {

/// Folded stacks and our callgrind files have no threads, and put the thread's name at the root of
/// each stack instead. Where the other side has such a thread, the root becomes that thread again.
void turn_roots_into_threads(Profile& profile) {
  std::map<std::string, StringId> threads;
  for (const Labels& labels : profile.labels) {
    if (!labels.thread) continue;
    std::string name(profile.strings[labels.thread]);
    threads[name] = labels.thread;
    std::ranges::replace(name, ' ', '_');
    threads.try_emplace(name, labels.thread);
  }
  const auto lacks_thread = [&](const Sample& sample) {
    return sample.stack && !profile.labels[sample.labels].thread;
  };
  if (threads.empty() || std::ranges::none_of(profile.samples(), lacks_thread)) return;

  struct Rest {
    StringId thread;
    StackId stack;
  };
  IdVector<StackId, Rest> rests;
  for (const StackId id : profile.stacks.ids()) {
    const auto [caller, location] = profile.stacks[id];
    Rest rest = caller ? rests[caller] : Rest();
    if (rest.thread) rest.stack = profile.stacks.intern({rest.stack, location});
    const FunctionId function = profile.innermost_function(location);
    if (!caller && profile.functions[function].file == kEmptyString) {
      const auto thread = threads.find(std::string(profile.name_of(function)));
      if (thread != threads.end()) rest.thread = thread->second;
    }
    rests.push(rest);
  }
  profile.rewrite_samples([&](const Sample& sample, CostRow) -> std::optional<Sample> {
    if (!lacks_thread(sample) || !rests[sample.stack].thread) return sample;
    Labels labels = profile.labels[sample.labels];
    labels.thread = rests[sample.stack].thread;
    return Sample{rests[sample.stack].stack, profile.labels.intern(labels)};
  });
}

/// The one item that is in `these` and not in `those`; null if there are none or several.
template <class IdType>
IdType sole_difference(const std::set<IdType>& these, const std::set<IdType>& those) {
  std::vector<IdType> only;
  std::ranges::set_difference(these, those, std::back_inserter(only));
  return only.size() == 1 ? only.front() : IdType();
}

class Aligner {
 public:
  Aligner(Profile& profile, Diagnostics& diagnostics)
      : profile_(profile),
        diagnostics_(diagnostics),
        baseline_(profile, Side::kBaseline),
        current_(profile, Side::kCurrent),
        namesakes_(find_namesakes(profile, baseline_, current_)) {}

  void run() {
    pair_modules();
    pair_unresolved_code();
    pair_roots();
    rename_threads();
    for (const LocationId id : profile_.locations.ids()) rewrite(id);
  }

 private:
  std::set<ModuleId> programs_of(const Usage& usage) const {
    std::set<ModuleId> programs = usage.modules;
    std::erase_if(programs, [&](ModuleId id) {
      const Module& module = profile_.modules()[id];
      return module.kind != ModuleKind::kUser || is_shared_library(module.path);
    });
    return programs;
  }

  /// Pairs each module that only the baseline has with the one that now has most of its functions.
  void pair_modules() {
    std::map<ModuleId, std::map<ModuleId, size_t>> votes;
    for (const FunctionId id : namesakes_.ids()) {
      const ModuleId module = profile_.functions[id].module;
      if (namesakes_[id] && !current_.modules.contains(module))
        ++votes[module][profile_.functions[namesakes_[id]].module];
    }
    for (const auto& [module, heirs] : votes) {
      successors_[module] =
          std::ranges::max_element(heirs, {}, [](const auto& heir) { return heir.second; })->first;
    }
    const ModuleId gone = sole_difference(programs_of(baseline_), programs_of(current_));
    const ModuleId added = sole_difference(programs_of(current_), programs_of(baseline_));
    if (gone && added) successors_.try_emplace(gone, added);
  }

  void pair_unresolved_code() {
    for (const FunctionId id : namesakes_.ids()) {
      const Function function = profile_.functions[id];
      const auto successor = successors_.find(function.module);
      if (function.is_unresolved() && !namesakes_[id] && successor != successors_.end())
        namesakes_[id] = profile_.frames[profile_.unresolved_frame(successor->second)].function;
    }
  }

  /// Folded stacks and our callgrind files have the thread's name as their outermost function.
  void pair_roots() {
    if (baseline_.roots.size() != 1 || current_.roots.size() != 1) return;
    const FunctionId before = *baseline_.roots.begin();
    const FunctionId after = *current_.roots.begin();
    const auto is_bare = [&](FunctionId id) {
      return profile_.functions[id].module == kUnknownModule &&
             profile_.functions[id].file == kEmptyString;
    };
    if (namesakes_[before] || current_.functions[before] || baseline_.functions[after] ||
        !is_bare(before) || !is_bare(after)) {
      return;
    }
    namesakes_[before] = after;
    note_renaming(profile_.name_of(before), profile_.name_of(after));
  }

  void rename_threads() {
    constexpr size_t kThreadNameBytes = 15;
    const auto name_after = [&](ModuleId module) {
      return profile_.strings.intern(
          base_name(profile_.modules()[module].path).substr(0, kThreadNameBytes));
    };
    std::map<StringId, StringId> names;
    if (baseline_.threads.size() == 1 && current_.threads.size() == 1)
      names[*baseline_.threads.begin()] = *current_.threads.begin();
    for (const auto& [before, after] : successors_)
      names.try_emplace(name_after(before), name_after(after));

    for (const LabelsId id : profile_.labels.ids()) {
      Labels labels = profile_.labels[id];
      const auto name = names.find(labels.thread);
      if (name == names.end() || current_.threads.contains(name->first) ||
          !current_.threads.contains(name->second)) {
        continue;
      }
      note_renaming(profile_.strings[name->first], profile_.strings[name->second]);
      labels.thread = name->second;
      profile_.labels.replace(id, labels);
    }
  }

  void note_renaming(std::string_view before, std::string_view after) {
    diagnostics_.note("the base's {} is compared with {}", before, after);
  }

  /// Addresses and lines of another build mean nothing in this one, and are dropped.
  void rewrite(LocationId id) {
    Location location = profile_.locations[id];
    if (!current_.modules.contains(location.module))
      location = {.module = location.module, .naming = Naming::kFinal};
    location.frame = {};
    profile_.frames_of(id, chain_);
    for (const FrameId old : chain_) {
      Frame frame = profile_.frames[old];
      if (const FunctionId namesake = namesakes_[frame.function]) {
        if (!current_.locations[id]) frame = {.file = profile_.functions[namesake].file};
        frame.function = namesake;
      }
      frame.inlined_into = location.frame;
      location.frame = frame == profile_.frames[old] ? old : profile_.frames.intern(frame);
    }
    profile_.locations.replace(id, location);
  }

  Profile& profile_;
  Diagnostics& diagnostics_;
  const Usage baseline_;
  const Usage current_;
  IdVector<FunctionId, FunctionId> namesakes_;
  std::map<ModuleId, ModuleId> successors_;
  std::vector<FrameId> chain_;
};

}  // namespace

void align_baseline(Profile& profile, Diagnostics& diagnostics) {
  turn_roots_into_threads(profile);
  Aligner(profile, diagnostics).run();
}

}  // namespace inlinegrind
