#include "passes/symbolize/bind.h"

#include "passes/symbolize/printed_addresses.h"

namespace inlinegrind {
namespace {

void forget_bare_names(Profile& profile, BinaryStore& binaries) {
  IdVector<ModuleId, std::optional<Binary*>> at_hand(profile.modules().size());
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    const Module& module = profile.modules()[location.module];
    if (location.naming != Naming::kFinal || !location.frame || !location.offset.known() ||
        module.kind != ModuleKind::kUser || module.build_id.empty()) {
      continue;
    }
    const Frame& frame = profile.frames[location.frame];
    if (frame.line != 0 || frame.file != kEmptyString || frame.inlined_into) continue;
    std::optional<Binary*>& binary = at_hand[location.module];
    if (!binary) binary = binaries.get_if_at_hand(profile, location.module);
    if (*binary == nullptr || (*binary)->dwarf() == nullptr ||
        !(*binary)->dwarf()->unit_at((*binary)->address_of(location.offset))) {
      continue;
    }
    location.frame = {};
    location.naming = Naming::kNone;
    profile.locations.replace(id, location);
  }
}

Bindings grouped_by_module(const Profile& profile) {
  Bindings bindings;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    if (location.naming == Naming::kFinal) continue;
    ModuleBindings& module = bindings[location.module];
    module.module = location.module;
    if (location.naming == Naming::kNone) {
      module.raw.push_back(id);
    } else {
      (location.naming == Naming::kHost ? module.hosts : module.printed).push_back(id);
    }
  }
  return bindings;
}

/// Whether a caller's address is where code resumes, with no call before it.
bool resumes_without_call(Binary& binary, ElfAddress address) {
  const std::span<const Symbol> aliases = binary.symbols().at(address);
  if (aliases.empty() || aliases[0].range.begin != address) return false;
  const std::span<const Symbol> before = binary.symbols().at(address - 1);
  return aliases[0].name == "__restore_rt" || aliases[0].name.ends_with("_sigreturn") ||
         (!before.empty() && is_kernel_padding(before[0].name));
}

void place(const Profile& profile, ModuleBindings& module, LocationId id, ElfAddress address) {
  if (!address.known()) return;
  const Location& location = profile.locations[id];
  // A frame was restored at its function's start if the way out of it was unknown.
  const auto starts_function = [&] {
    const std::span<const Symbol> aliases = module.binary->symbols().at(address);
    return !aliases.empty() && aliases[0].range.begin == address;
  };
  module.placed.push_back({id, address,
                           location.is_return && !resumes_without_call(*module.binary, address),
                           location.is_restored && starts_function()});
}

void place_raw(const Profile& profile, ModuleBindings& module) {
  for (const LocationId id : module.raw) {
    const Location& location = profile.locations[id];
    // A call may be the last instruction of a segment.
    const FileOffset meant = location.meant_offset();
    if (const ElfAddress address = module.binary->address_of(meant); address.known())
      place(profile, module, id, address + (location.offset - meant));
  }
}

/// Without a build id, what the text printed must show that the binary is the right one.
void place_printed(const Profile& profile, ModuleBindings& module,
                   std::span<const LocationId> without_module, BinaryStore& binaries,
                   Diagnostics& diagnostics) {
  PrintedAddresses printed(profile, *module.binary, module.printed);
  const Module& recorded = profile.modules()[module.module];
  const bool vouched_for =
      recorded.maps_segment || !binaries.paths().symfs.empty() || !module.raw.empty();
  if (recorded.build_id.empty() &&
      (!printed.contradiction().empty() || !(printed.confirmed() || vouched_for))) {
    return reject_binary(module, printed.contradiction(), binaries, diagnostics);
  }
  for (const LocationId id : module.printed) place(profile, module, id, printed.address_of(id));
  for (const LocationId id : without_module) {
    if (profile.locations[id].frame) place(profile, module, id, printed.address_of(id));
  }
}

}  // namespace

Bindings bind_locations(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                        Diagnostics& diagnostics) {
  forget_bare_names(profile, binaries);
  Bindings bindings = grouped_by_module(profile);
  for (auto& [id, module] : bindings) module.binary = binaries.get(profile, id);
  pool.help();

  std::span<const LocationId> without_module;
  if (const auto unknown = bindings.find(kUnknownModule); unknown != bindings.end())
    without_module = unknown->second.printed;
  for (auto& [id, module] : bindings) {
    if (module.binary == nullptr) continue;
    place_raw(profile, module);
    if (!module.printed.empty())
      place_printed(profile, module, without_module, binaries, diagnostics);
  }
  return bindings;
}

void reject_binary(ModuleBindings& module, std::string_view reason, BinaryStore& binaries,
                   Diagnostics& diagnostics) {
  if (!reason.empty()) {
    diagnostics.warn("{} does not match the profile and is not used: {}",
                     module.binary->file().path(), reason);
  }
  binaries.assign(module.module, nullptr);
  module.binary = nullptr;
  module.placed.clear();
}

}  // namespace inlinegrind
