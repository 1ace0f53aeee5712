// Decides which function of the baseline is which function of the current side.
//
// A family is a set of functions whose names differ only in what an edit can change: the lines of
// lambdas, and the numbers that compilers give to closures and parallel regions. Most families have
// one member. Matcher pairs families in four rounds, each over those still unpaired: by name, file
// and module; the same, but treating all modules that only one side has as one; by name and file;
// and by name alone. Members are paired only if their lines show which is which. Otherwise the
// family becomes one function on both sides, because a wrong pair would show a false change.
//
// A function may then still have several entries, because the two sides were read by different
// routes: as a graph node and as an inlined function, or with and without its parameters.
// RouteJoiner joins such entries.
#include "passes/compare/namesakes.h"

#include <algorithm>
#include <map>

#include "base/containers/prefetch.h"
#include "base/text/text.h"
#include "model/stack_walk.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

enum class Evidence : uint8_t { kFileAndModule, kFileAndRenamedModule, kFile, kNameAlone };

/// A family's members on one side, by line and name. Each run of a baseline may add its own build.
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

/// Whether each of `some` is in `all`, at the same line. The rest of `all` may have got no sample.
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

  /// Whether each side's members are from one file, and the current side's also from one module.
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

  /// Without build ids, both sides may share one function id. This tells whether pairing in order
  /// would map such a function to another, which cannot be done for the baseline alone.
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

/// Without what our callgrind writer appends to tell nodes apart, such as " [in main]", and without
/// a compiler's " [clone .isra.0]".
std::string_view without_bracketed_suffix(std::string_view name) {
  for (size_t open = name.find(" ["); name.ends_with(']') && open != std::string_view::npos;
       open = name.find(" [", open + 1)) {
    // An array's type has such a bracket too, but inside the parameters or template arguments.
    const std::string_view start = name.substr(0, open);
    if (std::ranges::count(start, '(') == std::ranges::count(start, ')') &&
        (!contains(start, "<") || start.ends_with('>') || contains(start, "("))) {
      return start;
    }
  }
  return name;
}

/// Joins the entries of one function that differ only in the route by which they were read.
class RouteJoiner {
 public:
  RouteJoiner(Profile& profile, const Usage& baseline, const Usage& current,
              IdVector<FunctionId, FunctionId>& namesakes)
      : profile_(profile), namesakes_(namesakes) {
    for (const FunctionId id : baseline.functions.ids()) {
      if (!baseline.functions[id] && !current.functions[id]) continue;
      const std::string_view name = without_context(profile.name_of(id));
      const bool is_bare =
          profile.functions[id].module == kUnknownModule && without_signature(name) == name;
      uses_[counted_as(id)].include({baseline.functions[id], current.functions[id],
                                     baseline.functions[id] && !is_bare,
                                     current.functions[id] && !is_bare});
    }
  }

  void run() {
    for (const Detail detail :
         {Detail::kFileAndModule, Detail::kModule, Detail::kFile, Detail::kBareName}) {
      std::map<Key, std::vector<FunctionId>> groups;
      for (const auto& [id, use] : uses_) groups[key_of(id, detail)].push_back(id);
      for (const auto& [key, group] : groups) {
        if (came_by_several_routes(group, detail)) join(group);
      }
      for (FunctionId& namesake : namesakes_) {
        if (namesake) namesake = counted_as(namesake);
      }
    }
  }

 private:
  enum class Detail : uint8_t { kFileAndModule, kModule, kFile, kBareName };
  using Key = std::tuple<std::string, std::string_view, std::string_view>;
  struct Use {
    bool before = false;
    bool after = false;
    /// Whether that side knows more of the function than its bare name.
    bool detailed_before = false;
    bool detailed_after = false;

    void include(const Use& other) {
      *this = {before || other.before, after || other.after,
               detailed_before || other.detailed_before, detailed_after || other.detailed_after};
    }
  };

  FunctionId counted_as(FunctionId id) const {
    return id.index() < namesakes_.size() && namesakes_[id] ? namesakes_[id] : id;
  }

  Key key_of(FunctionId id, Detail detail) const {
    const Function& function = profile_.functions[id];
    const std::string_view name = without_bracketed_suffix(profile_.name_of(id));
    if (detail == Detail::kBareName) {
      const std::string stable = stable_name(without_context(name));
      return {std::string(without_signature(stable)), "", ""};
    }
    // Valgrind prints a template's return type, and DWARF's names have none.
    const std::string_view bare = without_signature(name);
    return {std::string(name.substr(name.find(bare))),
            detail != Detail::kFile ? base_name(profile_.modules()[function.module].path) : "",
            detail != Detail::kModule ? base_name(profile_.strings[function.file]) : ""};
  }

  bool came_by_several_routes(const std::vector<FunctionId>& group, Detail detail) const {
    std::set<bool> routes;
    Use all;
    bool is_lopsided = false;
    for (const FunctionId id : group) {
      const Use use = uses_.at(id);
      routes.insert(profile_.functions[id].from_call_graph);
      all.include(use);
      is_lopsided = is_lopsided || use.before != use.after;
    }
    // Matching by the bare name is justified only if one side knows no more than that name.
    return all.before && all.after && is_lopsided &&
           (detail == Detail::kBareName ? all.detailed_before != all.detailed_after
                                        : routes.size() > 1);
  }

  void join(const std::vector<FunctionId>& group) {
    const FunctionId kept = std::ranges::max(group, {}, [&](FunctionId id) {
      const Function& function = profile_.functions[id];
      const std::string_view name = profile_.name_of(id);
      return std::tuple(without_bracketed_suffix(name) == name, without_context(name) == name,
                        function.module != kUnknownModule, uses_.at(id).after, function.line != 0);
    });
    for (const FunctionId id : group) {
      if (id == kept) continue;
      namesakes_.grown_to(id) = kept;
      uses_.at(kept).include(uses_.extract(id).mapped());
      const std::string_view linkage_name = profile_.linkage_name_of(id);
      if (is_mangled(linkage_name)) profile_.set_linkage_name(kept, linkage_name);
    }
  }

  Profile& profile_;
  IdVector<FunctionId, FunctionId>& namesakes_;
  /// Only functions that are not compared as another have an entry.
  std::map<FunctionId, Use> uses_;
};

}  // namespace

Usage::Usage(const Profile& profile, Side side)
    : locations(profile.locations.size()), functions(profile.functions.size()) {
  const auto has_cost = [&](CostRow costs) {
    bool found = false;
    costs.for_each([&](size_t column, Cost) {
      found = found || profile.events()[EventId(column)].side == side;
    });
    return found;
  };
  IdVector<LocationId, bool> calls(profile.locations.size());
  IdVector<LocationId, bool> is_called(profile.locations.size());
  std::vector<SampleId> samples;
  for (const SampleId id : profile.samples().ids()) {
    if (!has_cost(profile.costs(id))) continue;
    const Sample& sample = profile.samples()[id];
    if (const StringId thread = profile.labels[sample.labels].thread) threads.insert(thread);
    samples.push_back(id);
  }
  const IdVector<StackId, uint8_t> is_used = stacks_of(profile, samples);
  for (const StackId id : is_used.ids()) {
    if (const size_t ahead = id.index() + kLookAhead; ahead < is_used.size()) {
      if (const StackId caller = profile.stacks[StackId(ahead)].caller)
        prefetch_memory(&profile.stacks[caller]);
    }
    if (is_used[id] == 0) continue;
    const auto [caller, location] = profile.stacks[id];
    locations[location] = true;
    if (caller) calls[profile.stacks[caller].location] = is_called[location] = true;
  }
  for (const ArcId id : profile.arcs().ids()) {
    if (!has_cost(profile.inclusive_costs(id))) continue;
    const Transfer& arc = profile.arcs()[id];
    locations[arc.source] = locations[arc.target] = true;
    calls[arc.source] = is_called[arc.target] = true;
  }

  std::set<FunctionId> called;
  for (const LocationId id : profile.locations.ids()) {
    if (!locations[id]) continue;
    const Location& location = profile.locations[id];
    modules.insert(location.module);
    for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into)
      functions[profile.frames[at].function] = true;
    const FunctionId outer = profile.outer_function(id);
    if (calls[id] && profile.functions[outer].kind == FunctionKind::kCode) roots.insert(outer);
    if (is_called[id]) called.insert(outer);
  }
  std::erase_if(roots, [&](FunctionId root) { return called.contains(root); });
}

IdVector<FunctionId, FunctionId> find_namesakes(Profile& profile, const Usage& baseline,
                                                const Usage& current) {
  IdVector<FunctionId, FunctionId> namesakes = Matcher(profile, baseline, current).run();
  RouteJoiner(profile, baseline, current, namesakes).run();
  return namesakes;
}

}  // namespace inlinegrind
