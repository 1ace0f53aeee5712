#pragma once

#include <cstdint>

#include "names/name_tree.h"
#include "names/readable/closures.h"

namespace inlinegrind {

/// Leaves what a programmer would write: no default template arguments or inline namespaces, the
/// usual aliases, closures by their lines, and Rust's methods by their types. `line` is where the
/// function is declared, or 0.
void simplify(FunctionName& name, uint32_t line, const ClosureNames& closures);

}  // namespace inlinegrind
