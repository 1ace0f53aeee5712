// Prints a parsed name with only as many of its arguments as are comfortable to read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>

#include "names/name_tree.h"

namespace inlinegrind {

/// Whether a type has its namespaces: "shop::Order" or "Order".
enum class Scopes : uint8_t { kDropped, kShown };

/// The parts that tell a function from its namesakes. They are shown however little room there is.
struct RequiredParts {
  absl::flat_hash_map<const NameTree*, Scopes> arguments;
  bool parameters = false;
};

/// The name with as many levels of its arguments as fit a list's column, and "…" for the others.
std::string outline(const FunctionName& name, const RequiredParts& required);

/// An argument's head, which is the argument with its own arguments left out: "vector<…>".
std::string head_of(const NameTree& argument, Scopes scopes);

}  // namespace inlinegrind
