#include "binary/calls/call_sites.h"

#include <algorithm>
#include <initializer_list>

#include "base/limits.h"
#include "binary/dwarf/die.h"

namespace inlinegrind {
namespace {

/// Each attribute has one name in DWARF 5, and another as GNU's extension of DWARF 4.
bool has_any(Dwarf_Die& entry, std::initializer_list<unsigned> names) {
  return std::ranges::any_of(names,
                             [&](unsigned name) { return dwarf_hasattr(&entry, name) != 0; });
}

ElfAddress first_address_among(Dwarf_Die& entry, std::initializer_list<unsigned> names) {
  for (const unsigned name : names) {
    Dwarf_Attribute attribute;
    if (Dwarf_Addr address = 0; dwarf_formaddr(dwarf_attr(&entry, name, &attribute), &address) == 0)
      return ElfAddress(address);
  }
  return {};
}

CallSite read_call_site(Dwarf_Die& entry) {
  CallSite site{.start = first_address_among(entry, {DW_AT_call_pc}),
                .end = first_address_among(entry, {DW_AT_call_return_pc, DW_AT_low_pc}),
                .is_tail = has_any(entry, {DW_AT_call_tail_call, DW_AT_GNU_tail_call})};
  std::optional<Dwarf_Die> target = reference_attribute(entry, DW_AT_call_origin);
  if (!target) target = reference_attribute(entry, DW_AT_abstract_origin);
  if (!target || dwarf_tag(&*target) != DW_TAG_subprogram) return site;
  site.is_target_declared = has_any(*target, {DW_AT_declaration});
  for_each_range(*target, [&](ElfRange range) {
    if (!site.target_entry.known()) site.target_entry = range.begin;
  });
  // A copy refers to the abstract function, and that to the declaration in its class.
  constexpr int kMostReferences = 4;
  for (int references = 0; target && references < kMostReferences; ++references) {
    for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
      if (site.target_name.empty()) site.target_name = string_attribute(*target, name);
    }
    const bool is_copy = has_any(*target, {DW_AT_abstract_origin});
    target = reference_attribute(*target, is_copy ? DW_AT_abstract_origin : DW_AT_specification);
  }
  return site;
}

void collect_call_sites(Dwarf_Die& scope, size_t depth, std::vector<CallSite>& sites) {
  if (depth > kMaxInlineDepth) return;
  for_each_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
      sites.push_back(read_call_site(child));
    } else if (tag != DW_TAG_subprogram) {
      collect_call_sites(child, depth + 1, sites);
    }
  });
}

}  // namespace

const CallSites::Functions& CallSites::functions_in(DwarfInfo::UnitOffset unit) {
  const auto [known, is_new] = by_unit_.try_emplace(unit);
  Dwarf_Die root;
  if (is_new && dwarf_offdie(binary_.dwarf()->handle(), unit, &root) != nullptr) {
    const auto visit = [](Dwarf_Die* function, void* functions) -> int {
      for_each_range(*function, [&](ElfRange range) {
        static_cast<Functions*>(functions)->emplace_back(range, dwarf_dieoffset(function));
      });
      return DWARF_CB_OK;
    };
    dwarf_getfuncs(&root, visit, &known->second, 0);
  }
  return known->second;
}

const FunctionCalls* CallSites::of_function_at(ElfAddress address) {
  DwarfInfo* dwarf = binary_.dwarf();
  const auto unit = dwarf != nullptr ? dwarf->unit_at(address) : std::nullopt;
  if (!unit) return nullptr;
  for (const auto& [range, offset] : functions_in(*unit)) {
    // A function that the linker dropped seems to start at 0.
    if (!range.contains(address) || !binary_.file().is_code(range.begin)) continue;
    const auto [known, is_new] = by_function_.try_emplace(offset);
    FunctionCalls& calls = known->second;
    Dwarf_Die function;
    if (is_new && dwarf_offdie(dwarf->handle(), offset, &function) != nullptr) {
      collect_call_sites(function, 0, calls.sites);
      // clang also says that it lists all calls, but leaves out those through memory.
      if (dwarf->producer(*unit).starts_with("GNU ")) {
        calls.has_all_calls = has_any(function, {DW_AT_call_all_calls, DW_AT_GNU_all_call_sites});
        calls.has_all_tail_calls =
            calls.has_all_calls ||
            has_any(function, {DW_AT_call_all_tail_calls, DW_AT_GNU_all_tail_call_sites});
      }
    }
    return &calls;
  }
  return nullptr;
}

}  // namespace inlinegrind
