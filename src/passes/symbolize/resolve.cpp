#include "passes/symbolize/resolve.h"

namespace inlinegrind {

ResolvedAddresses resolve_addresses(const Profile& profile, Bindings bindings, InlineSource source,
                                    WorkerPool& pool) {
  ResolvedAddresses resolved{.bindings = std::move(bindings),
                             .resolver = std::make_unique<Resolver>(pool, source)};
  for (const auto& [id, module] : resolved.bindings) {
    if (module.binary == nullptr) continue;
    std::vector<ElfAddress> addresses;
    std::optional<InlineExpansion>& expansion = resolved.expansions.emplace_back();
    if (!module.hosts.empty())
      addresses = expansion.emplace(profile, *module.binary, module.hosts).addresses_needed();
    for (const Binding& binding : module.placed) addresses.push_back(binding.meant());
    resolved.modules.push_back(id);
    resolved.answers.emplace_back(module.binary, std::move(addresses));
  }
  resolved.resolver->resolve(resolved.answers);
  return resolved;
}

}  // namespace inlinegrind
