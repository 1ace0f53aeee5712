// Functions that share a name get a suffix with whatever differs between them: the file, the line,
// the module or else a number. A function that an input's call graph named keeps that name.
#include "views/graph/call_graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {

FunctionNames::FunctionNames(const Profile& profile, NameStyle style)
    : style_(style), full_(profile.functions.size()), brief_(profile.functions.size()) {
  IdVector<FunctionId, bool> used(profile.functions.size());
  for (const Location& location : profile.locations) {
    for (FrameId frame = location.frame; frame; frame = profile.frames[frame].inlined_into)
      used[profile.frames[frame].function] = true;
  }
  absl::flat_hash_map<std::string, std::vector<FunctionId>> by_name;
  for (const FunctionId function : profile.functions.ids()) {
    if (!used[function]) continue;
    const std::string_view name = profile.name_of(function);
    full_[function] = printable(
        trim(profile.functions[function].from_call_graph ? std::string(name) : demangled(name)));
    if (full_[function].empty()) full_[function] = "???";
    by_name[full_[function]].push_back(function);
  }
  for (auto& [name, namesakes] : by_name) {
    if (namesakes.size() > 1) tell_apart(profile, namesakes);
  }
  absl::flat_hash_map<std::string_view, int> brief_uses;
  for (const FunctionId function : profile.functions.ids()) {
    taken_.insert(full_[function]);
    ++brief_uses[brief_[function] = without_signature(full_[function])];
  }
  for (const FunctionId function : profile.functions.ids()) {
    if (brief_uses[brief_[function]] > 1) brief_[function] = full_[function];
  }
}

void FunctionNames::tell_apart(const Profile& profile, std::vector<FunctionId>& namesakes) {
  const auto identity = [&](FunctionId id) {
    const Function& function = profile.functions[id];
    const Module& module = profile.modules()[function.module];
    return std::tuple(!function.from_call_graph, std::string_view(module.path),
                      profile.strings[function.file], function.line, profile.linkage_name_of(id),
                      std::string_view(module.build_id));
  };
  std::sort(namesakes.begin(), namesakes.end(),
            [&](FunctionId left, FunctionId right) { return identity(left) < identity(right); });
  const auto file = [&](FunctionId id) {
    return std::string(base_name(profile.strings[profile.functions[id].file]));
  };
  const auto module = [&](FunctionId id) {
    return std::string(base_name(profile.modules()[profile.functions[id].module].path));
  };
  const auto line = [&](FunctionId id) {
    return fmt::format("{}:{}", file(id), profile.functions[id].line);
  };
  const auto varies = [&](auto property) {
    return std::any_of(namesakes.begin(), namesakes.end(),
                       [&](FunctionId id) { return property(id) != property(namesakes[0]); });
  };
  const bool by_module = varies(module);
  const bool by_file = varies(file);
  std::map<std::string, std::set<std::string>> lines_by_file;
  for (const FunctionId id : namesakes) lines_by_file[file(id) + "/" + module(id)].insert(line(id));
  const bool beside_call_graph = profile.functions[namesakes[0]].from_call_graph;

  std::map<std::string, int> uses;
  for (const FunctionId id : namesakes) {
    const bool keeps_name = profile.functions[id].from_call_graph;
    std::string detail;
    const auto add = [&](std::string_view part) {
      detail.append(detail.empty() || part.empty() ? "" : ", ").append(part);
    };
    if (!keeps_name) {
      if (beside_call_graph) add("inlined");
      if (!beside_call_graph && lines_by_file[file(id) + "/" + module(id)].size() > 1) {
        add(line(id));
      } else if (by_file && namesakes.size() > (beside_call_graph ? 2 : 1)) {
        add(file(id));
      }
      if (by_module) add(module(id));
    }
    const int use = ++uses[keeps_name ? file(id) + "/" + module(id) : detail];
    if (use > 1) add(fmt::format("#{}", use));
    if (!detail.empty()) full_[id] += fmt::format(" [{}]", printable(detail));
  }
}

}  // namespace inlinegrind
