// A family is the functions whose names differ only in what an edit can change: the lines of
// lambdas, and the numbers that compilers give to closures and parallel regions. Most have one
// member. Families are found by name, file and module, then among the rest with the modules that
// only one side has taken as one, then by name and file, then by name alone. Members pair up only
// where their lines show which is which. Otherwise the family becomes one function on both sides,
// because a wrong pair shows a false change.
#include "passes/compare/namesakes.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

enum class Evidence : uint8_t { kFileAndModule, kFileAndRenamedModule, kFile, kNameAlone };

/// By line and name. Several runs of a baseline may each bring a build of their own.
using Members = std::map<std::pair<uint32_t, std::string_view>, std::vector<FunctionId>>;

struct Family {
  Members before;
  Members after;
};

/// Whether all moved by the same number of lines or, where those are unknown, have the same names.
bool are_in_step(const Family& family) {
  if (family.before.size() != family.after.size()) return false;
  const uint32_t shift = family.after.begin()->first.first - family.before.begin()->first.first;
  return family.before.size() == 1 ||
         std::ranges::equal(family.before, family.after, [&](const auto& old, const auto& now) {
           const auto [line, name] = old.first;
           return line != 0 ? now.first.first - line == shift : now.first.second == name;
         });
}

/// Whether `some` are `all` unmoved, but for those that got no sample.
bool are_among(const Members& some, const Members& all) {
  return std::ranges::all_of(some, [&](const auto& member) {
    return member.first.first != 0 && all.contains(member.first);
  });
}

class Matcher {
 public:
  Matcher(Profile& profile, const Usage& baseline, const Usage& current)
      : profile_(profile), namesakes_(profile.functions.size()) {
    std::set<std::string_view> modules_before;
    for (const ModuleId module : baseline.modules) modules_before.insert(name_of(module));
    for (const ModuleId module : current.modules) {
      if (modules_before.contains(name_of(module))) lasting_modules_.insert(name_of(module));
    }
    for (const FunctionId id : profile.functions.ids()) {
      const ModuleId module = profile.functions[id].module;
      const bool is_same_build =
          !profile.modules()[module].build_id.empty() && current.modules.contains(module);
      open_before_.push(baseline.functions[id] && !is_same_build);
      open_after_.push(current.functions[id]);
      stable_names_.push(open_before_[id] || open_after_[id] ? stable_name(profile.name_of(id))
                                                             : "");
    }
  }

  IdVector<FunctionId, FunctionId> run() {
    for (const Evidence evidence : {Evidence::kFileAndModule, Evidence::kFileAndRenamedModule,
                                    Evidence::kFile, Evidence::kNameAlone}) {
      for (const auto& [key, family] : open_families(evidence)) {
        if (is_unambiguous(family)) match(family);
      }
    }
    return std::move(namesakes_);
  }

 private:
  using Key = std::tuple<std::string_view, bool, std::string_view, std::string_view>;

  std::string_view file_of(FunctionId id) const {
    return base_name(profile_.strings[profile_.functions[id].file]);
  }

  std::string_view name_of(ModuleId module) const {
    return base_name(profile_.modules()[module].path);
  }

  std::map<Key, Family> open_families(Evidence evidence) const {
    std::map<Key, Family> families;
    for (const FunctionId id : stable_names_.ids()) {
      if (!open_before_[id] && !open_after_[id]) continue;
      const Function& function = profile_.functions[id];
      const std::string_view module = name_of(function.module);
      const bool goes_by_module =
          evidence == Evidence::kFileAndModule ||
          (evidence == Evidence::kFileAndRenamedModule && lasting_modules_.contains(module));
      Family& family = families[{stable_names_[id], function.from_call_graph,
                                 evidence != Evidence::kNameAlone ? file_of(id) : "",
                                 goes_by_module ? module : ""}];
      if (open_before_[id]) family.before[{function.line, profile_.name_of(id)}].push_back(id);
      if (open_after_[id]) family.after[{function.line, profile_.name_of(id)}].push_back(id);
    }
    return families;
  }

  /// Each side is from one file, and the current one from one module.
  bool is_unambiguous(const Family& family) const {
    std::set<std::string_view> files_before;
    for (const auto& [key, functions] : family.before) {
      for (const FunctionId id : functions) files_before.insert(file_of(id));
    }
    std::set<std::pair<StringId, ModuleId>> homes_after;
    for (const auto& [key, functions] : family.after) {
      for (const FunctionId id : functions)
        homes_after.emplace(profile_.functions[id].file, profile_.functions[id].module);
    }
    return files_before.size() == 1 && homes_after.size() == 1;
  }

  /// Without build ids, one function may stand for a member of each side. It cannot then become
  /// another for the baseline alone.
  bool would_displace(const Family& family) const {
    return !std::ranges::equal(family.before, family.after, [&](const auto& old, const auto& now) {
      return old.first == now.first || !open_after_[old.second.front()];
    });
  }

  void match(const Family& family) {
    const bool in_step = are_in_step(family) && !would_displace(family);
    const bool unmoved =
        are_among(family.before, family.after) || are_among(family.after, family.before);
    const FunctionId whole = in_step || unmoved ? FunctionId() : add_whole(family);
    auto next = family.after.begin();
    for (const auto& [key, functions] : family.before) {
      const auto partner = in_step ? next++ : family.after.find(key);
      const bool has_partner = !whole && partner != family.after.end();
      for (const FunctionId id : functions) {
        open_before_[id] = false;
        count_as(id, has_partner ? partner->second.front() : whole);
      }
    }
    for (const auto& [key, functions] : family.after) {
      for (const FunctionId id : functions) {
        open_after_[id] = false;
        if (whole) count_as(id, whole);
      }
    }
  }

  FunctionId add_whole(const Family& family) {
    const FunctionId first = family.after.begin()->second.front();
    Function whole = profile_.functions[first];
    whole.name = profile_.strings.intern(stable_names_[first]);
    return profile_.add_function(whole);
  }

  void count_as(FunctionId function, FunctionId namesake) {
    if (namesake != function) namesakes_[function] = namesake;
  }

  Profile& profile_;
  std::set<std::string_view> lasting_modules_;
  IdVector<FunctionId, std::string> stable_names_;
  IdVector<FunctionId, bool> open_before_;
  IdVector<FunctionId, bool> open_after_;
  IdVector<FunctionId, FunctionId> namesakes_;
};

}  // namespace

IdVector<FunctionId, FunctionId> find_namesakes(Profile& profile, const Usage& baseline,
                                                const Usage& current) {
  return Matcher(profile, baseline, current).run();
}

}  // namespace inlinegrind
