#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string_view>

#include "names/name_tree.h"

namespace inlinegrind {

/// Whether the part is a lambda's or a closure's type, in any tool's spelling.
bool is_closure(const NamePart& part);

/// Calls lambdas and closures by their lines, which a mangled name does not hold: "{lambda:12}".
/// The body of Rust's async fn, which is mangled as a closure, is called by its function alone.
class ClosureNames {
 public:
  /// If the function is the body of a closure, remembers its line and says so. `name` must outlive
  /// this.
  bool learn(std::string_view name, uint32_t line);

  /// Renames the closures among the parts of `name`, which is as it was parsed. `line` is that of
  /// the function, if this is a function's own path, and otherwise 0.
  void rename(NameTree& name, uint32_t line) const;

 private:
  /// By the text of the closure's path. 0 where that stands for several.
  absl::flat_hash_map<std::string_view, uint32_t> lines_;
  absl::flat_hash_set<std::string_view> async_functions_;
  absl::flat_hash_set<std::string_view> all_functions_;
};

}  // namespace inlinegrind
