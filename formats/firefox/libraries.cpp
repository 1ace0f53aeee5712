#include "formats/firefox/libraries.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text/text.h"

namespace inlinegrind::firefox {
namespace {

/// Breakpad's id is the first 16 bytes of the build id or, without one, of the first page of code
/// folded onto itself. It is spelled as a GUID, whose first three fields are reversed, and a 0.
std::string breakpad_id_of(const ElfFile& file) {
  constexpr size_t kIdBytes = 16;
  const std::string_view digits = file.build_id();
  std::string id(kIdBytes, '\0');
  for (size_t at = 0; at < std::min(kIdBytes, digits.size() / 2); ++at)
    id[at] = static_cast<char>(parse_hex(digits.substr(2 * at, 2)).value_or(0));
  const std::string_view code = file.section_bytes(".text").substr(0, kPageSize);
  for (size_t at = 0; file.build_id().empty() && at < code.size(); ++at)
    id[at % kIdBytes] = static_cast<char>(id[at % kIdBytes] ^ code[at]);
  for (const auto& [begin, end] : {std::pair(0, 4), {4, 6}, {6, 8}})
    std::reverse(id.begin() + begin, id.begin() + end);
  return build_id_text(id) + "0";
}

Module module_for(const Library& library) {
  Module module{.path = library.path.empty() ? "[unnamed library]" : library.path};
  module.kind = module_kind(module.path);
  if (std::ranges::all_of(library.code_id, is_hex_digit))
    module.build_id = absl::AsciiStrToLower(library.code_id);
  return module;
}

}  // namespace

Libraries::Libraries(std::span<const Library> listed, const ReadContext& context)
    : listed_(listed), context_(context), profile_(context.profile), known_(listed.size()) {
  for (size_t index = 0; index < listed.size(); ++index) {
    const Library& library = listed[index];
    if (library.offset >= 0 && library.offset <= library.start && library.start < library.end &&
        library.end < 0x1p63) {
      by_end_[library.end] = index;
    }
  }
}

ModuleId Libraries::module_of_names(size_t library) {
  ModuleId& id = known_[library].of_names;
  if (!id) id = profile_.add_module(module_for(listed_[library]));
  return id;
}

ModuleId Libraries::module_of_addresses(size_t library) {
  ModuleId& id = known_[library].of_addresses;
  if (id) return id;
  Module module = module_for(listed_[library]);
  if (module.kind == ModuleKind::kKernel) {
    // The file does not say where the kernel was loaded, so it lies where our outputs put it.
    module.stand_in_anchor = "_text";
    module.kernel = {module.build_id, "", module.stand_in_anchor, kStandInAnchor};
    return id = profile_.add_module(module);
  }
  module.counts_from_base = true;
  if (!module.build_id.empty()) return id = profile_.add_module(module);

  // Two inputs may have different builds at one path.
  const std::string recorded = absl::AsciiStrToLower(listed_[library].breakpad_id);
  module.identity.generation = parse_hex(std::string_view(recorded).substr(0, 16)).value_or(0);
  id = profile_.add_module(module);
  const Binary* binary = context_.binaries.get(profile_, id);
  if (binary != nullptr && breakpad_id_of(binary->file()) != recorded) {
    context_.diagnostics.warn(
        "{} does not match the recording and is not used: its Breakpad id is {}, not {}",
        binary->file().path(), breakpad_id_of(binary->file()),
        recorded.empty() ? "missing" : recorded);
    context_.binaries.assign(id, nullptr);
  }
  return id;
}

bool Libraries::has_debug_information(size_t library) {
  std::optional<bool>& known = known_[library].has_debug_information;
  if (known) return *known;
  Binary* binary = module_kind(listed_[library].path) == ModuleKind::kUser
                       ? context_.binaries.get_if_at_hand(profile_, module_of_addresses(library))
                       : nullptr;
  return *(known = binary != nullptr && binary->dwarf() != nullptr);
}

LocationId Libraries::locate(size_t library, uint64_t distance, bool is_caller) {
  const ModuleKind kind = module_kind(listed_[library].path);
  // These have no segments to count from.
  if (kind == ModuleKind::kKernelModule || is_jit(kind)) {
    const ModuleId module = module_of_names(library);
    return profile_.locations.intern(
        {.module = module, .frame = profile_.unresolved_frame(module), .naming = Naming::kFinal});
  }
  const uint64_t base = kind == ModuleKind::kKernel ? kStandInAnchor.value() : 0;
  return profile_.locations.intern({.module = module_of_addresses(library),
                                    .offset = FileOffset(base + distance),
                                    .is_return = is_caller});
}

LocationId Libraries::locate(uint64_t address, bool is_caller) {
  const auto meant = static_cast<double>(address - (is_caller ? 1 : 0));
  const auto next = by_end_.upper_bound(meant);
  if (next == by_end_.end() || listed_[next->second].start > meant)
    return profile_.locations.intern({.offset = FileOffset(address), .is_return = is_caller});
  const Library& library = listed_[next->second];
  return locate(next->second, address - static_cast<uint64_t>(library.start - library.offset),
                is_caller);
}

}  // namespace inlinegrind::firefox
