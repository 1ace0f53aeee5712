#include "binary/calls/call_site_entries.h"

#include <algorithm>
#include <initializer_list>

#include "base/input_limits.h"
#include "binary/dwarf/die.h"

namespace inlinegrind {
namespace {

/// Each attribute has one name in DWARF 5, and another as GNU's extension of DWARF 4.
bool has_any(Dwarf_Die& entry, std::initializer_list<unsigned> names) {
  return std::ranges::any_of(names,
                             [&](unsigned name) { return dwarf_hasattr(&entry, name) != 0; });
}

void collect_tail_calls(Dwarf_Die& scope, size_t depth, std::vector<ElfAddress>& ends) {
  if (depth > kMaxInlineDepth) return;
  for_each_child(scope, [&](Dwarf_Die& child) {
    if (!has_any(child, {DW_AT_call_tail_call, DW_AT_GNU_tail_call}))
      return collect_tail_calls(child, depth + 1, ends);
    for (const unsigned name : {DW_AT_call_return_pc, DW_AT_low_pc}) {
      Dwarf_Attribute attribute;
      Dwarf_Addr end = 0;
      if (dwarf_formaddr(dwarf_attr(&child, name, &attribute), &end) == 0) ends.emplace_back(end);
    }
  });
}

std::optional<Dwarf_Die> function_over(Dwarf_Die& unit, ElfAddress address, const ElfFile& file) {
  struct Search {
    ElfAddress address;
    const ElfFile& file;
    std::optional<Dwarf_Die> found;
  } wanted{address, file};
  const auto visit = [](Dwarf_Die* function, void* argument) -> int {
    Search& search = *static_cast<Search*>(argument);
    for_each_range(*function, [&](ElfRange range) {
      if (range.contains(search.address) && search.file.is_code(range.begin))
        search.found = *function;
    });
    return search.found ? DWARF_CB_ABORT : DWARF_CB_OK;
  };
  dwarf_getfuncs(&unit, visit, &wanted, 0);
  return wanted.found;
}

}  // namespace

std::optional<std::vector<ElfAddress>> listed_tail_calls(Binary& binary, ElfAddress address) {
  DwarfInfo* dwarf = binary.dwarf();
  const auto offset = dwarf != nullptr ? dwarf->unit_at(address) : std::nullopt;
  // clang also says that it lists all calls, but leaves out those through memory.
  if (!offset || !dwarf->producer(*offset).starts_with("GNU ")) return std::nullopt;
  Dwarf_Die unit;
  if (dwarf_offdie(dwarf->handle(), *offset, &unit) == nullptr) return std::nullopt;
  std::optional<Dwarf_Die> function = function_over(unit, address, binary.file());
  if (!function || !has_any(*function, {DW_AT_call_all_calls, DW_AT_call_all_tail_calls,
                                        DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites})) {
    return std::nullopt;
  }
  std::vector<ElfAddress> ends;
  collect_tail_calls(*function, 0, ends);
  return ends;
}

}  // namespace inlinegrind
