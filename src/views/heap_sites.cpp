#include "views/heap_sites.h"

#include <algorithm>
#include <cstdlib>

namespace inlinegrind {
namespace {

/// A stack's innermost line of own code, and the next one above it that is another line.
struct OwnLines {
  Frame site;
  Frame caller;
};

OwnLines own_lines_in(const Profile& profile, const OwnCode& own, StackId stack) {
  OwnLines lines;
  OwnLines of_any_code;
  const auto take = [](OwnLines& into, const Frame& line) {
    if (!into.site.function) into.site = line;
    if (!into.caller.function && line != into.site) into.caller = line;
  };
  for (; stack && !lines.caller.function; stack = profile.stacks[stack].caller) {
    const Location& location = profile.locations[profile.stacks[stack].location];
    for (FrameId id = location.frame; id; id = profile.frames[id].inlined_into) {
      const Frame& frame = profile.frames[id];
      const Frame line{frame.function, frame.file, frame.line};
      if (is_mark_kind(profile.functions[line.function].kind)) continue;
      take(of_any_code, line);
      if (own.functions[line.function]) take(lines, line);
    }
  }
  return lines.site.function ? lines : of_any_code;
}

}  // namespace

std::vector<HeapSite> heap_sites(const Profile& profile, EventId event, const OwnCode& own) {
  std::vector<HeapSite> sites;
  absl::flat_hash_map<Frame, size_t> site_at;
  absl::flat_hash_map<std::pair<size_t, Frame>, size_t> caller_at;
  for (const SampleId sample : profile.samples().ids()) {
    const Cost cost = profile.cost(sample, event);
    if (cost == 0) continue;
    const auto [line, caller] = own_lines_in(profile, own, profile.samples()[sample].stack);
    const size_t index = site_at.try_emplace(line, sites.size()).first->second;
    if (index == sites.size()) sites.push_back({line});
    HeapSite& site = sites[index];
    site.cost += cost;
    if (!caller.function) continue;
    const size_t row = caller_at.try_emplace({index, caller}, site.callers.size()).first->second;
    if (row == site.callers.size()) site.callers.push_back({caller});
    site.callers[row].cost += cost;
  }
  const auto largest_first = [](const auto& one) { return -std::abs(one.cost); };
  std::ranges::stable_sort(sites, {}, largest_first);
  for (HeapSite& site : sites) std::ranges::stable_sort(site.callers, {}, largest_first);
  return sites;
}

}  // namespace inlinegrind
