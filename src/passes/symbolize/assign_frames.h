// The second and third steps of symbolizing, after bind.h: ask the binaries about each distinct
// address, and then put their answers into the profile.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "binary/resolver.h"
#include "passes/symbolize/bind.h"
#include "passes/symbolize/graph_inlines.h"

namespace inlinegrind {

/// Holds the bindings, and for each module that has a binary the answers.
struct ResolvedAddresses {
  Bindings bindings;
  /// These three are parallel arrays. Only a module of a call graph has an expansion.
  std::vector<ModuleId> modules;
  std::vector<ResolveRequest> answers;
  std::vector<std::optional<InlineExpansion>> expansions;
  /// Owns names that the answers point to.
  std::unique_ptr<Resolver> resolver;
};

ResolvedAddresses resolve_addresses(const Profile& profile, Bindings bindings, InlineSource source,
                                    WorkerPool& pool);

/// Gives every location its frames. Where a binary has no answer, the input's names stay, and
/// without those the frame is named after the module. Notes what is approximate.
void assign_frames(Profile& profile, ResolvedAddresses resolved, BinaryStore& binaries,
                   Diagnostics& diagnostics);

}  // namespace inlinegrind
