#pragma once

#include <absl/hash/hash.h>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include "binary/symbols/jit_symbols.h"
#include "model/module.h"

namespace inlinegrind {

// A fork copies a process's mappings, and most children then change a few. So the ranges are kept
// in a treap whose nodes copies share: a change copies only the nodes on its way from the root, and
// changes in place those that no other copy holds. A node's priority is the hash of its start,
// which keeps the tree shallow whatever the order of the changes.

/// A RangeMap that costs nothing to copy, and a logarithm to change afterwards.
template <class Key, class Value>
class SharedRangeMap {
 public:
  void assign(Key begin, Key end, Value value) {
    if (begin < end) replace(begin, end, leaf(begin, end, std::move(value)));
  }
  void erase(Key begin, Key end) {
    if (begin < end) replace(begin, end, nullptr);
  }

  /// Valid until the next change.
  const Value* find(Key key) const {
    const Node* node = root_.get();
    while (node != nullptr && (key < node->begin || node->end <= key))
      node = (key < node->begin ? node->left : node->right).get();
    return node != nullptr ? &node->value : nullptr;
  }

  /// Tests the values that overlap a range, in order, until one passes.
  template <class Test>
  bool any_of(Key begin, Key end, Test test) const {
    return any_below(root_.get(), begin, end, test);
  }
  template <class Visit>
  void for_each(Key begin, Key end, Visit visit) const {
    any_of(begin, end, [&](const Value& value) {
      visit(value);
      return false;
    });
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<Node>;
  struct Node {
    Key begin;
    Key end;
    Value value;
    size_t priority;
    Tree left;
    Tree right;
  };

  static Tree leaf(Key begin, Key end, Value value) {
    // One round of this hash leaves evenly spaced keys in long rising runs.
    const size_t priority = absl::Hash<size_t>()(absl::Hash<Key>()(begin));
    return std::make_shared<Node>(Node{begin, end, std::move(value), priority});
  }

  static Node& own(Tree& tree) {
    if (tree.use_count() > 1) tree = std::make_shared<Node>(*tree);
    return *tree;
  }

  /// The ranges that begin before `key`, and the others. The first tree's right edge is unshared.
  static std::pair<Tree, Tree> split(Tree tree, Key key) {
    if (!tree) return {};
    Node& node = own(tree);
    const bool goes_left = node.begin < key;
    Tree& child = goes_left ? node.right : node.left;
    auto [left, right] = split(std::move(child), key);
    child = std::exchange(goes_left ? left : right, std::move(tree));
    return {std::move(left), std::move(right)};
  }

  /// Like split(), but a range that lies across `key` becomes two.
  static std::pair<Tree, Tree> cut(Tree tree, Key key) {
    auto [left, right] = split(std::move(tree), key);
    Node* last = left.get();
    while (last != nullptr && last->right) last = last->right.get();
    if (last != nullptr && key < last->end)
      right = join(leaf(key, std::exchange(last->end, key), last->value), std::move(right));
    return {std::move(left), std::move(right)};
  }

  static Tree join(Tree left, Tree right) {
    if (!left) return right;
    if (!right) return left;
    if (left->priority > right->priority) {
      Node& top = own(left);
      top.right = join(std::move(top.right), std::move(right));
      return left;
    }
    Node& top = own(right);
    top.left = join(std::move(left), std::move(top.left));
    return right;
  }

  void replace(Key begin, Key end, Tree middle) {
    auto [before, rest] = cut(std::move(root_), begin);
    root_ = join(join(std::move(before), std::move(middle)), cut(std::move(rest), end).second);
  }

  template <class Test>
  static bool any_below(const Node* node, Key begin, Key end, Test& test) {
    return node != nullptr &&
           ((begin < node->begin && any_below(node->left.get(), begin, end, test)) ||
            (begin < node->end && node->begin < end && test(node->value)) ||
            (node->end < end && any_below(node->right.get(), begin, end, test)));
  }

  Tree root_;
};

struct Mapping {
  ModuleId module;
  Placement placement;
  /// Generated code whose name came with it.
  const JitCode* named_code = nullptr;
};

/// The highest address, for a placement that would wrap around.
inline RuntimeAddress end_of(const Placement& placement) {
  const RuntimeAddress end = placement.start + placement.size;
  return end < placement.start ? RuntimeAddress(~uint64_t{0}) : end;
}

/// Code without a file keeps its run-time addresses.
inline Placement fileless(Placement placement) {
  placement.offset = FileOffset(placement.start.value());
  return placement;
}

/// Fibonacci hashing. The tag is moved clear of the bits in which nearby addresses differ.
inline size_t cache_index(RuntimeAddress address, uint64_t tag, int bits) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  constexpr int kTagShift = 20;
  return (address.value() + (tag << kTagShift)) * kGoldenRatio >> (64 - bits);
}

/// The code mapped into one process, or into the kernel. Copies share what they have in common.
class AddressSpace {
 public:
  using Mappings = SharedRangeMap<RuntimeAddress, Mapping>;

  /// There is no record of unmapping: a new mapping replaces whatever it overlaps.
  void map(const Mapping& mapping) {
    change().assign(mapping.placement.start, end_of(mapping.placement), mapping);
  }

  void unmap(const Placement& placement) {
    if (find(placement.start) != nullptr) change().erase(placement.start, end_of(placement));
  }

  const Mapping* find(RuntimeAddress address) const { return mappings_.find(address); }
  const Mappings& mappings() const { return mappings_; }
  /// Spaces of the same version have the same mappings.
  uint64_t version() const { return version_; }
  /// With an address, all that its location depends on.
  uint64_t tag(bool is_return) const { return version_ << 1 | (is_return ? 1 : 0); }

 private:
  Mappings& change() {
    static std::atomic<uint64_t> last_version = 0;
    version_ = ++last_version;
    return mappings_;
  }

  Mappings mappings_;
  uint64_t version_ = 0;
};

}  // namespace inlinegrind
