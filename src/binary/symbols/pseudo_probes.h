// Inlined calls from clang's pseudo probes, for binaries that have no DWARF.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/containers/id.h"
#include "binary/symbols/symbol_table.h"

namespace inlinegrind {

using ProbeSiteId = Id<struct ProbeSiteTag>;

/// A node of the inline tree: one function at one place.
struct ProbeSite {
  /// The linkage name; empty if the binary does not describe it.
  std::string_view function;
  ProbeSiteId caller;
  /// The index of the caller's call probe.
  uint64_t call_index = 0;
};

enum class ProbeKind : uint8_t { kBlock, kIndirectCall, kDirectCall };

struct Probe {
  ElfAddress address;
  ProbeSiteId site;
  uint64_t index = 0;
  ProbeKind kind = ProbeKind::kBlock;
};

/// The marks that clang's -fpseudo-probe-for-profiling puts on blocks and calls.
class PseudoProbes {
 public:
  PseudoProbes() = default;
  /// Decodes .pseudo_probe and .pseudo_probe_desc. Since LLVM 16 addresses are relative to symbols.
  /// Throws Error if they are damaged. The bytes of `descriptions` must outlive this.
  PseudoProbes(ByteCursor probes, ByteCursor descriptions, const SymbolTable& symbols);

  bool empty() const { return probes_.empty(); }
  std::span<const Probe> in(ElfRange range) const;
  const ProbeSite& operator[](ProbeSiteId site) const { return sites_[site]; }
  /// The sites from the outermost down to `site`.
  std::vector<ProbeSiteId> path_to(ProbeSiteId site) const;

  struct Context {
    std::vector<ProbeSiteId> path;
    bool exact = false;
  };
  /// If `instruction` has a call probe, this is its exact path. Otherwise it is the common part of
  /// the paths of the nearest block probes before it in `function`.
  Context context_at(ElfAddress instruction, ElfRange function) const;

 private:
  class Decoder;

  IdVector<ProbeSiteId, ProbeSite> sites_;
  std::vector<Probe> probes_;
};

}  // namespace inlinegrind
