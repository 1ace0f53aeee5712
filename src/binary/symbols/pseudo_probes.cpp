// .pseudo_probe holds a tree for each function: a node is a function at one call site, with its
// probes and then the nodes inlined into it. A probe's address is given as the distance from the
// probe before, or from a symbol's start. Probes whose symbol is missing or not unique are dropped
// rather than misplaced. A call probe sits on its very instruction, so its path is exact. A block
// probe only marks where a block starts, and optimized blocks share addresses, so other
// instructions get just the part of the path on which the nearest probes agree.

#include "binary/symbols/pseudo_probes.h"

#include <md5.h>

#include <algorithm>
#include <array>

#include "base/limits.h"

namespace inlinegrind {
namespace {

/// LLVM names a function by the first eight bytes of its linkage name's MD5 sum.
uint64_t guid_of(std::string_view name) {
  std::array<uint8_t, MD5_DIGEST_LENGTH> sum{};
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, reinterpret_cast<const uint8_t*>(name.data()), name.size());
  MD5Final(sum.data(), &context);
  return ByteCursor(std::string_view(reinterpret_cast<const char*>(sum.data()), sum.size())).u64();
}

}  // namespace

class PseudoProbes::Decoder {
 public:
  Decoder(PseudoProbes& result, ByteCursor descriptions, const SymbolTable& symbols)
      : result_(result) {
    while (!descriptions.empty()) {
      const uint64_t guid = descriptions.u64();
      descriptions.skip(sizeof(uint64_t));  // hash of the control flow
      names_[guid] = descriptions.bytes(descriptions.uleb());
    }
    for (const Symbol& symbol : symbols.all()) {
      const auto [start, inserted] = starts_.try_emplace(guid_of(symbol.name), symbol.range.begin);
      if (!inserted && start->second != symbol.range.begin) start->second = {};  // two of one name
    }
  }

  void read_site(ByteCursor& bytes, ProbeSiteId caller, uint64_t call_index, size_t depth) {
    if (depth > kMaxInlineDepth)
      throw Error("probes nest deeper than the limit of {}", kMaxInlineDepth);
    const uint64_t guid = bytes.u64();
    const uint64_t probes = bytes.uleb();
    const uint64_t callees = bytes.uleb();
    // One function's probes may come in several parts, which are one site all the same.
    ProbeSiteId& known = site_index_[{guid, caller, call_index}];
    if (!known) known = result_.sites_.push({names_[guid], caller, call_index});
    const ProbeSiteId site = known;
    if (!caller && !absolute_) start_at(guid);
    for (uint64_t done = 0; done < probes; ++done) read_probe(bytes, site);
    for (uint64_t done = 0; done < callees; ++done) {
      const uint64_t index = bytes.uleb();
      read_site(bytes, site, index, depth + 1);
    }
  }

 private:
  enum : uint8_t { kKindMask = 0x0f, kSentinel = 0x20, kHasDiscriminator = 0x40, kRelative = 0x80 };

  void start_at(uint64_t guid) {
    const auto start = starts_.find(guid);
    address_ = start != starts_.end() ? start->second : ElfAddress();
    placed_ = address_.known();
  }

  void read_probe(ByteCursor& bytes, ProbeSiteId site) {
    const uint64_t index = bytes.uleb();
    const uint8_t flags = bytes.u8();
    if ((flags & kRelative) != 0) {
      address_ = address_ + static_cast<uint64_t>(bytes.sleb());
    } else if ((flags & kSentinel) != 0) {
      start_at(bytes.u64());
    } else {
      // There is no version field: only LLVM before 16 writes addresses. 0 is discarded code.
      absolute_ = true;
      address_ = ElfAddress(bytes.u64());
      placed_ = address_ != ElfAddress(0);
    }
    if ((flags & kHasDiscriminator) != 0) bytes.uleb();  // which copy of the block this is
    if ((flags & kKindMask) > static_cast<uint8_t>(ProbeKind::kDirectCall))
      throw Error("a probe is of an unknown kind");
    if (placed_ && (flags & kSentinel) == 0) {
      result_.probes_.push_back({address_, site, index, static_cast<ProbeKind>(flags & kKindMask)});
    }
  }

  PseudoProbes& result_;
  absl::flat_hash_map<uint64_t, std::string_view> names_;
  absl::flat_hash_map<uint64_t, ElfAddress> starts_;
  absl::flat_hash_map<std::tuple<uint64_t, ProbeSiteId, uint64_t>, ProbeSiteId> site_index_;
  ElfAddress address_;
  bool placed_ = false;
  bool absolute_ = false;
};

PseudoProbes::PseudoProbes(ByteCursor probes, ByteCursor descriptions, const SymbolTable& symbols) {
  Decoder decoder(*this, descriptions, symbols);
  while (!probes.empty()) decoder.read_site(probes, {}, 0, 0);
  std::stable_sort(probes_.begin(), probes_.end(), [](const Probe& left, const Probe& right) {
    return left.address < right.address;
  });
}

std::span<const Probe> PseudoProbes::in(ElfRange range) const {
  const auto first_from = [&](ElfAddress address) {
    return std::partition_point(probes_.begin(), probes_.end(),
                                [&](const Probe& probe) { return probe.address < address; });
  };
  return {first_from(range.begin), first_from(std::max(range.begin, range.end))};
}

std::vector<ProbeSiteId> PseudoProbes::path_to(ProbeSiteId site) const {
  std::vector<ProbeSiteId> path;
  for (; site; site = sites_[site].caller) path.push_back(site);
  std::reverse(path.begin(), path.end());
  return path;
}

PseudoProbes::Context PseudoProbes::context_at(ElfAddress instruction, ElfRange function) const {
  for (const Probe& probe : in({instruction, instruction + 1})) {
    if (probe.kind != ProbeKind::kBlock) return {path_to(probe.site), true};
  }
  Context context;
  ElfAddress nearest;
  const std::span<const Probe> before = in({function.begin, instruction + 1});
  for (auto probe = before.rbegin(); probe != before.rend(); ++probe) {
    if (probe->kind != ProbeKind::kBlock) continue;
    if (nearest.known() && probe->address != nearest) break;
    const std::vector<ProbeSiteId> path = path_to(probe->site);
    if (!nearest.known()) context.path = path;
    nearest = probe->address;
    context.path.erase(
        std::mismatch(context.path.begin(), context.path.end(), path.begin(), path.end()).first,
        context.path.end());
  }
  return context;
}

}  // namespace inlinegrind
