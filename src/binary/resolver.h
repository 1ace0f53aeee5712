// Resolves many addresses of many binaries at once, in parallel.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "binary/binary.h"

namespace inlinegrind {

enum class InlineSource : uint8_t {
  /// DWARF where it describes the address, else probes or Go's own table.
  kAuto,
  kDwarf,
  kProbes,
};

struct ResolveRequest {
  Binary* binary = nullptr;
  /// Their addresses ascend.
  std::vector<Resolution> resolutions;

  ResolveRequest() = default;
  ResolveRequest(Binary* source, std::vector<ElfAddress> addresses);
  /// `address` must be one that was asked for.
  const Resolution& at(ElfAddress address) const;

 private:
  /// Callers mostly ask in ascending order.
  mutable size_t last_found_ = 0;
};

/// Turns addresses into frames, from DWARF, pseudo probes and symbols. The frames point both into
/// this and into their binaries, so both must outlive them.
class Resolver {
 public:
  Resolver(WorkerPool& pool, InlineSource source) : pool_(pool), source_(source) {}

  /// Spreads all requests' units over the pool's threads. Several may be for one binary.
  void resolve(std::span<ResolveRequest> requests);
  /// Gives the frames as the compiler described them in DWARF, with their discriminators. None is
  /// renamed or joined with another, and one may lack its function.
  void resolve_as_compiled(std::span<ResolveRequest> requests) {
    resolve_dwarf(requests, FrameDetail::kDiscriminators);
  }

 private:
  void resolve_dwarf(std::span<ResolveRequest> requests, FrameDetail detail);
  void complete(ResolveRequest& request, FunctionArena& arena, size_t worker) const;
  void apply_probes(ResolveRequest& request, FunctionArena& arena) const;

  WorkerPool& pool_;
  InlineSource source_;
  std::deque<FunctionArena> arenas_;
};

}  // namespace inlinegrind
