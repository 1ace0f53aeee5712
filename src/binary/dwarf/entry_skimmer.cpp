#include "binary/dwarf/entry_skimmer.h"

namespace inlinegrind {
namespace {

/// Compilers number abbreviations from 1. A higher code is described anew each time.
constexpr uint64_t kMostKeptShapes = 1 << 14;

bool is_unit_reference(uint64_t form) { return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata; }

}  // namespace

EntrySkimmer::Unit::Unit(Dwarf_Die& member, bool swapped) : handle_(member.cu), swapped_(swapped) {
  Dwarf_Die root;
  if (dwarf_cu_die(handle_, &root, &version_, nullptr, &address_size_, &offset_size_, nullptr,
                   nullptr) == nullptr) {
    throw Error("a unit's header is damaged");
  }
  const size_t header_size = dwarf_cuoffset(&root);
  const char* start = static_cast<const char*>(root.addr) - header_size;
  ByteCursor header({start, header_size}, swapped);
  const bool is_64_bit = offset_size_ == sizeof(uint64_t);
  if (is_64_bit) header.skip(sizeof(uint32_t));
  const uint64_t length = header.word(is_64_bit);
  const uint64_t size = length + (header_size - header.size());
  // libdw does not tell where a unit ends, but it does tell whose a byte is.
  const uintptr_t last = reinterpret_cast<uintptr_t>(start) + size - 1;
  Dwarf_Die probe;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a damaged length may lead anywhere
  if (dwarf_die_addr_die(dwarf_cu_getdwarf(handle_), reinterpret_cast<void*>(last), &probe) ==
          nullptr ||
      probe.cu != handle_) {
    throw Error("a unit is cut short");
  }
  bytes_ = {start, size};
}

ByteCursor EntrySkimmer::Unit::from(const void* entry) const {
  ByteCursor rest(bytes_, swapped_);
  rest.skip(static_cast<uint64_t>(static_cast<const char*>(entry) - bytes_.data()));
  return rest;
}

bool EntrySkimmer::Unit::enter(ByteCursor& rest) {
  const Shape* shape = take_shape(rest);
  if (shape == nullptr || !shape->has_children) return false;
  take_attributes(*shape, rest);
  return true;
}

bool EntrySkimmer::Unit::peek(ByteCursor rest, Child& child) {
  void* entry = const_cast<char*>(rest.rest().data());
  const Shape* shape = take_shape(rest);
  if (shape == nullptr) return false;
  child = {{entry, handle_, shape->abbreviation}, shape->tag, shape->has_children, shape->has_code};
  return true;
}

void EntrySkimmer::Unit::pass(ByteCursor& rest) {
  size_t depth = 0;
  do {
    const Shape* shape = take_shape(rest);
    if (shape == nullptr) {
      --depth;
    } else if (const uint64_t sibling = take_attributes(*shape, rest); sibling != 0) {
      // One that leads backwards is as far out of reach as one beyond the end.
      rest.skip(sibling - (bytes_.size() - rest.size()));
    } else if (shape->has_children) {
      ++depth;
    }
  } while (depth > 0 && !rest.empty());
}

const EntrySkimmer::Unit::Shape* EntrySkimmer::Unit::take_shape(ByteCursor& rest) {
  const char* entry = rest.rest().data();
  // Some producers leave out the entries that would end the last lists.
  const uint64_t code = rest.empty() ? 0 : rest.uleb();
  if (code == 0) return nullptr;
  if (code < shapes_.size() && shapes_[code].abbreviation != nullptr) [[likely]]
    return &shapes_[code];
  if (code >= kMostKeptShapes) return &(rare_shape_ = describe(entry));
  if (code >= shapes_.size()) shapes_.resize(code + 1);
  return &(shapes_[code] = describe(entry));
}

EntrySkimmer::Unit::Shape EntrySkimmer::Unit::describe(const char* entry) const {
  Dwarf_Die die{const_cast<char*>(entry), handle_};
  Shape shape{.tag = dwarf_tag(&die)};
  if (shape.tag == DW_TAG_invalid) throw Error("an entry has an unknown abbreviation");
  shape.abbreviation = die.abbrev;
  shape.has_children = dwarf_haschildren(&die) > 0;
  Step step;
  unsigned name = 0;
  unsigned form = 0;
  for (size_t index = 0; dwarf_getabbrevattr(die.abbrev, index, &name, &form, nullptr) == 0;
       ++index) {
    shape.has_code = shape.has_code || name == DW_AT_low_pc || name == DW_AT_ranges;
    step.is_sibling = name == DW_AT_sibling && is_unit_reference(form);
    if (const auto size = fixed_size_of(form); size && !step.is_sibling) {
      step.fixed_bytes += *size;
    } else {
      step.form = static_cast<uint16_t>(form);
      shape.steps.push_back(std::exchange(step, {}));
    }
  }
  if (step.fixed_bytes != 0) shape.steps.push_back(step);
  return shape;
}

uint64_t EntrySkimmer::Unit::take_attributes(const Shape& shape, ByteCursor& rest) const {
  uint64_t sibling = 0;
  for (const Step& step : shape.steps) {
    rest.skip(step.fixed_bytes);
    if (step.form == 0) break;
    const uint64_t value = take_value(step.form, rest);
    if (step.is_sibling) sibling = value;
  }
  return sibling;
}

/// The result means something only for a reference within the unit.
uint64_t EntrySkimmer::Unit::take_value(uint64_t form, ByteCursor& rest) const {
  while (form == DW_FORM_indirect) form = rest.uleb();
  switch (form) {
    case DW_FORM_ref1:
      return rest.u8();
    case DW_FORM_ref2:
      return rest.u16();
    case DW_FORM_ref4:
      return rest.u32();
    case DW_FORM_ref8:
      return rest.u64();
    case DW_FORM_ref_udata:
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      return rest.uleb();
    case DW_FORM_string:
      return rest.c_string().size();
    case DW_FORM_block1:
      return rest.bytes(rest.u8()).size();
    case DW_FORM_block2:
      return rest.bytes(rest.u16()).size();
    case DW_FORM_block4:
      return rest.bytes(rest.u32()).size();
    case DW_FORM_block:
    case DW_FORM_exprloc:
      return rest.bytes(rest.uleb()).size();
    default:
      if (const auto size = fixed_size_of(form)) return rest.bytes(*size).size();
      throw Error("an entry uses the unknown form {:#x}", form);
  }
}

std::optional<uint32_t> EntrySkimmer::Unit::fixed_size_of(uint64_t form) const {
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
      return 0;
    case DW_FORM_flag:
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
      return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
      return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
      return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
      return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
      return 8;
    case DW_FORM_data16:
      return 16;
    case DW_FORM_addr:
      return address_size_;
    case DW_FORM_ref_addr:
      return version_ == 2 ? address_size_ : offset_size_;
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
      return offset_size_;
    default:
      return std::nullopt;
  }
}

}  // namespace inlinegrind
