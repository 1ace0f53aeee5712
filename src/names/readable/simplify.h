// Rewrites a parsed name from the compiler's spelling to the programmer's.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string_view>

#include "names/name_tree.h"

namespace inlinegrind {

/// Whether the part is a lambda's or a closure's type, in any tool's spelling.
bool is_closure(const NamePart& part);

/// Names lambdas and closures by their lines, as in "{lambda:12}". A closure's type is spelled
/// alike in the name of its body and in the arguments of templates, so the body's line, which debug
/// information gives, serves for all of them. The body of a Rust async fn gets its function's name.
class ClosureNames {
 public:
  /// If the function is the body of a closure, remembers its line and says so. `name` must outlive
  /// this.
  bool learn(std::string_view name, uint32_t line);

  /// Renames the closures among the parts of `name`, which is as it was parsed. `line` is that of
  /// the function, if this is a function's own path, and otherwise 0.
  void rename(NameTree& name, uint32_t line) const;

 private:
  /// Lines by the text of a closure's path. A line is 0 if several closures have that path.
  absl::flat_hash_map<std::string_view, uint32_t> lines_;
  absl::flat_hash_set<std::string_view> async_functions_;
  absl::flat_hash_set<std::string_view> all_functions_;
};

/// Leaves what a programmer would write: no default template arguments or inline namespaces, the
/// usual aliases, closures by their lines, and Rust's methods by their types. `line` is where the
/// function is declared, or 0.
void simplify(FunctionName& name, uint32_t line, const ClosureNames& closures);

}  // namespace inlinegrind
