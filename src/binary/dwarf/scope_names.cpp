// A function without a mangled name is qualified by the namespaces, types and functions around its
// declaration, which is where its chain of abstract origins and specifications ends. An entry has
// no link to its parent, but entries are stored in tree order: the way down from the unit's root
// always leads through the last child that does not start after the entry, which a binary search
// finds. A closure's type has no name, and is called by its line.

#include "binary/dwarf/scope_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/input_limits.h"
#include "model/names.h"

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

}  // namespace

FunctionEntries::FunctionEntries(Dwarf_Die instance) : declaration(instance) {
  for (int links = 0; links < kMostReferences; ++links) {
    if (name.empty()) name = string_attribute(declaration, DW_AT_name);
    if (linkage_name.empty()) linkage_name = string_attribute(declaration, DW_AT_linkage_name);
    if (linkage_name.empty()) linkage_name = string_attribute(declaration, DW_AT_MIPS_linkage_name);
    if (line == 0)
      line = static_cast<uint32_t>(number_attribute(declaration, DW_AT_decl_line).value_or(0));
    if (const auto number = number_attribute(declaration, DW_AT_decl_file);
        number && file_unit == nullptr) {
      file = *number;
      file_unit = declaration.cu;
    }
    auto next = reference_attribute(declaration, DW_AT_abstract_origin);
    if (!next) next = reference_attribute(declaration, DW_AT_specification);
    if (!next) return;
    declaration = *next;
  }
}

std::string ScopeNames::qualify(const FunctionEntries& function, int depth) {
  if (is_mangled(function.linkage_name))
    return std::string(without_signature(demangle(function.linkage_name)));
  return scope_prefix(function.declaration, function.line, depth).append(function.name);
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
      auto elsewhere = reference_attribute(scope, DW_AT_specification);
      if (!elsewhere && dwarf_hasattr(&scope, DW_AT_name) == 0)
        elsewhere = reference_attribute(scope, DW_AT_signature);
      if (elsewhere) prefix = scope_prefix(*elsewhere, line, depth + 1);
      prefix += type_name(elsewhere.value_or(scope), line) + "::";
    }
  }
  return prefix;
}

std::string ScopeNames::type_name(Dwarf_Die type, uint32_t member_line) {
  const std::string_view name = string_attribute(type, DW_AT_name);
  if (!name.empty() && !name.starts_with("<lambda") && !name.starts_with("._anon"))
    return std::string(name);
  bool is_closure = false;
  uint64_t line = number_attribute(type, DW_AT_decl_line).value_or(0);
  for_each_child(type, [&](Dwarf_Die& member) {
    is_closure = is_closure || is_call_operator(member);
    if (line == 0) line = number_attribute(member, DW_AT_decl_line).value_or(0);
  });
  if (line == 0) line = member_line;
  const std::string_view kind = is_closure ? "lambda" : "unnamed type";
  return line == 0 ? fmt::format("{{{}}}", kind) : fmt::format("{{{}:{}}}", kind, line);
}

std::vector<Dwarf_Die> ScopeNames::scopes_around(Dwarf_Die entry) {
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&entry, &scope, nullptr, nullptr) == nullptr) return scopes;
  while (scopes.size() < kMaxInlineDepth) {
    const std::vector<Dwarf_Die>& inside = children(scope);
    const auto past =
        std::partition_point(inside.begin(), inside.end(),
                             [&](const Dwarf_Die& child) { return child.addr <= entry.addr; });
    if (past == inside.begin() || (past - 1)->addr == entry.addr) break;
    scope = *(past - 1);
    scopes.push_back(scope);
  }
  return scopes;
}

const std::vector<Dwarf_Die>& ScopeNames::children(Dwarf_Die& scope) {
  const auto [entry, inserted] = children_.try_emplace(scope.addr);
  std::vector<Dwarf_Die>& found = entry->second;
  if (inserted) for_each_child(scope, [&](Dwarf_Die& child) { found.push_back(child); });
  return found;
}

}  // namespace inlinegrind
