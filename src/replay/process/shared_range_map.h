// A fork copies a process's mappings, and most children then change a few. So the ranges are kept
// in a treap whose nodes copies share: a change copies only the nodes on its way from the root, and
// changes in place those that no other copy holds. A node's priority is the hash of its start,
// which keeps the tree shallow whatever the order of the changes.
#pragma once

#include <absl/hash/hash.h>

#include <memory>
#include <utility>

namespace inlinegrind {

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

}  // namespace inlinegrind
