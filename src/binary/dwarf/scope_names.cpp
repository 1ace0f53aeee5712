// A function without a mangled name is qualified by the namespaces, types and functions around its
// declaration, which is where its chain of abstract origins and specifications ends. An entry has
// no link to its parent, but entries are stored in tree order: the way down from the unit's root
// always leads through the last child that does not start after the entry, which a binary search
// finds. A closure's type has no name, and is called by its line.

#include "binary/dwarf/scope_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

// Real chains of references have three links, and local functions nest about as deep.
constexpr int kMostReferences = 32;

bool is_type_scope(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type;
}

bool is_call_operator(Dwarf_Die& member) {
  return string_attribute(member, DW_AT_name).starts_with("operator()");
}

bool is_unnamed(std::string_view type_name) {
  return type_name.empty() || type_name.starts_with("<lambda") || type_name.starts_with("._anon");
}

bool is_template_parameter(int tag) {
  return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
         tag == DW_TAG_GNU_template_parameter_pack || tag == DW_TAG_GNU_template_template_param;
}

}  // namespace

FunctionEntries::FunctionEntries(Dwarf_Die instance) : declaration(instance) {
  for (int links = 0; links < kMostReferences; ++links) {
    if (name.empty()) name = string_attribute(declaration, DW_AT_name);
    if (linkage_name.empty()) linkage_name = string_attribute(declaration, DW_AT_linkage_name);
    if (linkage_name.empty()) linkage_name = string_attribute(declaration, DW_AT_MIPS_linkage_name);
    take_place(declaration);
    if (linkage_name.empty() && dwarf_hasattr(&declaration, DW_AT_artificial) != 0)
      find_coroutine(declaration);
    auto next = reference_attribute(declaration, DW_AT_abstract_origin);
    if (!next) next = reference_attribute(declaration, DW_AT_specification);
    if (!next) return;
    declaration = *next;
  }
}

void FunctionEntries::take_place(Dwarf_Die& entry) {
  if (line == 0) line = static_cast<uint32_t>(number_attribute(entry, DW_AT_decl_line).value_or(0));
  if (column == 0)
    column = static_cast<uint32_t>(number_attribute(entry, DW_AT_decl_column).value_or(0));
  if (const auto number = number_attribute(entry, DW_AT_decl_file);
      number && file_unit == nullptr) {
    file = *number;
    file_unit = entry.cu;
  }
}

/// GCC gives the pieces of a coroutine only a bare name. But their parameter points to a type that
/// is named for the coroutine's symbol, and whose first member is declared where the coroutine is.
void FunctionEntries::find_coroutine(Dwarf_Die& entry) {
  for_each_child(entry, [&](Dwarf_Die& child) {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) return;
    auto pointer = reference_attribute(child, DW_AT_type);
    auto frame = pointer ? reference_attribute(*pointer, DW_AT_type) : std::nullopt;
    std::string_view symbol = frame ? string_attribute(*frame, DW_AT_name) : "";
    if (!consume_suffix(symbol, ".Frame")) return;
    linkage_name = symbol;
    is_coroutine_piece = true;
    for_each_child(*frame, [&](Dwarf_Die& member) { take_place(member); });
  });
}

ScopeNames::Qualified ScopeNames::qualified_name(const FunctionEntries& function) {
  is_incomplete_ = false;
  std::string name = qualify(function, 0);
  return {std::move(name), is_incomplete_};
}

uint32_t ScopeNames::line_of_type_around(Dwarf_Die member) {
  std::vector<Dwarf_Die> scopes = scopes_around(member);
  if (scopes.empty() || !is_type_scope(dwarf_tag(&scopes.back()))) return 0;
  return static_cast<uint32_t>(number_attribute(scopes.back(), DW_AT_decl_line).value_or(0));
}

std::string ScopeNames::qualify(const FunctionEntries& function, int depth) {
  if (is_mangled(function.linkage_name) && !function.is_coroutine_piece) {
    const std::string name = demangle(function.linkage_name);
    if (!is_mangled(name)) return std::string(without_signature(name));
  }
  std::string prefix = scope_prefix(function.declaration, function.line, depth);
  if (const auto region = parse_region_symbol(function.name)) {
    // GCC puts a region's entry inside its function's.
    std::string_view owner = prefix;
    return region_name(*region, consume_suffix(owner, "::") ? owner : demangle(region->function));
  }
  check_arguments(function.declaration, function.name);
  return prefix.append(function.name);
}

std::string ScopeNames::scope_prefix(Dwarf_Die entry, uint32_t line, int depth) {
  std::string prefix;
  if (depth >= kMostReferences) return prefix;
  for (Dwarf_Die& scope : scopes_around(entry)) {
    const int tag = dwarf_tag(&scope);
    if (tag == DW_TAG_subprogram) {
      prefix = qualify(FunctionEntries(scope), depth + 1) + "::";
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
      const std::string_view name = string_attribute(scope, DW_AT_name);
      prefix.append(name.empty() ? "(anonymous namespace)" : name).append("::");
    } else if (is_type_scope(tag)) {
      // A type defined outside its scope, or in a type unit, has its place and name elsewhere.
      Dwarf_Die type = scope;
      if (dwarf_hasattr(&scope, DW_AT_signature) != 0) {
        type = reference_attribute(scope, DW_AT_signature).value_or(scope);
        is_incomplete_ = is_incomplete_ || type.addr == scope.addr;
      }
      Dwarf_Die declared = reference_attribute(type, DW_AT_specification).value_or(type);
      if (declared.addr != scope.addr) prefix = scope_prefix(declared, line, depth + 1);
      const std::string name = type_name(declared, line);
      check_arguments(type, name);
      prefix += name + "::";
    }
  }
  return prefix;
}

std::string ScopeNames::type_name(Dwarf_Die type, uint32_t member_line) {
  const std::string_view name = string_attribute(type, DW_AT_name);
  if (!is_unnamed(name)) return std::string(name);
  bool is_closure = false;
  uint64_t line = number_attribute(type, DW_AT_decl_line).value_or(0);
  skimmer_.for_each_child(type, [&](EntrySkimmer::Child& member) {
    is_closure = is_closure || is_call_operator(member.entry);
    if (line == 0) line = number_attribute(member.entry, DW_AT_decl_line).value_or(0);
  });
  if (line == 0) line = member_line;
  const std::string_view kind = is_closure ? "lambda" : "unnamed type";
  return line == 0 ? fmt::format("{{{}}}", kind)
                   : fmt::format("{{{}:{}{}}}", kind, line, place_in_line(type, line));
}

/// Empty for the only unnamed type on its line. Else its column, and a count where that is shared
/// too, as in a macro.
std::string ScopeNames::place_in_line(Dwarf_Die type, uint64_t line) {
  std::vector<Dwarf_Die> scopes = scopes_around(type);
  while (!scopes.empty() && dwarf_tag(&scopes.back()) == DW_TAG_lexical_block) scopes.pop_back();
  Dwarf_Die scope;
  if (!scopes.empty()) {
    scope = scopes.back();
  } else if (dwarf_diecu(&type, &scope, nullptr, nullptr) == nullptr) {
    return {};
  }
  const auto [known, inserted] = unnamed_types_.try_emplace(scope.addr);
  if (inserted) list_unnamed_types(scope, known->second, 0);
  const std::vector<UnnamedType>& on_line = known->second[line];
  if (on_line.size() < 2) return {};
  const uint64_t column = number_attribute(type, DW_AT_decl_column).value_or(0);
  const auto earlier = std::count_if(on_line.begin(), on_line.end(), [&](const UnnamedType& other) {
    return other.column == column && other.entry < type.addr;
  });
  return (column == 0 ? "" : fmt::format(":{}", column)) +
         (earlier == 0 ? "" : fmt::format("#{}", earlier + 1));
}

void ScopeNames::list_unnamed_types(Dwarf_Die& scope, UnnamedTypes& types, int depth) {
  if (depth >= kMostReferences) return;
  skimmer_.for_each_child(scope, [&](EntrySkimmer::Child& child) {
    Dwarf_Die& entry = child.entry;
    if (child.tag == DW_TAG_lexical_block) list_unnamed_types(entry, types, depth + 1);
    if (!is_type_scope(child.tag) || !is_unnamed(string_attribute(entry, DW_AT_name))) return;
    types[number_attribute(entry, DW_AT_decl_line).value_or(0)].push_back(
        {number_attribute(entry, DW_AT_decl_column).value_or(0), entry.addr});
  });
}

/// clang's -gsimple-template-names leaves the arguments out of a template's name.
void ScopeNames::check_arguments(Dwarf_Die entry, std::string_view name) {
  if (is_incomplete_ || name.ends_with('>') || name.ends_with('}')) return;
  skimmer_.for_each_child(entry, [&](const EntrySkimmer::Child& child) {
    is_incomplete_ = is_incomplete_ || is_template_parameter(child.tag);
  });
}

std::vector<Dwarf_Die> ScopeNames::scopes_around(Dwarf_Die entry) {
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&entry, &scope, nullptr, nullptr) == nullptr) return scopes;
  while (scopes.size() < kMaxInlineDepth) {
    const std::vector<void*>& inside = children(scope);
    const auto past = std::ranges::upper_bound(inside, entry.addr);
    if (past == inside.begin() || past[-1] == entry.addr) break;
    scope = {past[-1], entry.cu};
    scopes.push_back(scope);
  }
  return scopes;
}

const std::vector<void*>& ScopeNames::children(Dwarf_Die& scope) {
  const auto [entry, inserted] = children_.try_emplace(scope.addr);
  std::vector<void*>& found = entry->second;
  if (inserted) {
    skimmer_.for_each_child(
        scope, [&](const EntrySkimmer::Child& child) { found.push_back(child.entry.addr); });
  }
  return found;
}

}  // namespace inlinegrind
