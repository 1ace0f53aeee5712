// With PEBS or IBS the processor notes the sampled instruction itself, but the kernel walks the
// stack only in the interrupt, some dozens of instructions later. The sample's address is the leaf,
// and the question is which of the later frames were its callers. If its function is among the
// first few, it has made calls since, and they go. If not, it has returned, perhaps to the stack's
// first function and perhaps not: that frame goes too, since a missing caller is better than an
// invented one.
#include "formats/perf_data/skid.h"

namespace inlinegrind {

size_t Skid::frames_replaced_by(LocationId sampled, std::span<const LocationId> frames) {
  constexpr size_t kMostCallsMade = 3;
  size_t kernel_end = 0;
  while (kernel_end < frames.size() && is_in_kernel(frames[kernel_end])) ++kernel_end;
  // A system call or a fault may have begun or ended meanwhile.
  const size_t begin = is_in_kernel(sampled) ? 0 : kernel_end;
  const size_t end = is_in_kernel(sampled) ? kernel_end : frames.size();
  if (begin == end || !profile_.locations[frames[begin]].offset.known()) return begin;
  for (size_t index = begin; index < end && index - begin <= kMostCallsMade; ++index) {
    if (in_one_function(sampled, frames[index])) return index + 1;
  }
  return begin + 1;
}

bool Skid::is_in_kernel(LocationId id) const {
  const Location& location = profile_.locations[id];
  if (location.module != kUnknownModule) return is_kernel(profile_.modules()[location.module].kind);
  return location.offset.known() && static_cast<int64_t>(location.offset.value()) < 0;
}

bool Skid::in_one_function(LocationId one, LocationId other) {
  return profile_.locations[one].module == profile_.locations[other].module &&
         !function_at(one).empty() && function_at(one) == function_at(other);
}

/// The symbol around a location; empty if there is none.
std::string_view Skid::function_at(LocationId id) {
  std::optional<std::string_view>& name = functions_.grown_to(id);
  if (name) return *name;
  const Location& location = profile_.locations[id];
  const Module& module = profile_.modules()[location.module];
  const FileOffset meant = location.meant_offset();
  if (location.frame) return name.emplace(profile_.name_of(profile_.innermost_function(id)));
  if (Binary* binary = binaries_.get(profile_, location.module)) {
    const std::span<const Symbol> aliases = binary->symbols().at(binary->address_of(meant));
    return name.emplace(aliases.empty() ? "" : aliases.front().name);
  }
  const Kallsyms* kallsyms = is_kernel(module.kind) ? binaries_.kallsyms(module.kernel) : nullptr;
  return name.emplace(kallsyms != nullptr ? kallsyms->name_at(RuntimeAddress(meant.value()), module)
                                          : "");
}

}  // namespace inlinegrind
