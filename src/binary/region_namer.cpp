// GCC and newer clang put the function's symbol into the region's. Older clang calls every region
// ".omp_outlined.", and no clang names a task. But the function that opens a region hands its
// address to the runtime, so the code is searched for that address, as the operand of a "lea",
// "mov" or "call", and the innermost function there is the one. An exact match of 32 bits after
// the right opcode is no accident. Inlining copies such an instruction; the copy nearest before the
// region is taken, because clang emits a region after its function.

#include "binary/region_namer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

/// Regions nest a few deep. Only damaged code makes one refer to itself.
constexpr size_t kMostNestedRegions = 8;

/// The address that the x86 instruction with its opcode first in `code` refers to, if it is one
/// that can take a function's. `code` is at `address`.
std::optional<uint64_t> address_operand(std::string_view code, ElfAddress address) {
  constexpr uint8_t kLea = 0x8d;
  constexpr uint8_t kCall = 0xe8;
  constexpr uint8_t kMovToRegister = 0xb8;
  constexpr uint8_t kRegisterBits = 0x07;
  constexpr uint8_t kOperandBits = 0xc7;
  constexpr uint8_t kRelativeToNext = 0x05;
  constexpr size_t kLongest = 2 + sizeof(uint32_t);
  if (code.size() < kLongest) return std::nullopt;
  ByteCursor cursor(code);
  const uint8_t opcode = cursor.u8();
  if ((opcode & ~kRegisterBits) == kMovToRegister) return cursor.u32();
  if (opcode != kCall && (opcode != kLea || (cursor.u8() & kOperandBits) != kRelativeToNext))
    return std::nullopt;
  const auto distance = static_cast<uint64_t>(int64_t{cursor.i32()});
  return address.value() + (code.size() - cursor.size()) + distance;
}

}  // namespace

std::string RegionNamer::name(RegionSymbol region, const Symbol& symbol,
                              std::string_view described) {
  const std::string_view in_dwarf = function_of_region(described).value_or("");
  std::string function = demangle(region.function);
  // The symbol's name has the parameters, but DWARF's is the one that the function itself goes by.
  if (!in_dwarf.empty() && without_signature(function) != in_dwarf) function = in_dwarf;
  if (function.empty()) function = function_that_uses(symbol);
  // A body's user is its region.
  if (region.is_body) function = std::string(function_of_region(function).value_or(function));
  const std::string address = fmt::format("{:#x}", symbol.range.begin.value());
  if (function.empty()) region.number = address;
  return region_name(region, function);
}

std::string RegionNamer::function_that_uses(const Symbol& region) {
  if (!uses_) find_uses();
  const std::vector<ElfAddress>& uses = (*uses_)[region.range.begin.value()];
  if (uses.empty() || depth_ >= kMostNestedRegions) return {};
  const auto after = std::lower_bound(uses.begin(), uses.end(), region.range.begin);
  const ElfAddress use = after == uses.begin() ? *after : *(after - 1);
  ++depth_;
  std::string function = function_at_(use);
  --depth_;
  return function;
}

void RegionNamer::find_uses() {
  uses_.emplace();
  if (binary_.file().machine() != Machine::kX86_64) return;
  for (const Symbol& symbol : binary_.symbols().all()) {
    if (symbol.name.starts_with(".omp_")) (*uses_)[symbol.range.begin.value()];
  }
  for (const CodeSegment& segment : binary_.file().code_segments()) {
    for (size_t at = 0; at < segment.bytes.size(); ++at) {
      const ElfAddress address = segment.range.begin + at;
      const auto operand = address_operand(segment.bytes.substr(at), address);
      const auto region = operand ? uses_->find(*operand) : uses_->end();
      if (region != uses_->end()) region->second.push_back(address);
    }
  }
}

void RegionNamer::join_inlined_parts(SourceFrames& frames) {
  for (size_t level = frames.size(); level-- > 1;) {
    const SourceFunction* part = frames[level].function;
    const SourceFunction* outer = frames[level - 1].function;
    // Only an entry without a linkage name can be a region's, which spares most names a search.
    const auto owner = part->linkage_name.empty() ? function_of_region(part->name) : std::nullopt;
    if (!owner) continue;
    if (function_of_region(outer->name)) {
      frames[level].function = outer;
      frames.erase(frames.begin() + static_cast<ptrdiff_t>(level) - 1);
    } else if (owner->empty()) {
      const SourceFunction*& named = inlined_[{part, outer}];
      if (named == nullptr) {
        SourceFunction function = *part;
        function.name = fmt::format("{}::{}", without_signature(outer->name), part->name);
        named = &arena_.emplace_back(std::move(function));
      }
      frames[level].function = named;
    }
  }
}

}  // namespace inlinegrind
