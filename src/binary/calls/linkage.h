// Follows calls through the PLT and the GOT to the functions that they reach.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/containers/id.h"
#include "binary/elf/relocations.h"

namespace inlinegrind {

/// Where a call or a jump leads.
struct Destination {
  enum class Kind : uint8_t {
    kAnywhere,
    kCode,
    /// To whichever implementation of an indirect function the resolver at `address` picked.
    kResolver,
    /// To whichever module the loader found `name` in.
    kImport,
  };

  Kind kind = Kind::kAnywhere;
  ElfAddress address;
  std::string_view name;

  auto key() const { return std::tie(kind, address, name); }
  bool operator==(const Destination&) const = default;
};

/// How a file reaches functions through its PLT and GOT, and which it offers to others. Each table
/// is read when first needed.
class Linkage {
 public:
  explicit Linkage(const ElfFile& file) : file_(file) {}

  struct Stub {
    ElfRange range;
    ElfAddress slot;
  };
  bool is_in_plt(ElfAddress address) const { return inlinegrind::is_in_plt(file_, address); }
  std::optional<Stub> stub_at(ElfAddress address);

  /// Gives kAnywhere unless `slot` is in the GOT, since a program may change any other pointer.
  Destination through_slot(ElfAddress slot);

  /// One for each version of the function that the file exports under this name.
  std::vector<Destination> exported(std::string_view name) const;

 private:
  bool is_in_got(ElfAddress slot) const;
  void read_slots();

  const ElfFile& file_;
  /// In ascending order.
  std::optional<std::vector<Stub>> stubs_;
  std::vector<ElfRange> got_;
  std::optional<absl::flat_hash_map<ElfAddress, Destination>> slots_;
};

}  // namespace inlinegrind
