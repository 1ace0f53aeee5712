// KASLR keeps it secret where the kernel and its modules lie, and one address gives that away. The
// image moves as a whole, so if the recording has its anchor symbol, that is shifted to
// kStandInAnchor, and the image can still be symbolized later. Other kernel pages are numbered in
// order, so that addresses stay distinct and sorted but no distance is left.
#include "passes/symbolize/kernel_addresses.h"

#include <fmt/format.h>

#include <map>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

constexpr uint64_t kLargestImage = 128 << 20;
constexpr uint64_t kFirstNumberedPage = 0x20000000;
/// No kernel runs below this, even with 32 bits. Such an address is relative, or hidden already.
constexpr uint64_t kLowestLoadAddress = 0x40000000;

bool tells_load_address(const Module& module, uint64_t address) {
  // Code that no mapping covers is the kernel's if it lies in the upper half.
  return is_kernel(module.kind) ? address >= kLowestLoadAddress
                                : module.kind == ModuleKind::kUnknown && address >> 63 != 0;
}

/// bpftrace and its like call a kernel function without a name by its address.
void hide_in_names(Profile& profile) {
  constexpr size_t kLength = std::string_view("0xffffffff81000000").size();
  std::map<uint64_t, std::vector<FunctionId>> by_address;
  for (const FunctionId id : profile.functions.ids()) {
    std::string_view name = profile.name_of(id);
    consume_suffix(name, "_[k]");
    if (name.size() != kLength || !name.starts_with("0xffff")) continue;
    if (const auto address = parse_hex(name)) by_address[*address].push_back(id);
  }
  uint64_t number = kFirstNumberedPage;
  for (const auto& [address, functions] : by_address) {
    for (const FunctionId id : functions) {
      Function function = profile.functions[id];
      function.name = profile.strings.intern(
          fmt::format("{:#x}{}", number, profile.name_of(id).substr(kLength)));
      profile.functions.replace(id, function);
      if (profile.linkage_name_of(id).starts_with("0xffff"))
        profile.set_linkage_name(id, profile.name_of(id));
    }
    ++number;
  }
}

}  // namespace

KernelAddresses::KernelAddresses(const Profile& profile) {
  for (const Location& location : profile.locations) recorded_.push(location.module);
}

void KernelAddresses::hide(Profile& profile, const BinaryStore& binaries) const {
  std::map<std::pair<ModuleId, uint64_t>, std::vector<LocationId>> pages;
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    if (!location.offset.known() && !location.address.known()) continue;
    const Module& recorded =
        profile.modules()[id.index() < recorded_.size() ? recorded_[id] : location.module];
    const uint64_t address =
        location.offset.known() ? location.offset.value() : location.address.value();
    const KernelImage& kernel = recorded.kernel;
    const bool is_in_image = recorded.kind == ModuleKind::kKernel && kernel.is_anchored() &&
                             RuntimeAddress(address) - kernel.anchor < kLargestImage;
    if (!is_in_image && !tells_load_address(profile.modules()[location.module], address)) continue;
    // Keep an address that came from a binary: it is the link-time address, and reveals nothing.
    if (!location.offset.known() || binaries.opened(location.module) == nullptr)
      location.address = {};
    if (is_in_image) {
      location.offset = FileOffset(address - kernel.anchor.value() + kStandInAnchor.value());
      profile.set_stand_in_anchor(location.module, kernel.anchor_symbol);
    } else {
      location.offset = FileOffset(address % kPageSize);
      pages[{location.module, address / kPageSize}].push_back(id);
    }
    profile.locations.replace(id, location);
  }
  uint64_t page = kFirstNumberedPage;
  for (const auto& [key, locations] : pages) {
    for (const LocationId id : locations) {
      Location location = profile.locations[id];
      location.offset = location.offset + page;
      profile.locations.replace(id, location);
    }
    page += kPageSize;
  }
  hide_in_names(profile);
}

}  // namespace inlinegrind
