// Writes one line for each distinct stack, in byte order, as stackcollapse-perf.pl does.
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/containers/growing_array.h"
#include "base/containers/prefetch.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/folded/folded.h"
#include "model/stack_walk.h"
#include "names/names.h"
#include "passes/events/input_events.h"

namespace inlinegrind {
namespace {

struct FoldedOptions {
  bool mark_inlines = false;
  bool mark_kernel = false;
  bool mark_jit = false;
  bool show_pid = false;
  bool show_tid = false;
  bool show_addresses = false;
  bool show_lines = false;
};

/// Replaces whatever in a name would be read as a separator or a count.
std::string as_folded_word(std::string_view text) {
  std::string word = printable(trim(text));
  std::replace(word.begin(), word.end(), ';', ':');
  // flamegraph.pl would take a last " 12" for a second count.
  const size_t blank = word.rfind(' ');
  if (blank != std::string::npos && is_digit(word[blank + 1]) &&
      word.find_first_not_of("0123456789.", blank + 1) == std::string::npos)
    word[blank] = '_';
  return word.empty() ? "[unknown]" : word;
}

std::string id_text(std::optional<int32_t> id) { return id ? std::to_string(*id) : "?"; }

/// The words of folded lines, spelled as users of stackcollapse-perf.pl know them.
class FrameLabels {
 public:
  FrameLabels(const Profile& profile, const FoldedOptions& options)
      : profile_(profile), options_(options) {}

  /// One for each frame, outermost first.
  std::span<const StringId> of_location(LocationId id, bool in_java) {
    Words& labels = by_location_.at(in_java ? 1 : 0).grown_to(id);
    if (!labels.empty()) return labels;
    const Location& location = profile_.locations[id];
    for (FrameId at = location.frame; at; at = profile_.frames[at].inlined_into) {
      const Frame& frame = profile_.frames[at];
      StringId& label = by_function_[{frame.function, location.module,
                                      static_cast<bool>(frame.inlined_into), in_java}];
      if (!label || options_.show_addresses || options_.show_lines)
        label = words_.intern(label_of(location, at, in_java));
      labels.push_back(label);
    }
    std::reverse(labels.begin(), labels.end());
    return labels;
  }

  void expect(LocationId id, bool in_java) {
    prefetch_memory(&by_location_.at(in_java ? 1 : 0).grown_to(id));
  }

  /// Null if the samples have no thread.
  StringId of_thread(const Labels& labels) {
    if (!labels.thread && !options_.show_pid && !options_.show_tid) return {};
    std::string name(labels.thread ? profile_.strings[labels.thread] : "");
    if (options_.show_pid || options_.show_tid) name += "-" + id_text(labels.pid);
    if (options_.show_tid) name += "/" + id_text(labels.tid);
    std::replace(name.begin(), name.end(), ' ', '_');
    return words_.intern(as_folded_word(name));
  }

  bool is_java(const Labels& labels) const {
    return labels.thread && profile_.strings[labels.thread].starts_with("java");
  }

  /// For a sample with neither thread nor stack.
  StringId placeholder() { return words_.intern("[unknown]"); }

  const StringPool& words() const { return words_; }

 private:
  using Words = absl::InlinedVector<StringId, 4>;

  std::string label_of(const Location& location, FrameId id, bool in_java) const {
    const Frame& frame = profile_.frames[id];
    const ModuleKind kind = profile_.modules()[location.module].kind;
    std::string_view name = profile_.name_of(frame.function);
    if (profile_.functions[frame.function].kind == FunctionKind::kTruncation)
      name = profile_.linkage_name_of(frame.function);

    std::string label;
    if (profile_.functions[frame.function].is_unresolved() && options_.show_addresses) {
      label = fmt::format("{} <{:x}>]", name.substr(0, name.size() - 1), location.shown_address());
    } else if (const size_t context = name.find('\'');
               profile_.functions[frame.function].from_call_graph &&
               context != std::string_view::npos) {
      label = std::string(without_signature(name.substr(0, context))).append(name.substr(context));
    } else {
      label = without_signature(name);
      if (in_java && label.starts_with('L') && contains(label, "/")) label.erase(0, 1);
    }
    if (options_.show_lines && frame.file != kEmptyString)
      label += fmt::format(":{}:{}", base_name(profile_.strings[frame.file]), frame.line);
    label = as_folded_word(label);

    // flamegraph.pl understands one mark a frame.
    if (frame.inlined_into && (options_.mark_inlines || kind == ModuleKind::kJit))
      return label + "_[i]";
    if (options_.mark_kernel && is_kernel(kind)) return label + "_[k]";
    return options_.mark_jit && is_jit(kind) ? label + "_[j]" : label;
  }

  const Profile& profile_;
  const FoldedOptions& options_;
  StringPool words_;
  std::array<IdVector<LocationId, Words>, 2> by_location_;
  absl::flat_hash_map<std::tuple<FunctionId, ModuleId, bool, bool>, StringId> by_function_;
};

// Sorting whole lines would compare long common prefixes again and again. Instead the distinct
// words are ranked once, both as the end of a line and with a ';' after them, and each node's
// children are sorted by rank. A depth-first walk then prints the lines in byte order.

/// A node's own line, or all the lines below it. Others may sort between the two: "a" < "a.b" <
/// "a;c".
struct Item {
  size_t prefix_length;
  uint32_t rank;
  uint32_t node;
  bool descends;
};

/// Each word gets two ranks: one as the end of a line, and one with a ';' after it.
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

/// The distinct lines as a tree of words, so that sorting and printing build no line twice.
/// Node 0 is the root.
class WordTree {
 public:
  struct Node {
    StringId word;
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
    Cost weight = 0;
    Cost baseline = 0;
  };

  /// Most nodes have few children, which were made a moment ago. So the first few are searched, and
  /// only the later ones are hashed.
  uint32_t child(uint32_t parent, StringId word) {
    constexpr size_t kSearched = 8;
    const auto next = static_cast<uint32_t>(nodes_.size());
    uint32_t* link = &nodes_[parent].first_child;
    size_t searched = 0;
    for (; *link != 0 && searched < kSearched; link = &nodes_[*link].next_sibling, ++searched) {
      if (nodes_[*link].word == word) return *link;
    }
    if (searched == kSearched) {
      const auto [entry, is_new] = later_children_.try_emplace({parent, word}, next);
      if (!is_new) return entry->second;
    }
    nodes_.push_back({word, 0, std::exchange(*link, next)});
    return next;
  }

  Node& operator[](uint32_t node) { return nodes_[node]; }
  /// With `two_columns`, each line has the baseline's weight before its own.
  void print(const StringPool& words, bool two_columns, Output& output) const {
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
    // Nodes that are printed together were made together, so a block of them asks for its words.
    constexpr uint32_t kBlock = 64;
    std::vector<bool> is_expected(nodes_.size() / kBlock + 1);
    const auto expect_words = [&](size_t block) {
      if (is_expected[block]) return;
      is_expected[block] = true;
      for (size_t at = std::max<size_t>(block * kBlock, 1);
           at < std::min((block + 1) * kBlock, nodes_.size()); ++at) {
        prefetch_memory(words[nodes_[at].word].data());
        prefetch_memory(&ranks[size_t{2} * nodes_[at].word.index()]);
      }
    };
    for (add_children(0); !waiting.empty();) {
      const Item item = waiting.back();
      waiting.pop_back();
      expect_words(item.node / kBlock);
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

 private:
  GrowingArray<Node> nodes_{1, {}};
  absl::flat_hash_map<std::pair<uint32_t, StringId>, uint32_t> later_children_;
};

/// Adds the stacks of one root to the tree.
struct LineCollector {
  void expect(LocationId /*caller*/, LocationId location) { labels.expect(location, in_java); }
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
    if (event == shown || profile.events()[event].is_baseline() ||
        profile.events().counts_samples(event) ||
        hybrid_sum_name(profile.events()[event].name) == profile.events()[shown].name)
      continue;
    names.append(names.empty() ? "" : ", ").append(profile.events()[event].name);
  }
  if (!names.empty()) {
    context.diagnostics.note("folded stacks show {} only; left out: {} (--event-filter chooses)",
                             profile.events()[shown].name, names);
  }
}

void write_folded(const WriteContext& context, const FoldedOptions& options, Output& output) {
  const Profile& profile = context.profile;
  const auto [event, baseline] = context.measure();
  note_events_left_out(context);

  FrameLabels labels(profile, options);
  using Root = std::pair<StringId, bool>;
  IdVector<LabelsId, Root> roots;
  for (const Labels& thread : profile.labels)
    roots.push({labels.of_thread(thread), labels.is_java(thread)});
  std::map<Root, std::vector<SampleId>> by_root;
  for (const SampleId sample : context.measure().samples_with_cost(profile))
    by_root[roots[profile.samples()[sample].labels]].push_back(sample);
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

}  // namespace

Writer configure_folded(const OptionValues& options) {
  const FoldedOptions chosen{
      .mark_inlines = options.has(option::kMarkInlines),
      .mark_kernel = options.has(option::kKernel) || options.has(option::kAll),
      .mark_jit = options.has(option::kJit) || options.has(option::kAll),
      .show_pid = options.has(option::kPid),
      .show_tid = options.has(option::kTid),
      .show_addresses = options.has(option::kAddrs),
      .show_lines = options.has(option::kContext) || options.has(option::kSrcline)};
  return {[chosen](const WriteContext& context, Output& output) {
    write_folded(context, chosen, output);
  }};
}

}  // namespace inlinegrind
