// Most entries of a unit are types, variables and call sites, which only have to be passed. To find
// where one ends, libdw looks up its abbreviation under a lock and decodes every attribute. But all
// entries of one abbreviation have the same shape, mostly of a fixed size. So libdw is asked for
// each shape once, and an entry is then passed in a step or two. Attributes are still libdw's to
// read.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <vector>

#include "base/io/byte_cursor.h"
#include "binary/dwarf/die.h"

namespace inlinegrind {

/// Lists the children of entries. It remembers units, and so serves one thread while their libdw
/// handles are open.
class EntrySkimmer {
 public:
  struct Child {
    Dwarf_Die entry;
    int tag;
    bool has_children;
    /// It has an attribute that gives addresses.
    bool has_code;
  };

  /// `swapped` says that the file has the opposite byte order to this machine's.
  explicit EntrySkimmer(bool swapped) : swapped_(swapped) {}

  /// Calls `visit(Child&)` until that returns false. Throws Error on damaged DWARF.
  template <class Visit>
  void for_each_child_while(Dwarf_Die& parent, Visit visit) {
    Unit& unit = unit_of(parent);
    ByteCursor rest = unit.from(parent.addr);
    if (!unit.enter(rest)) return;
    for (Child child{}; unit.peek(rest, child) && visit(child);) unit.pass(rest);
  }

  template <class Visit>
  void for_each_child(Dwarf_Die& parent, Visit visit) {
    for_each_child_while(parent, [&](Child& child) {
      visit(child);
      return true;
    });
  }

 private:
  class Unit {
   public:
    Unit(Dwarf_Die& member, bool swapped);

    ByteCursor from(const void* entry) const;
    /// Moves from an entry to its first child. False if it has none.
    bool enter(ByteCursor& rest);
    /// False at the end of a list of children.
    bool peek(ByteCursor rest, Child& child);
    /// Moves past an entry and all below it.
    void pass(ByteCursor& rest);

   private:
    /// So many bytes of fixed size, and then an attribute that has to be read, if `form` is not 0.
    struct Step {
      uint32_t fixed_bytes = 0;
      uint16_t form = 0;
      bool is_sibling = false;
    };
    struct Shape {
      Dwarf_Abbrev* abbreviation = nullptr;
      int tag = 0;
      bool has_children = false;
      bool has_code = false;
      absl::InlinedVector<Step, 3> steps;
    };

    /// Takes the abbreviation's code. Null for the entry that ends a list. Valid until the next
    /// call.
    const Shape* take_shape(ByteCursor& rest);
    Shape describe(const char* entry) const;
    /// Returns where the sibling is in the unit, or 0 if the entry does not say.
    uint64_t take_attributes(const Shape& shape, ByteCursor& rest) const;
    uint64_t take_value(uint64_t form, ByteCursor& rest) const;
    std::optional<uint32_t> fixed_size_of(uint64_t form) const;

    Dwarf_CU* handle_;
    std::string_view bytes_;
    bool swapped_;
    Dwarf_Half version_ = 0;
    uint8_t address_size_ = 0;
    uint8_t offset_size_ = 0;
    /// By code.
    std::vector<Shape> shapes_;
    Shape rare_shape_;
  };

  Unit& unit_of(Dwarf_Die& entry) {
    if (entry.cu != last_handle_) {
      // A constructor that throws inside one of Abseil's tables leaves it broken.
      auto known = units_.find(entry.cu);
      if (known == units_.end()) known = units_.emplace(entry.cu, Unit(entry, swapped_)).first;
      last_unit_ = &known->second;
      last_handle_ = entry.cu;
    }
    return *last_unit_;
  }

  bool swapped_;
  absl::node_hash_map<Dwarf_CU*, Unit> units_;
  Dwarf_CU* last_handle_ = nullptr;
  Unit* last_unit_ = nullptr;
};

}  // namespace inlinegrind
