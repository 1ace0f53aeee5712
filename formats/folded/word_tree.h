#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "base/growing_array.h"
#include "base/output.h"
#include "model/cost_table.h"
#include "model/string_pool.h"

namespace inlinegrind {

/// The distinct lines as a tree of words, so that sorting and printing build no line twice.
/// Node 0 is the root.
class WordTree {
 public:
  struct Node {
    StringId word;
    /// Most nodes have no other, and so need no hash table.
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
    Cost weight = 0;
    Cost baseline = 0;
  };

  uint32_t child(uint32_t parent, StringId word);
  Node& operator[](uint32_t node) { return nodes_[node]; }
  /// With `two_columns`, each line has the baseline's weight before its own.
  void print(const StringPool& words, bool two_columns, Output& output) const;

 private:
  GrowingArray<Node> nodes_{1, {}};
  absl::flat_hash_map<uint64_t, uint32_t> later_children_;
};

}  // namespace inlinegrind
