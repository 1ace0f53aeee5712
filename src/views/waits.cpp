#include "views/waits.h"

#include <algorithm>
#include <map>
#include <set>

#include "passes/filters/own_code.h"

namespace inlinegrind {
namespace {

Frame own_call_in(const Profile& profile, const OwnCode& own, StackId stack) {
  Frame fallback;
  for (; stack; stack = profile.stacks[stack].caller) {
    const Location& location = profile.locations[profile.stacks[stack].location];
    if (is_kernel(profile.modules()[location.module].kind)) continue;
    for (FrameId id = location.frame; id; id = profile.frames[id].inlined_into) {
      const Frame& frame = profile.frames[id];
      if (profile.functions[frame.function].kind != FunctionKind::kCode) continue;
      const Frame call{frame.function, frame.file, frame.line};
      if (!fallback.function) fallback = call;
      if (own.functions[frame.function]) return call;
    }
  }
  return fallback;
}

}  // namespace

std::vector<WaitSite> wait_sites(const Profile& profile, EventId event,
                                 std::span<const std::string> own_directories) {
  std::optional<OwnCode> own;
  struct Sum {
    WaitSite site;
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
    if (!own) own = find_own_code(profile, own_directories);
    const Frame call = own_call_in(profile, *own, leaf.caller);
    const FunctionId reason = profile.innermost_function(leaf.location);
    Sum& sum = sums[{labels.thread, call.function, call.file, call.line, reason}];
    sum.threads.emplace(labels.input, labels.tid);
    sum.site = {labels.thread, sum.threads.size(), call, reason, sum.site.cost + cost};
  }
  std::vector<WaitSite> sites;
  sites.reserve(sums.size());
  for (const auto& [key, sum] : sums) sites.push_back(sum.site);
  std::ranges::stable_sort(sites, std::greater(), &WaitSite::cost);
  return sites;
}

}  // namespace inlinegrind
