// Small helpers for reading libdw's debugging information entries (DIEs).
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/io/handles.h"

namespace inlinegrind {

using DwarfHandle = CHandle<Dwarf, dwarf_end>;

inline std::string_view string_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr(&die, name, &attribute));
  return text != nullptr ? text : "";
}

inline std::optional<uint64_t> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

inline std::optional<Dwarf_Die> reference_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_attr(&die, name, &attribute) == nullptr) return std::nullopt;
  // libdw would follow a reference to DWARF 5's supplementary file within the main file. GNU's
  // form means the same, but is as wide as the unit's offsets.
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8) {
    uint8_t offset_size = 0;
    dwarf_diecu(&die, &target, nullptr, &offset_size);
    if (offset_size != (attribute.form == DW_FORM_ref_sup4 ? 4 : 8)) return std::nullopt;
    attribute.form = DW_FORM_GNU_ref_alt;
  }
  if (dwarf_formref_die(&attribute, &target) == nullptr) return std::nullopt;
  return target;
}

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child);
  } while (dwarf_siblingof(&child, &child) == 0);
}

template <class Visit>
void for_each_range(Dwarf_Die& die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
    if (begin < end) visit(ElfRange{ElfAddress(begin), ElfAddress(end)});
  }
}

}  // namespace inlinegrind
