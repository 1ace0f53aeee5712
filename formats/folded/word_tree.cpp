// Sorting whole lines would compare long common prefixes again and again. Instead the distinct
// words are ranked once, both as the end of a line and with a ';' after them, and each node's
// children are sorted by rank. A depth-first walk then prints the lines in byte order.
#include "formats/folded/word_tree.h"

#include <algorithm>
#include <numeric>

namespace inlinegrind {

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
  nodes_.push_back({parent, word});
  return next;
}

void WordTree::print(const StringPool& words, bool two_columns, Output& output) const {
  const std::vector<Item> items = sorted_items(words);
  std::vector<uint32_t> starts(nodes_.size() + 1);
  for (const Item& item : items) ++starts[item.parent + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  struct Level {
    uint32_t next;
    uint32_t end;
    size_t prefix_length;
  };
  std::string line;
  for (std::vector<Level> levels = {{starts[0], starts[1], 0}}; !levels.empty();) {
    Level& level = levels.back();
    if (level.next == level.end) {
      levels.pop_back();
      continue;
    }
    const Item& item = items[level.next++];
    const Node& node = nodes_[item.node];
    line.resize(level.prefix_length);
    line += words[node.word];
    if (item.descends) {
      line += ';';
      levels.push_back({starts[item.node], starts[item.node + 1], line.size()});
      continue;
    }
    output.write(line);
    if (two_columns) output.print(" {}", node.baseline);
    output.print(" {}\n", node.weight);
  }
}

std::vector<WordTree::Item> WordTree::sorted_items(const StringPool& words) const {
  std::vector<std::pair<std::string, size_t>> keys;
  keys.reserve(2 * words.size());
  for (size_t index = 0; index < 2 * words.size(); ++index) {
    keys.emplace_back(std::string(words[StringId(index / 2)]) + (index % 2 != 0 ? ";" : ""), index);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<uint32_t> ranks(keys.size());
  for (uint32_t rank = 0; rank < keys.size(); ++rank) ranks[keys[rank].second] = rank;

  std::vector<Item> items;
  for (uint32_t index = 1; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    const size_t key = size_t{2} * node.word.index();
    if (node.weight != 0 || node.baseline != 0)
      items.push_back({node.parent, ranks[key], index, false});
    if (node.first_child != 0) items.push_back({node.parent, ranks[key + 1], index, true});
  }
  std::stable_sort(items.begin(), items.end(), [](const Item& left, const Item& right) {
    return std::tie(left.parent, left.rank) < std::tie(right.parent, right.rank);
  });
  return items;
}

}  // namespace inlinegrind
