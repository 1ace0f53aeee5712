// Sorting whole lines would compare long common prefixes again and again. Instead the distinct
// words are ranked once, both as the end of a line and with a ';' after them, and each node's
// children are sorted by rank. A depth-first walk then prints the lines in byte order.
#include "formats/folded/word_tree.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace inlinegrind {
namespace {

/// A node's own line, or all the lines below it. They sort apart: "a" < "a.b" < "a;c".
struct Item {
  size_t prefix_length;
  uint32_t rank;
  uint32_t node;
  bool descends;
};

/// Two for each word: as the end of a line, and with a ';' after it.
std::vector<uint32_t> rank_words(const StringPool& words) {
  std::vector<std::pair<std::string, size_t>> keys;
  keys.reserve(2 * words.size());
  for (size_t index = 0; index < 2 * words.size(); ++index) {
    keys.emplace_back(std::string(words[StringId(index / 2)]) + (index % 2 != 0 ? ";" : ""), index);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<uint32_t> ranks(keys.size());
  for (uint32_t rank = 0; rank < keys.size(); ++rank) ranks[keys[rank].second] = rank;
  return ranks;
}

}  // namespace

uint32_t WordTree::child(uint32_t parent, StringId word) {
  const uint32_t first = nodes_[parent].first_child;
  if (first != 0 && nodes_[first].word == word) return first;
  const auto next = static_cast<uint32_t>(nodes_.size());
  if (first == 0) {
    nodes_[parent].first_child = next;
  } else if (const auto [entry, inserted] =
                 later_children_.try_emplace(uint64_t{parent} << 32 | word.index(), next);
             !inserted) {
    return entry->second;
  }
  nodes_.push_back({word, 0, first != 0 ? std::exchange(nodes_[first].next_sibling, next) : 0});
  return next;
}

void WordTree::print(const StringPool& words, bool two_columns, Output& output) const {
  const std::vector<uint32_t> ranks = rank_words(words);
  std::string line;
  // The next to be printed is last.
  std::vector<Item> waiting;
  const auto add_children = [&](uint32_t parent) {
    const auto earlier = std::ssize(waiting);
    for (uint32_t at = nodes_[parent].first_child; at != 0; at = nodes_[at].next_sibling) {
      const Node& node = nodes_[at];
      const size_t key = size_t{2} * node.word.index();
      if (node.weight != 0 || node.baseline != 0)
        waiting.push_back({line.size(), ranks[key], at, false});
      if (node.first_child != 0) waiting.push_back({line.size(), ranks[key + 1], at, true});
    }
    std::ranges::sort(waiting.begin() + earlier, waiting.end(), std::greater(), &Item::rank);
  };
  for (add_children(0); !waiting.empty();) {
    const Item item = waiting.back();
    waiting.pop_back();
    const Node& node = nodes_[item.node];
    line.resize(item.prefix_length);
    line += words[node.word];
    if (item.descends) {
      line += ';';
      add_children(item.node);
      continue;
    }
    output.write(line);
    if (two_columns) output.print(" {}", node.baseline);
    output.print(" {}\n", node.weight);
  }
}

}  // namespace inlinegrind
