// libdw's own walk, which decodes every attribute, gives the expected entries.
#include "binary/dwarf/entry_skimmer.h"

#include <doctest/doctest.h>

#include "base/io/input.h"
#include "support/needs.h"
#include "support/workspace.h"

namespace inlinegrind::entry_skimmer_test {

using Listing = std::vector<std::tuple<Dwarf_Off, int, int, bool>>;

void list_by_libdw(Dwarf_Die& parent, int depth, Listing& listing) {
  for_each_child(parent, [&](Dwarf_Die& child) {
    listing.emplace_back(
        dwarf_dieoffset(&child), depth, dwarf_tag(&child),
        dwarf_hasattr(&child, DW_AT_low_pc) + dwarf_hasattr(&child, DW_AT_ranges) > 0);
    list_by_libdw(child, depth + 1, listing);
  });
}

void list_by_skimming(EntrySkimmer& skimmer, Dwarf_Die& parent, int depth, Listing& listing) {
  skimmer.for_each_child(parent, [&](EntrySkimmer::Child& child) {
    listing.emplace_back(dwarf_dieoffset(&child.entry), depth, child.tag, child.has_code);
    if (child.has_children) list_by_skimming(skimmer, child.entry, depth + 1, listing);
  });
}

/// Calls `visit(root)` for each unit of a file.
template <class Visit>
void for_each_unit(const std::string& path, Visit visit) {
  const FileDescriptor file = open_regular_file(path);
  const DwarfHandle dwarf(dwarf_begin(file.get(), DWARF_C_READ));
  REQUIRE(dwarf.get() != nullptr);
  Dwarf_Die root;
  Dwarf_Die split;
  uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, &type, &root, &split) == 0;) {
    visit(type == DW_UT_skeleton ? split : root);
  }
}

TEST_CASE("entry skimmer: finds the entries that libdw does, whatever made them") {
  test::need_tools({"g++", "clang++"});
  test::Workspace workspace;
  workspace.write("code.cpp", R"(
namespace shop {
template <class T, int N> struct Row {
  T cells[N]; unsigned flag : 3;
  enum Sign { kLow = -5, kHigh = 1 << 30 };
  static constexpr __int128 kWide = __int128(1) << 100;
  static constexpr double kRate = 0.25;
  T sum() const { T all = kHigh; for (T cell : cells) all += cell * kRate + kWide % 7; return all; }
};
}
int outside(int);
int work(shop::Row<long, 40>& row, int n) {
  const auto step = [&](int i) { const int twice = 2 * i; return outside(twice) + row.sum(); };
  for (int i = 0; i < n; ++i) n -= step(i);
  return outside(n);
})");
  for (const std::string compiler :
       {"g++ -gdwarf-2", "g++ -gdwarf-4 -fdebug-types-section", "g++ -g -gdwarf64",
        "g++ -g -fdebug-types-section", "g++ -gdwarf-4 -gsplit-dwarf", "clang++ -gdwarf-4",
        "clang++ -g", "clang++ -g -gsplit-dwarf"}) {
    CAPTURE(compiler);
    workspace.must(compiler + " -std=gnu++17 -O2 -fPIC -c code.cpp && g++ -shared code.o -o code");
    EntrySkimmer skimmer(false);
    Listing expected;
    Listing found;
    for_each_unit(workspace.path("code"), [&](Dwarf_Die& root) {
      list_by_libdw(root, 0, expected);
      list_by_skimming(skimmer, root, 0, found);
    });
    CHECK(expected.size() > 30);
    CHECK((found == expected));
  }
}

TEST_CASE("entry skimmer: a damaged unit is an error, and never a loop or a stray read") {
  test::need_x86_64();
  const auto skim = [](const std::string& length, const std::string& entries) {
    test::Workspace workspace;
    // 1 is the root, 2 a function with a sibling, 3 a block, and 4 has an indirect form.
    workspace.write("unit.s", fmt::format(R"(.section .debug_abbrev
      .byte 1,0x11,1,0,0, 2,0x2e,1,1,0x13,0,0, 3,0x34,0,2,0x0a,0,0, 4,0x34,0,0x1c,0x16,0,0, 0
      .section .debug_info
      unit: .long {}; .short 4; .long 0; .byte 8, 1; {}; end:)",
                                          length, entries));
    workspace.must("as unit.s -o unit.o");
    EntrySkimmer skimmer(false);
    Listing found;
    for_each_unit(workspace.path("unit.o"),
                  [&](Dwarf_Die& root) { list_by_skimming(skimmer, root, 0, found); });
    return found.size();
  };
  const std::string whole = "end - unit - 4";
  CHECK(skim(whole, ".byte 2; .long next - unit; .byte 3,1,9,0; next: .byte 4,0x05,7,7, 3,0,0") ==
        4);
  CHECK(skim(whole, ".byte 3,0, 3,0") == 2);
  CHECK_THROWS_AS(skim(whole, ".byte 2; .long 12; .byte 0,0"), Error);
  CHECK_THROWS_AS(skim(whole, ".byte 2; .long 1000; .byte 0,0"), Error);
  CHECK_THROWS_AS(skim(whole, ".byte 3,200,0"), Error);
  CHECK_THROWS_AS(skim(whole, ".byte 9,0"), Error);
  CHECK_THROWS_AS(skim(whole, ".byte 4,0x7f,0"), Error);
  CHECK_THROWS_AS(skim("100000", ".byte 3,0,0"), Error);
}

}  // namespace inlinegrind::entry_skimmer_test
