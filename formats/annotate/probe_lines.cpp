#include "formats/annotate/probe_lines.h"

#include <array>
#include <set>

namespace inlinegrind {

std::vector<std::string> ProbeLines::at(ModuleId module, const PseudoProbes& probes, ElfRange host,
                                        ElfAddress address) {
  constexpr std::array kKinds = {"block", "indirect call", "call"};
  std::vector<std::string> lines;
  for (const Probe& probe : probes.in({address, address + 1})) {
    std::string text = fmt::format("probe {}:{} {}", probes[probe.site].function, probe.index,
                                   kKinds.at(static_cast<size_t>(probe.kind)));
    const std::vector<ProbeSiteId> path = probes.path_to(probe.site);
    for (size_t level = 1; level < path.size(); ++level) {
      text += fmt::format(" {} {}:{}", level == 1 ? "in" : "@", probes[path[level - 1]].function,
                          probes[path[level]].call_index);
    }
    if (instructions_)
      text += fmt::format(" count {}", count_of_block(module, probe, probes.in(host)));
    lines.push_back(std::move(text));
  }
  return lines;
}

/// The sum over the probe's addresses, since optimizers copy blocks.
Cost ProbeLines::count_of_block(ModuleId module, const Probe& probe,
                                std::span<const Probe> in_host) {
  if (executions_.empty()) {
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      const Location leaf =
          stack ? profile_.locations[profile_.stacks[stack].location] : Location();
      executions_[{leaf.module, leaf.shown_address()}] += profile_.cost(sample, instructions_);
    }
  }
  std::set<ElfAddress> copies;
  for (const Probe& copy : in_host) {
    if (copy.site == probe.site && copy.index == probe.index) copies.insert(copy.address);
  }
  Cost count = 0;
  for (const ElfAddress copy : copies) count += executions_[{module, copy.value()}];
  return count;
}

}  // namespace inlinegrind
