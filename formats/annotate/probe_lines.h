#pragma once

#include <string>
#include <vector>

#include "binary/pseudo_probes.h"
#include "model/profile.h"

namespace inlinegrind {

/// Describes pseudo probes, with their blocks' counts where instructions were counted.
class ProbeLines {
 public:
  explicit ProbeLines(const Profile& profile)
      : profile_(profile), instructions_(profile.events().with_role(Role::kInstructions)) {}

  /// One line for each of `probes` at `address`, which lies in the function `host`.
  std::vector<std::string> at(ModuleId module, const PseudoProbes& probes, ElfRange host,
                              ElfAddress address);

 private:
  Cost count_of_block(ModuleId module, const Probe& probe, std::span<const Probe> in_host);

  const Profile& profile_;
  EventId instructions_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, Cost> executions_;
};

}  // namespace inlinegrind
