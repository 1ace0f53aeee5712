// A printed "address symbol+offset" is a claim that can be checked: read as a file offset, as an
// ELF address, or under some page-aligned load bias, the address less the offset must be where the
// binary has that symbol. A frame that fits confirms both the binary and that reading. One that
// names a symbol which the binary has elsewhere contradicts it. Without the offset, a run-time
// address still fits at most one byte of a symbol shorter than a page. Frames that cannot be
// checked are read the way that most of the checked ones were.
#include "passes/symbolize/printed_addresses.h"

#include <algorithm>

#include "base/text.h"
#include "binary/elf/instructions.h"

namespace inlinegrind {
namespace {

bool has_symbol_offset(const Location& location) {
  return location.symbol_offset != Location::kNoSymbolOffset;
}

}  // namespace

PrintedAddresses::PrintedAddresses(const Profile& profile, Binary& binary,
                                   std::span<const LocationId> locations)
    : profile_(profile), binary_(binary), matcher_(binary.symbols()) {
  for (const LocationId id : locations) {
    if (profile.locations[id].frame && contradiction_.empty()) weigh_named(id);
  }
  if (!confirmed_) weigh_calls(locations);
}

bool PrintedAddresses::confirm(LocationId id, ElfAddress address) {
  const FileOffset printed = profile_.locations[id].offset;
  ++(binary_.address_of(printed) == address ? at_offsets_
                                            : biases_[printed.value() - address.value()]);
  placed_[id] = address;
  return confirmed_ = true;
}

void PrintedAddresses::weigh_named(LocationId id) {
  const Location& location = profile_.locations[id];
  const std::string_view printed = profile_.name_of(profile_.host_function(location));
  if (printed.ends_with("@plt")) return;  // perf names stubs by their order, and often wrongly
  const std::string name = comparable_name(printed);
  const uint64_t into = has_symbol_offset(location) ? location.symbol_offset : 0;
  const SymbolTable& symbols = binary_.symbols();

  const ElfAddress as_offset = binary_.address_of(location.offset);
  const ElfAddress as_address(location.offset.value());
  const bool may_be_address = location.naming == Naming::kPrintedAddress;
  for (const ElfAddress address : {as_offset, may_be_address ? as_address : ElfAddress()}) {
    const std::span<const Symbol> aliases = symbols.at(address - into);
    if (!address.known() || aliases.empty() ||
        (has_symbol_offset(location) && aliases[0].range.begin != address - into))
      continue;
    if (matcher_.matches(aliases, name) && confirm(id, address)) return;
  }

  // Libraries are loaded at page boundaries, so a run-time address keeps its last digits.
  const std::span<const Symbol* const> namesakes = matcher_.named(name);
  // perf stretches a symbol without a size, such as _init, over whatever follows it.
  if (std::any_of(namesakes.begin(), namesakes.end(),
                  [](const Symbol* symbol) { return !symbol->is_sized; }))
    return;
  const bool in_file = as_offset.known() || binary_.file().is_code(as_address);
  std::vector<ElfAddress> fitting;
  for (const Symbol* symbol : namesakes) {
    const uint64_t in_page = (as_address - symbol->range.begin) % kPageSize;
    if (has_symbol_offset(location)) {
      if (in_page == into % kPageSize) fitting.push_back(symbol->range.begin + into);
    } else if (symbol->range.end - symbol->range.begin >= kPageSize) {
      if (may_be_address && !in_file) return;  // Any address fits it.
    } else if (symbol->range.contains(symbol->range.begin + in_page)) {
      fitting.push_back(symbol->range.begin + in_page);
    }
  }
  if (may_be_address && !in_file && !fitting.empty()) {
    if (fitting.front() == fitting.back()) confirm(id, fitting.front());
    return;
  }

  const std::span<const Symbol> there = symbols.at(as_offset.known() ? as_offset : as_address);
  // Without symbols of its own, perf may have had an alias that this file lacks.
  const bool may_be_alias = !there.empty() && namesakes.empty() &&
                            (contains(name, there[0].name) || contains(there[0].name, name) ||
                             contains(name, "::") || name.starts_with('_'));
  if ((!namesakes.empty() && (in_file || may_be_address || has_symbol_offset(location))) ||
      (in_file && !there.empty() && there[0].is_sized && !may_be_alias &&
       !there[0].name.ends_with("@plt"))) {
    // A page repeats the warning, and must not tell where the kernel was loaded.
    contradiction_ =
        is_kernel(profile_.modules()[location.module].kind)
            ? fmt::format("it does not have {} at the recorded address", printed)
            : fmt::format("it does not have {} at {:#x}", printed, location.offset.value());
  }
}

/// Where no symbol was printed, return addresses still have to follow calls.
void PrintedAddresses::weigh_calls(std::span<const LocationId> locations) {
  size_t fitting = 0;
  for (const LocationId id : locations) {
    const ElfAddress address = address_of(id);
    if (!profile_.locations[id].is_return || !address.known()) continue;
    // After DWARF unwinding, perf prints the address less one.
    if (!follows_call(binary_.file(), address) && !follows_call(binary_.file(), address + 1))
      return;
    ++fitting;
  }
  confirmed_ = fitting > 0;
}

/// The places that a printed number can mean, the likeliest first.
std::vector<ElfAddress> PrintedAddresses::readings(const Location& location) {
  std::vector<ElfAddress> addresses;
  size_t at_biases = 0;
  if (location.naming == Naming::kPrintedAddress) {
    for (const auto& [bias, count] : biases_) {
      const ElfAddress address(location.offset.value() - bias);
      at_biases += count;
      if (binary_.file().is_code(address)) addresses.push_back(address);
    }
    if (addresses.size() > 1)
      addresses.clear();  // two processes had the file at overlapping places
  }
  if (const ElfAddress address = binary_.address_of(location.offset); address.known()) {
    addresses.insert(at_offsets_ >= at_biases ? addresses.begin() : addresses.end(), address);
  } else if (addresses.empty() && binary_.file().is_code(ElfAddress(location.offset.value()))) {
    addresses.emplace_back(location.offset.value());
  }
  return addresses;
}

ElfAddress PrintedAddresses::address_of(LocationId id) {
  if (const auto placed = placed_.find(id); placed != placed_.end()) return placed->second;
  const Location& location = profile_.locations[id];
  for (const ElfAddress address : readings(location)) {
    if (location.module != kUnknownModule) return address;
    const std::span<const Symbol> aliases = binary_.symbols().at(address);
    if (!aliases.empty() && (!has_symbol_offset(location) ||
                             address - aliases[0].range.begin == location.symbol_offset))
      return address;
  }
  return {};
}

}  // namespace inlinegrind
