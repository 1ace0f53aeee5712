#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>

#include "names/name_tree.h"

namespace inlinegrind {

/// Whether a type has its namespaces: "shop::Order" or "Order".
enum class Scopes : uint8_t { kDropped, kShown };

/// What tells a function from others of its name, and so is shown however little room there is.
struct Essentials {
  absl::flat_hash_map<const NameTree*, Scopes> arguments;
  bool parameters = false;
};

/// The name with as many levels of its arguments as fit a list's column, and "…" for the others.
std::string outline(const FunctionName& name, const Essentials& essentials);

/// An argument without arguments of its own: "vector<…>".
std::string head_of(const NameTree& argument, Scopes scopes);

}  // namespace inlinegrind
