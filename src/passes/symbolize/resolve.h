// The second step of symbolizing: what the binaries say of each distinct address.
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
  /// These three run side by side. Only a call graph's module has an expansion.
  std::vector<ModuleId> modules;
  std::vector<ResolveRequest> answers;
  std::vector<std::optional<InlineExpansion>> expansions;
  /// Owns names that the answers point to.
  std::unique_ptr<Resolver> resolver;
};

ResolvedAddresses resolve_addresses(const Profile& profile, Bindings bindings, InlineSource source,
                                    WorkerPool& pool);

}  // namespace inlinegrind
