// EntryOrder sorts the entries and divides them into chunks. ChunkPrinters format the chunks in
// parallel, leaving gaps for names. NameCompressor fills the gaps in order, as the chunks get
// ready.

#include "formats/callgrind/graph_printer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "base/containers/prefetch.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/callgrind/callgrind.h"

namespace inlinegrind {
namespace {

/// Orders a graph's entries by nothing but their names and positions, so that the output does not
/// depend on the order of the input. Equal entries end up side by side.
class EntryOrder {
 public:
  EntryOrder(const Profile& profile, const CallGraph& graph)
      : profile_(profile),
        graph_(graph),
        rank_(graph.nodes.size()),
        keys_(graph.entries.size()),
        starts_(graph.nodes.size() + 1) {
    std::vector<std::tuple<std::string_view, std::string_view, std::string_view, NodeId>> nodes;
    for (const NodeId id : graph.nodes.ids()) {
      const CallGraph::Node& node = graph.nodes[id];
      nodes.emplace_back(node.name, profile.strings[node.file], profile.modules()[node.module].path,
                         id);
    }
    std::sort(nodes.begin(), nodes.end());
    for (uint32_t rank = 0; rank < nodes.size(); ++rank)
      rank_[std::get<NodeId>(nodes[rank])] = rank;

    for (const CallGraph::Entry& entry : graph.entries) ++starts_[rank_[entry.node] + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<uint32_t> next = starts_;
    for (const CallGraph::EntryId id : graph.entries.ids()) {
      const CallGraph::Entry& entry = graph.entries[id];
      keys_[next[rank_[entry.node]]++] = {entry.position.address, entry.position.line, id};
    }

    constexpr uint32_t kChunkEntries = 4096;
    for (uint32_t rank = 1; rank < starts_.size(); ++rank) {
      const uint32_t begun_at = chunk_ends_.empty() ? 0 : starts_[chunk_ends_.back()];
      if (starts_[rank] - begun_at >= kChunkEntries || rank == nodes.size())
        chunk_ends_.push_back(rank);
    }
  }

  /// The entries come in chunks of whole functions, which threads can work on apart.
  size_t chunks() const { return chunk_ends_.size(); }

  std::vector<CallGraph::EntryId> sorted_chunk(size_t chunk) {
    std::vector<CallGraph::EntryId> sorted;
    for (uint32_t rank = chunk == 0 ? 0 : chunk_ends_[chunk - 1]; rank < chunk_ends_[chunk];
         ++rank) {
      const std::span keys =
          std::span(keys_).subspan(starts_[rank], starts_[rank + 1] - starts_[rank]);
      std::sort(keys.begin(), keys.end(),
                [this](const Key& left, const Key& right) { return precedes(left, right); });
      for (const Key& key : keys) sorted.push_back(key.id);
    }
    return sorted;
  }

 private:
  struct Key {
    uint64_t address;
    uint32_t line;
    CallGraph::EntryId id;
  };

  bool precedes(const Key& left, const Key& right) const {
    if (const auto order =
            std::tie(left.address, left.line) <=> std::tie(right.address, right.line);
        order != 0)
      return order < 0;
    const CallGraph::Entry& first = graph_.entries[left.id];
    const CallGraph::Entry& second = graph_.entries[right.id];
    if (first.kind != second.kind) return first.kind < second.kind;
    if (first == second) return false;
    const auto details = [&](const CallGraph::Entry& entry) {
      return std::tuple(profile_.strings[graph_.file_of(entry.node, entry.position)],
                        entry.target ? rank_[entry.target] : 0, entry.target_position.address,
                        entry.target_position.line, profile_.strings[entry.position.file],
                        profile_.strings[entry.target_position.file]);
    };
    return details(first) < details(second);
  }

  const Profile& profile_;
  const CallGraph& graph_;
  IdVector<NodeId, uint32_t> rank_;
  std::vector<Key> keys_;
  /// The index of each function's first key, by rank, and the rank after each chunk's last.
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> chunk_ends_;
};

using EntryKind = CallGraph::Kind;

/// The lines of some functions. Names are left as gaps, because whether one is spelled out or only
/// numbered depends on all the text before it.
struct PrintedChunk {
  struct Gap {
    size_t at;
    NameKind kind;
    uint32_t index;
  };
  std::string text;
  std::vector<Gap> gaps;
};

class ChunkPrinter {
 public:
  ChunkPrinter(const CallGraph& graph, bool with_addresses)
      : graph_(graph), with_addresses_(with_addresses) {}

  PrintedChunk print(const std::vector<CallGraph::EntryId>& sorted) {
    // Entries lie all over a large graph. Asked for at once, they wait for memory together.
    for (const CallGraph::EntryId id : sorted) {
      prefetch_memory(&graph_.entries[id]);
      prefetch_memory(&graph_.counts[id]);
      graph_.costs[id.index()].prefetch();
    }
    std::vector<Cost> costs(graph_.costs.columns());
    for (auto next = sorted.begin(); next != sorted.end();) {
      const CallGraph::Entry& entry = graph_.entries[*next];
      JumpCounts counts;
      std::fill(costs.begin(), costs.end(), 0);
      for (; next != sorted.end() && graph_.entries[*next] == entry; ++next) {
        add_checked(counts.taken, graph_.counts[*next].taken);
        add_checked(counts.executed, graph_.counts[*next].executed);
        graph_.costs[next->index()].for_each(
            [&](size_t column, Cost cost) { add_checked(costs[column], cost); });
      }
      if (entry.kind != EntryKind::kSelf ||
          std::any_of(costs.begin(), costs.end(), [](Cost cost) { return cost != 0; }))
        print_entry(entry, costs, counts);
    }
    return {fmt::to_string(text_), std::move(gaps_)};
  }

 private:
  void print_entry(const CallGraph::Entry& entry, CostRow costs, JumpCounts counts) {
    if (entry.node != node_) {
      print_identity(node_ = entry.node, {"\nob=", "fl=", "fn="});
      file_ = graph_.nodes[node_].file;
    }
    if (const StringId file = graph_.file_of(node_, entry.position); file != file_) {
      print_name(file == graph_.nodes[node_].file ? "fe=" : "fi=", NameKind::kFile,
                 (file_ = file).index());
    }
    if (entry.kind == EntryKind::kSelf) return print_position(entry.position, costs);
    if (entry.kind == EntryKind::kCall) {
      print_identity(entry.target, {"cob=", "cfi=", "cfn="});
      // callgrind_annotate books the cost of "calls=0" as self cost.
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("calls={} "),
                     std::max<Cost>(counts.taken, 1));
    } else {
      print_jump(entry, counts);
    }
    print_position(entry.target_position, {});
    print_position(entry.position, entry.kind == EntryKind::kCall ? costs : CostRow());
  }

  void print_name(std::string_view field, NameKind kind, uint32_t index) {
    text_.append(field);
    gaps_.push_back({text_.size(), kind, index});
  }

  /// KCachegrind binds a function's id to the file and object in force at its first use, and takes
  /// a missing cfi= or cob= for the caller's. So all three are always written.
  void print_identity(NodeId id, const std::array<std::string_view, 3>& fields) {
    print_name(fields[0], NameKind::kObject, graph_.nodes[id].module.index());
    print_name(fields[1], NameKind::kFile, graph_.nodes[id].file.index());
    print_name(fields[2], NameKind::kFunction, id.index());
  }

  void print_jump(const CallGraph::Entry& jump, JumpCounts counts) {
    const bool leaves = jump.target != jump.node;
    const StringId file =
        leaves ? graph_.nodes[jump.target].file : graph_.file_of(jump.target, jump.target_position);
    if (file != file_) print_name("jfi=", NameKind::kFile, file.index());
    if (leaves) print_name("jfn=", NameKind::kFunction, jump.target.index());
    if (jump.kind == EntryKind::kJump) {
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("jump={} "), counts.taken);
    } else {
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("jcnd={}/{} "), counts.taken,
                     counts.executed);
    }
  }

  void print_position(const CallGraph::Position& position, CostRow costs) {
    if (with_addresses_) {
      std::array<char, 20> hex = {'0', 'x'};
      text_.append(hex.data(), std::to_chars(&hex[2], &hex.back(), position.address, 16).ptr);
      text_.push_back(' ');
    }
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), position.line);
    for (const Cost cost : costs) fmt::format_to(fmt::appender(text_), FMT_COMPILE(" {}"), cost);
    text_.push_back('\n');
  }

  const CallGraph& graph_;
  bool with_addresses_;
  fmt::memory_buffer text_;
  std::vector<PrintedChunk::Gap> gaps_;
  NodeId node_;
  StringId file_;
};

/// Writes "(7) name" into a name's first gap, and "(7)" into the others.
class NameCompressor {
 public:
  NameCompressor(const Profile& profile, const CallGraph& graph)
      : profile_(profile), graph_(graph) {}

  void write(const PrintedChunk& chunk, Output& output) {
    size_t written = 0;
    for (const PrintedChunk::Gap& gap : chunk.gaps) {
      output.write(std::string_view(chunk.text).substr(written, gap.at - written));
      written = gap.at;
      auto& references = references_.at(static_cast<size_t>(gap.kind));
      const auto [entry, is_new] = references.try_emplace(gap.index);
      if (is_new) {
        const std::string name = printable(trim(name_of(gap)));
        entry->second = fmt::format("({})\n", references.size());
        output.print("({}) {}\n", references.size(), name.empty() ? "???" : name);
      } else {
        output.write(entry->second);
      }
    }
    output.write(std::string_view(chunk.text).substr(written));
  }

 private:
  std::string_view name_of(const PrintedChunk::Gap& gap) const {
    if (gap.kind == NameKind::kFunction) return graph_.nodes[NodeId(gap.index)].name;
    if (gap.kind == NameKind::kFile) return profile_.strings[StringId(gap.index)];
    return object_path(profile_.modules()[ModuleId(gap.index)]);
  }

  const Profile& profile_;
  const CallGraph& graph_;
  std::array<absl::flat_hash_map<uint32_t, std::string>, 3> references_;
};

}  // namespace

void print_call_graph(const Profile& profile, const CallGraph& graph, bool with_addresses,
                      WorkerPool& pool, Output& output) {
  EntryOrder order(profile, graph);
  NameCompressor names(profile, graph);
  std::mutex writing;
  std::vector<std::optional<PrintedChunk>> waiting(order.chunks());
  size_t next = 0;
  pool.for_each(waiting.size(), [&](size_t chunk, size_t) {
    PrintedChunk printed = ChunkPrinter(graph, with_addresses).print(order.sorted_chunk(chunk));
    const std::lock_guard lock(writing);
    waiting[chunk] = std::move(printed);
    for (; next < waiting.size() && waiting[next]; ++next)
      names.write(*std::exchange(waiting[next], {}), output);
  });
}

}  // namespace inlinegrind
