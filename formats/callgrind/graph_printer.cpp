#include "formats/callgrind/graph_printer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace inlinegrind {
namespace {

using Kind = CallGraph::Kind;

/// Writes "(7) name" the first time and "(7)" after that.
template <class Key>
class NameCompressor {
 public:
  template <class Name>
  void print(std::string_view field, Key key, Name name, Output& output) {
    const auto [entry, is_new] = ids_.try_emplace(key, ids_.size() + 1);
    if (is_new) {
      const std::string text = printable(trim(name()));
      output.print("{}=({}) {}\n", field, entry->second, text.empty() ? "???" : text);
    } else {
      output.write(field);
      output.write(fmt::format(FMT_COMPILE("=({})\n"), entry->second));
    }
  }

 private:
  absl::flat_hash_map<Key, size_t> ids_;
};

class GraphPrinter {
 public:
  GraphPrinter(const Profile& profile, const CallGraph& graph, bool with_addresses, Output& output)
      : profile_(profile), graph_(graph), with_addresses_(with_addresses), output_(output) {}

  void print() {
    const std::vector<CallGraph::EntryId> sorted = sorted_entries();
    std::vector<Cost> costs(graph_.costs.columns());
    for (auto next = sorted.begin(); next != sorted.end();) {
      const CallGraph::Entry& entry = graph_.entries[*next];
      JumpCounts counts;
      std::fill(costs.begin(), costs.end(), 0);
      for (; next != sorted.end() && graph_.entries[*next] == entry; ++next) {
        add_checked(counts.taken, graph_.counts[*next].taken);
        add_checked(counts.executed, graph_.counts[*next].executed);
        for (size_t column = 0; column < costs.size(); ++column)
          add_checked(costs[column], graph_.costs[next->index()][column]);
      }
      if (entry.kind != Kind::kSelf ||
          std::any_of(costs.begin(), costs.end(), [](Cost cost) { return cost != 0; }))
        print_entry(entry, costs, counts);
    }
  }

 private:
  void print_entry(const CallGraph::Entry& entry, CostRow costs, JumpCounts counts) {
    if (entry.node != current_node_) begin_function(current_node_ = entry.node);
    const StringId file = file_of(entry.node, entry.position);
    if (file != current_file_)
      print_file(file == graph_.nodes[entry.node].file ? "fe" : "fi", current_file_ = file);
    const bool is_jump = entry.kind == Kind::kJump || entry.kind == Kind::kConditionalJump;
    if (entry.kind == Kind::kCall) print_call(entry, counts);
    if (is_jump) print_jump(entry, counts);
    print_line("", entry.position, is_jump ? CostRow() : costs);
  }

  StringId file_of(NodeId node, const CallGraph::Position& position) const {
    return position.file != kEmptyString ? position.file : graph_.nodes[node].file;
  }

  std::vector<CallGraph::EntryId> sorted_entries() const {
    std::vector<NodeId> nodes;
    for (const NodeId node : graph_.nodes.ids()) nodes.push_back(node);
    const auto identity = [&](NodeId id) {
      const CallGraph::Node& node = graph_.nodes[id];
      return std::tuple<std::string_view, std::string_view, std::string_view>(
          node.name, profile_.strings[node.file], profile_.modules()[node.module].path);
    };
    std::stable_sort(nodes.begin(), nodes.end(),
                     [&](NodeId left, NodeId right) { return identity(left) < identity(right); });
    IdVector<NodeId, uint32_t> rank(nodes.size());
    for (uint32_t index = 0; index < nodes.size(); ++index) rank[nodes[index]] = index;

    struct Key {
      uint64_t address;
      uint32_t line;
      CallGraph::EntryId id;
    };
    // Sorting each function's entries apart keeps the work in the cache.
    std::vector<uint32_t> ends(nodes.size() + 1);
    for (const CallGraph::Entry& entry : graph_.entries) ++ends[rank[entry.node] + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<Key> keys(graph_.entries.size());
    for (const CallGraph::EntryId id : graph_.entries.ids()) {
      const CallGraph::Entry& entry = graph_.entries[id];
      keys[ends[rank[entry.node]]++] = {entry.position.address, entry.position.line, id};
    }
    const auto details = [&](CallGraph::EntryId id) {
      const CallGraph::Entry& entry = graph_.entries[id];
      return std::tuple(profile_.strings[file_of(entry.node, entry.position)], entry.kind,
                        entry.target ? rank[entry.target] : 0, entry.target_position.address,
                        entry.target_position.line, profile_.strings[entry.position.file],
                        profile_.strings[entry.target_position.file]);
    };
    const auto before = [&](const Key& left, const Key& right) {
      const auto order = std::tie(left.address, left.line) <=> std::tie(right.address, right.line);
      if (order != 0) return order < 0;
      return !(graph_.entries[left.id] == graph_.entries[right.id]) &&
             details(left.id) < details(right.id);
    };
    for (size_t index = 0; index < nodes.size(); ++index) {
      std::sort(keys.begin() + (index == 0 ? 0 : ends[index - 1]), keys.begin() + ends[index],
                before);
    }
    std::vector<CallGraph::EntryId> sorted(keys.size());
    std::transform(keys.begin(), keys.end(), sorted.begin(), [](const Key& key) { return key.id; });
    return sorted;
  }

  /// The machine-code view runs objdump on this path, so it is that of the file that was read.
  std::string object_path(ModuleId id) const {
    const Module& module = profile_.modules()[id];
    return module.found_at.empty() ? module.path : module.found_at;
  }

  void print_file(std::string_view field, StringId file) {
    files_.print(
        field, file, [&] { return profile_.strings[file]; }, output_);
  }

  /// KCachegrind binds a function's id to the file and object in force at its first use, and takes
  /// a missing cfi= or cob= for the caller's. So all three are always written.
  void print_identity(NodeId id, const std::array<std::string_view, 3>& fields) {
    const CallGraph::Node& node = graph_.nodes[id];
    objects_.print(
        fields[0], node.module, [&] { return object_path(node.module); }, output_);
    print_file(fields[1], node.file);
    functions_.print(
        fields[2], id, [&] { return std::string_view(node.name); }, output_);
  }

  void begin_function(NodeId node) {
    output_.write("\n");
    print_identity(node, {"ob", "fl", "fn"});
    current_file_ = graph_.nodes[node].file;
  }

  // callgrind_annotate books the cost of "calls=0" as self cost.
  void print_call(const CallGraph::Entry& call, JumpCounts counts) {
    print_identity(call.target, {"cob", "cfi", "cfn"});
    print_line(fmt::format(FMT_COMPILE("calls={} "), std::max<Cost>(counts.taken, 1)),
               call.target_position, {});
  }

  void print_jump(const CallGraph::Entry& jump, JumpCounts counts) {
    const bool leaves = jump.target != jump.node;
    const StringId file =
        leaves ? graph_.nodes[jump.target].file : file_of(jump.target, jump.target_position);
    if (file != current_file_) print_file("jfi", file);
    if (leaves)
      functions_.print(
          "jfn", jump.target, [&] { return std::string_view(graph_.nodes[jump.target].name); },
          output_);
    print_line(jump.kind == Kind::kJump
                   ? fmt::format(FMT_COMPILE("jump={} "), counts.taken)
                   : fmt::format(FMT_COMPILE("jcnd={}/{} "), counts.taken, counts.executed),
               jump.target_position, {});
  }

  void print_line(std::string_view start, const CallGraph::Position& position, CostRow costs) {
    line_.clear();
    line_.append(start);
    if (with_addresses_)
      fmt::format_to(fmt::appender(line_), FMT_COMPILE("0x{:x} "), position.address);
    line_.append(std::string_view(fmt::format_int(position.line).c_str()));
    for (const Cost cost : costs) fmt::format_to(fmt::appender(line_), FMT_COMPILE(" {}"), cost);
    line_.push_back('\n');
    output_.write({line_.data(), line_.size()});
  }

  const Profile& profile_;
  const CallGraph& graph_;
  bool with_addresses_;
  Output& output_;
  NameCompressor<ModuleId> objects_;
  NameCompressor<StringId> files_;
  NameCompressor<NodeId> functions_;
  NodeId current_node_;
  StringId current_file_;
  fmt::memory_buffer line_;
};

}  // namespace

void print_call_graph(const Profile& profile, const CallGraph& graph, bool with_addresses,
                      Output& output) {
  GraphPrinter(profile, graph, with_addresses, output).print();
}

}  // namespace inlinegrind
