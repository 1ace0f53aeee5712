// The entries of inlined calls nest as the calls do, and each lists its address ranges. So one walk
// of a unit serves all its wanted addresses: an entry takes those of its parent's addresses that
// lie in its ranges, and is entered only if it took any. An address gains one frame at each level,
// and only from the first entry that claims it there, so overlapping siblings cannot invent a call.
// An inlined entry gives the line of its call to the frame outside it; only the innermost frame's
// line comes from the line program.

#include "binary/dwarf/unit_resolver.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

/// DW_AT_GNU_discriminator, which elfutils' header lacks.
constexpr unsigned kCallDiscriminator = 0x2136;

std::span<Resolution* const> within(std::span<Resolution* const> sorted, ElfRange range) {
  const auto first_from = [&](ElfAddress address) {
    return std::partition_point(sorted.begin(), sorted.end(),
                                [&](const Resolution* one) { return one->address < address; });
  };
  return {first_from(range.begin), first_from(range.end)};
}

void check_nesting(size_t depth) {
  if (depth > kMaxInlineDepth)
    throw Error("entries nest deeper than the limit of {}", kMaxInlineDepth);
}

void sort_by_address(std::vector<Resolution*>& resolutions) {
  std::sort(resolutions.begin(), resolutions.end(),
            [](const Resolution* left, const Resolution* right) {
              return left->address < right->address;
            });
}

bool is_fortran(Dwarf_Die& entry) {
  Dwarf_Die root;
  const int language = dwarf_srclang(dwarf_diecu(&entry, &root, nullptr, nullptr));
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

/// GCC splits a function to inline its start, and may inline the rest too. That is described as a
/// call of the function to itself, but at the place of its declaration, where no real call can be.
bool is_inlined_part(Dwarf_Die& inlined, const SourceFunction& callee, const SourceFunction& caller,
                     uint32_t call_line) {
  return call_line != 0 && call_line == callee.line && callee.name == caller.name &&
         number_attribute(inlined, DW_AT_call_column) == FunctionEntries(inlined).column;
}

/// rustc mangles the body of an async fn as a closure, and only the entry's name says what it is.
void mark_async_body(std::string& name) {
  const size_t closure = name.rfind("::{");
  if (closure != std::string::npos && name.ends_with('}'))
    name.replace(closure, std::string::npos, "::{async_fn#0}");
}

}  // namespace

UnitResolver::UnitResolver(const ElfFile& file, Source main, Source shared)
    : file_(file), shared_(std::move(shared)), main_(std::move(main)) {
  if (shared_.dwarf) dwarf_setalt(main_.dwarf.get(), shared_.dwarf.get());
}

UnitResolver::Unit UnitResolver::open_unit(Dwarf_Off offset) {
  Unit unit{};
  uint8_t type = 0;
  if (dwarf_offdie(dwarf(), offset, &unit.skeleton) == nullptr ||
      dwarf_cu_info(unit.skeleton.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr,
                    nullptr) != 0) {
    throw Error("the unit at {:#x} is damaged", offset);
  }
  if (type == DW_UT_skeleton && libdw_can_seek_split_file(unit.skeleton, file_)) {
    dwarf_cu_info(unit.skeleton.cu, nullptr, nullptr, nullptr, &unit.entries, nullptr, nullptr,
                  nullptr);
  }
  if (type == DW_UT_skeleton &&
      (unit.entries.addr == nullptr || libdw_misses_types(unit.entries))) {
    const auto [joined, inserted] = joined_files_.try_emplace(offset);
    if (inserted) joined->second = JoinedSplitFile::open(unit.skeleton, file_, main_.addresses);
    if (joined->second) {
      unit.entries = joined->second->root();
      unit.base = joined->second->base();
    }
  }
  unit.split_file_missing = type == DW_UT_skeleton && unit.entries.addr == nullptr;
  if (type != DW_UT_skeleton || unit.split_file_missing) unit.entries = unit.skeleton;
  return unit;
}

std::string UnitResolver::resolve(Dwarf_Off unit, std::span<Resolution* const> resolutions,
                                  FrameDetail detail) {
  unit_ = open_unit(unit);
  pending_ = resolutions;
  detail_ = detail;
  unclaimed_ = resolutions.size();
  // Most code belongs to entries at namespace level. Only local classes need the whole tree.
  find_functions(unit_.entries, false, 0);
  find_functions(unit_.entries, true, 0);
  add_lines();
  return std::string(unit_.split_file_missing ? split_file_name(unit_.skeleton) : "");
}

std::string_view UnitResolver::producer(Dwarf_Off unit) {
  Unit opened = open_unit(unit);
  return string_attribute(opened.entries, DW_AT_producer);
}

void UnitResolver::find_functions(Dwarf_Die& scope, bool everywhere, size_t depth) {
  check_nesting(depth);
  if (unclaimed_ == 0) return;
  skimmer_.for_each_child_while(scope, [&](EntrySkimmer::Child& child) {
    if (child.tag == DW_TAG_subprogram && child.has_code) enter_function(child.entry);
    if (child.has_children &&
        (everywhere || child.tag == DW_TAG_namespace || child.tag == DW_TAG_module)) {
      find_functions(child.entry, everywhere, depth + 1);
    }
    return unclaimed_ > 0;
  });
}

void UnitResolver::enter_function(Dwarf_Die& function) {
  const SourceFunction* outer = nullptr;
  std::vector<Resolution*> inside;
  for_each_code_range(function, [&](ElfRange range) {
    // A function that the linker discarded keeps a range from about 0, which can cover live code.
    if (!file_.is_code(range.begin)) return;
    for (Resolution* one : within(pending_, range)) {
      if (!one->frames.empty()) continue;
      if (outer == nullptr) outer = function_of(function);
      one->frames.push_back({outer});
      inside.push_back(one);
    }
  });
  if (inside.empty()) return;
  unclaimed_ -= inside.size();
  sort_by_address(inside);
  enter_inlined(function, inside, 1, 1);
}

/// The resolutions `inside` have `level` frames so far, the last of which is that of `scope`.
void UnitResolver::enter_inlined(Dwarf_Die& scope, std::span<Resolution* const> inside,
                                 size_t level, size_t depth) {
  check_nesting(depth);
  std::vector<Resolution*> deeper;
  skimmer_.for_each_child(scope, [&](EntrySkimmer::Child& found) {
    Dwarf_Die& child = found.entry;
    const int tag = found.tag;
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
      enter_inlined(child, inside, level, depth + 1);
    }
    if (tag != DW_TAG_inlined_subroutine) return;
    deeper.clear();
    for_each_code_range(child, [&](ElfRange range) {
      for (Resolution* one : within(inside, range)) {
        if (one->frames.size() != level) continue;
        one->frames.emplace_back();
        deeper.push_back(one);
      }
    });
    if (deeper.empty()) return;
    const SourceFunction* callee = function_of(child);
    const auto call_file = number_attribute(child, DW_AT_call_file);
    const std::string* file = call_file ? file_of(child.cu, *call_file) : nullptr;
    const auto line = static_cast<uint32_t>(number_attribute(child, DW_AT_call_line).value_or(0));
    const uint64_t discriminator = detail_ == FrameDetail::kDiscriminators
                                       ? number_attribute(child, kCallDiscriminator).value_or(0)
                                       : 0;
    if (is_inlined_part(child, *callee, *deeper[0]->frames[level - 1].function, line)) {
      SourceFunction part = *callee;
      part.is_split_off = true;
      callee = &functions_.emplace_back(std::move(part));
    }
    for (Resolution* one : deeper) {
      one->frames[level - 1].file = file;
      one->frames[level - 1].line = line;
      one->frames[level - 1].discriminator = static_cast<uint32_t>(discriminator);
      one->frames[level].function = callee;
    }
    sort_by_address(deeper);
    enter_inlined(child, deeper, level + 1, depth + 1);
  });
}

void UnitResolver::add_lines() {
  LineTable* table = line_table(unit_.skeleton.cu);
  if (table == nullptr) return;
  std::vector<ElfAddress> addresses;
  addresses.reserve(pending_.size());
  for (const Resolution* one : pending_) addresses.push_back(one->address);
  const std::vector<LineRow> rows =
      table->rows_at(addresses, [&](ElfAddress address) { return file_.is_code(address); });
  for (size_t index = 0; index < rows.size(); ++index) {
    if (!rows[index].address.known()) continue;
    Resolution& one = *pending_[index];
    if (one.frames.empty()) one.frames.emplace_back();
    one.frames.back().file = table->file(rows[index].file);
    one.frames.back().line = rows[index].line;
    if (detail_ == FrameDetail::kDiscriminators)
      one.frames.back().discriminator = rows[index].discriminator;
    one.boundary = rows[index].address;
  }
}

const SourceFunction* UnitResolver::function_of(Dwarf_Die& instance) {
  // An inlined instance says nothing of its function, so all instances share their origin's entry.
  Dwarf_Die entry = instance;
  if (dwarf_tag(&instance) == DW_TAG_inlined_subroutine) {
    entry = reference_attribute(instance, DW_AT_abstract_origin).value_or(instance);
  }
  if (const auto known = function_by_entry_.find(entry.addr); known != function_by_entry_.end()) {
    return known->second;
  }
  const FunctionEntries entries(entry);
  SourceFunction function{
      .linkage_name = std::string(entries.linkage_name),
      .file = file_of(entries.file_unit, entries.file),
      .line = entries.line,
      .is_split_off = entries.is_coroutine_piece || is_split_off(entries.linkage_name),
      .compiled_name = entries.linkage_name.empty() ? entries.name : entries.linkage_name};
  // GCC gives the line of a lambda only to its closure's type.
  if (function.line == 0 && entries.name.starts_with("operator()"))
    function.line = scopes_.line_of_type_around(entries.declaration);
  if (is_mangled(entries.linkage_name)) function.name = demangle(entries.linkage_name);
  // GCC's lambdas go by their scopes, and so must the pieces of one that is a coroutine.
  const bool is_lambda_piece = entries.is_coroutine_piece && entries.name == "operator()" &&
                               contains(function.name, "{lambda");
  if (function.name.empty() || is_mangled(function.name) || is_lambda_piece)
    name_from_scopes(entries, function);
  if (is_mangled(entries.linkage_name) && entries.name.starts_with("{async_fn#"))
    mark_async_body(function.name);
  return function_by_entry_[entry.addr] = &functions_.emplace_back(std::move(function));
}

void UnitResolver::name_from_scopes(const FunctionEntries& entries, SourceFunction& function) {
  if (entries.name.empty()) return;
  ScopeNames::Qualified qualified = scopes_.qualified_name(entries);
  function.name = std::move(qualified.name);
  Dwarf_Die declaration = entries.declaration;
  // Fortran's symbols, "relax_" and "MAIN__", are only a mangling.
  if (is_mangled(entries.linkage_name) || is_fortran(declaration)) return;
  function.quality = qualified.is_incomplete ? NameQuality::kIncomplete : NameQuality::kFromScopes;
  if (function.name == entries.name && entries.linkage_name.empty() && entries.line == 0 &&
      entries.file_unit == nullptr) {
    function.quality = NameQuality::kBare;
    function.entry = dwarf_dieoffset(&declaration);
    function.unit = function.entry - dwarf_cuoffset(&declaration);
  }
}

LineTable* UnitResolver::line_table(Dwarf_CU* unit) {
  const Dwarf* owner = dwarf_cu_getdwarf(unit);
  const bool in_shared = shared_.dwarf && owner == shared_.dwarf.get();
  if (!in_shared && owner != main_.dwarf.get()) unit = unit_.skeleton.cu;
  if (const auto known = line_tables_.find(unit); known != line_tables_.end())
    return known->second.get();
  std::unique_ptr<LineTable> table;
  Dwarf_Die root;
  if (dwarf_cu_die(unit, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr) {
    if (const auto offset = number_attribute(root, DW_AT_stmt_list)) {
      table = std::make_unique<LineTable>(in_shared ? shared_.lines : main_.lines, *offset,
                                          string_attribute(root, DW_AT_comp_dir));
    }
  }
  return (line_tables_[unit] = std::move(table)).get();
}

const std::string* UnitResolver::file_of(Dwarf_CU* unit, uint64_t number) {
  LineTable* table = unit != nullptr ? line_table(unit) : nullptr;
  return table != nullptr ? table->file(number) : nullptr;
}

}  // namespace inlinegrind
