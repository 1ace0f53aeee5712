#include "views/waits.h"

#include <algorithm>
#include <map>
#include <set>

namespace inlinegrind {
namespace {

bool is_system_file(std::string_view path) {
  return path.starts_with("/lib") || path.starts_with("/usr/lib") ||
         path.starts_with("/usr/include") || path.starts_with("/rustc/");
}

Frame own_call_in(const Profile& profile, StackId stack) {
  Frame fallback;
  for (; stack; stack = profile.stacks[stack].caller) {
    const Location& location = profile.locations[profile.stacks[stack].location];
    const Module& module = profile.modules()[location.module];
    if (is_kernel(module.kind)) continue;
    for (FrameId id = location.frame; id; id = profile.frames[id].inlined_into) {
      const Frame& frame = profile.frames[id];
      if (profile.functions[frame.function].kind != FunctionKind::kCode) continue;
      const Frame call{frame.function, frame.file, frame.line};
      if (!fallback.function) fallback = call;
      if (!is_system_file(module.path) && !is_system_file(profile.strings[frame.file]) &&
          !profile.name_of(frame.function).starts_with("std::"))
        return call;
    }
  }
  return fallback;
}

}  // namespace

std::vector<WaitingPlace> waiting_places(const Profile& profile, EventId event) {
  struct Sum {
    WaitingPlace place;
    std::set<std::pair<InputId, std::optional<int32_t>>> threads;
  };
  std::map<std::tuple<StringId, FunctionId, StringId, uint32_t, FunctionId>, Sum> sums;
  for (const SampleId id : profile.samples().ids()) {
    const auto [stack, labels_id] = profile.samples()[id];
    const Cost cost = profile.cost(id, event);
    if (cost <= 0 || !stack) continue;
    const StackNode& leaf = profile.stacks[stack];
    if (profile.kind_at(leaf.location) != FunctionKind::kWait) continue;
    const Labels& labels = profile.labels[labels_id];
    const Frame call = own_call_in(profile, leaf.caller);
    const FunctionId reason = profile.innermost_function(leaf.location);
    Sum& sum = sums[{labels.thread, call.function, call.file, call.line, reason}];
    sum.threads.emplace(labels.input, labels.tid);
    sum.place = {labels.thread, sum.threads.size(), call, reason, sum.place.cost + cost};
  }
  std::vector<WaitingPlace> places;
  places.reserve(sums.size());
  for (const auto& [key, sum] : sums) places.push_back(sum.place);
  std::ranges::stable_sort(places, std::greater(), &WaitingPlace::cost);
  return places;
}

}  // namespace inlinegrind
