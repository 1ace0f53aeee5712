#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <vector>

#include "binary/binary_store.h"

namespace inlinegrind {

/// Tells the code of libgomp and libomp from the program's, before addresses have their names.
class OpenMpCode {
 public:
  enum class Owner : uint8_t {
    kUnasked,
    kProgram,
    kRuntime,
    /// The C library and the dynamic linker.
    kSystem,
    kKernel,
    /// A mark, or an address outside all code.
    kNobody,
  };

  /// A function, by its module, its start and its name. The name is empty if it has no symbol.
  using Host = std::tuple<ModuleId, uint64_t, std::string_view>;

  OpenMpCode(const Profile& profile, BinaryStore& binaries)
      : profile_(profile), binaries_(binaries) {}

  Owner owner_of(LocationId location) { return facts_of(location).owner; }
  const Host& host_of(LocationId location) { return facts_of(location).host; }
  /// Whether a stack, leaf first, was in one of the runtime's busy waits.
  bool is_spinning(std::span<const LocationId> frames);

 private:
  struct Facts {
    Owner owner = Owner::kUnasked;
    bool spins = false;
    Host host;
  };

  const Facts& facts_of(LocationId location);
  Facts find_facts(const Location& location);
  bool is_in_spin_loop(const ElfFile& file, ElfAddress address);

  const Profile& profile_;
  BinaryStore& binaries_;
  IdVector<LocationId, Facts> facts_;
  /// By the start of their function.
  absl::flat_hash_map<std::pair<const ElfFile*, uint64_t>, std::vector<ElfRange>> spin_loops_;
};

}  // namespace inlinegrind
