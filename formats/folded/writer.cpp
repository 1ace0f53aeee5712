#include <algorithm>
#include <map>
#include <numeric>

#include "formats/folded/folded.h"
#include "formats/folded/frame_labels.h"
#include "passes/stack_walk.h"

namespace inlinegrind {
namespace {

/// The distinct lines as a tree of words, which is sorted and printed without building any line
/// twice.
class WordTree {
 public:
  struct Node {
    uint32_t parent = 0;
    StringId word;
    Cost weight = 0;
    Cost baseline = 0;
    /// Most nodes have no other, and so need no hash table.
    uint32_t first_child = 0;
  };

  uint32_t child(uint32_t parent, StringId word) {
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

  Node& operator[](uint32_t node) { return nodes_[node]; }

  void print(const StringPool& words, bool two_columns, Output& output) const {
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

 private:
  /// A node's own line, or all the lines below it. They sort apart: "a" < "a.b" < "a;c".
  struct Item {
    uint32_t parent;
    uint32_t rank;
    uint32_t node;
    bool descends;
  };

  std::vector<Item> sorted_items(const StringPool& words) const {
    std::vector<std::pair<std::string, size_t>> keys;
    for (size_t index = 0; index < 2 * words.size(); ++index) {
      keys.emplace_back(std::string(words[StringId(index / 2)]) + (index % 2 != 0 ? ";" : ""),
                        index);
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

  std::vector<Node> nodes_{1};
  absl::flat_hash_map<uint64_t, uint32_t> later_children_;
};

/// Adds the stacks of one root to the tree.
struct LineCollector {
  void enter(LocationId location) {
    uint32_t node = path.back();
    for (const StringId word : labels.of_location(location, in_java)) node = tree.child(node, word);
    path.push_back(node);
  }
  void sample(SampleId sample) {
    const uint32_t node = path.back() != 0 ? path.back() : tree.child(0, labels.placeholder());
    tree[node].weight += profile.cost(sample, event);
    if (baseline) tree[node].baseline += profile.cost(sample, baseline);
  }
  void leave() { path.pop_back(); }

  const Profile& profile;
  EventId event;
  EventId baseline;
  FrameLabels& labels;
  WordTree& tree;
  bool in_java;
  std::vector<uint32_t> path;
};

void note_events_left_out(const WriteContext& context) {
  const Profile& profile = context.profile;
  const EventId shown = profile.default_event();
  std::string names;
  for (const EventId event : profile.events().ids()) {
    if (event == shown || profile.events()[event].baseline || profile.counts_samples(event))
      continue;
    names.append(names.empty() ? "" : ", ").append(profile.events()[event].name);
  }
  if (!names.empty()) {
    context.diagnostics.note("folded stacks show {} only; left out: {} (--event-filter chooses)",
                             profile.events()[shown].name, names);
  }
}

}  // namespace

void write_folded(const WriteContext& context, Output& output) {
  const Profile& profile = context.profile;
  const EventId event = context.shown_event();
  const EventId baseline = profile.baseline_of(event);
  note_events_left_out(context);

  FrameLabels labels(profile, context.options.folded);
  using Root = std::pair<StringId, bool>;
  IdVector<LabelsId, Root> roots;
  for (const Labels& thread : profile.labels)
    roots.push({labels.of_thread(thread), labels.is_java(thread)});
  std::map<Root, std::vector<SampleId>> by_root;
  for (const SampleId sample : profile.samples().ids()) {
    if (profile.cost(sample, event) != 0 || (baseline && profile.cost(sample, baseline) != 0)) {
      by_root[roots[profile.samples()[sample].labels]].push_back(sample);
    }
  }
  WordTree tree;
  for (const auto& [root, samples] : by_root) {
    LineCollector collector{profile,
                            event,
                            baseline,
                            labels,
                            tree,
                            root.second,
                            {root.first ? tree.child(0, root.first) : 0}};
    walk_stacks(profile, samples, collector);
  }
  tree.print(labels.words(), static_cast<bool>(baseline), output);
}

}  // namespace inlinegrind
