// The file has a tree of calls, a list of the node that each sample fell in, and the microseconds
// between samples. The tree is a flat list under "nodes", linked by "children" or by "parent". The
// older form, which the v8-profiler packages write, nests it under "head" and has "timestamps".

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/containers/growing_array.h"
#include "base/text/text.h"
#include "formats/common/json_reader.h"
#include "formats/common/tree_import.h"
#include "formats/cpuprofile/cpuprofile.h"

namespace inlinegrind {
namespace {

/// Node writes a file for each thread: CPU.DATE.TIME.PID.THREAD.SEQUENCE.cpuprofile.
Labels labels_in_node_file_name(std::string_view path) {
  std::string_view name = base_name(path);
  if (take_until(name, '.') != "CPU" || !parse_number(take_until(name, '.')) ||
      !parse_number(take_until(name, '.'))) {
    return {};
  }
  const auto pid = parse_number<int32_t>(take_until(name, '.'));
  const auto tid = parse_number<int32_t>(take_until(name, '.'));
  return pid && tid ? Labels{.pid = pid, .tid = tid} : Labels();
}

struct CallFrame {
  std::string name;
  std::string url;
  uint32_t line = 0;

  auto key() const { return std::tie(name, url, line); }
  bool operator==(const CallFrame&) const = default;
};

class CpuprofileReader {
 public:
  CpuprofileReader(Input& input, const ReadContext& context)
      : input_(input), profile_(context.profile), import_(input, context) {}

  void read() {
    read_json(input_, [&](JsonReader& json) { read_profile(json); });
    for (const NodeId node : nodes_.ids()) {
      const std::optional<int32_t> id = nodes_[node].id;
      if (!has_plain_ids_ && id && !by_id_.try_emplace(*id, node).second)
        throw Error("two nodes have the id {}", *id);
    }
    for (const auto& [parent, child] : links_) {
      Node& node = nodes_[node_with_id(child)];
      const NodeId caller = node_with_id(parent);
      if (node.parent && node.parent != caller) throw Error("node {} has two parents", child);
      node.parent = caller;
    }
    // In the order of the file, each node's parent has just been seen.
    for (const NodeId node : nodes_.ids()) stack_of(node);
    labels_ = profile_.labels.intern(labels_in_node_file_name(input_.path()));
    if (samples_.empty()) {
      add_hit_counts();
    } else {
      add_samples();
    }
    import_.finish();
  }

 private:
  using NodeId = Id<struct CpuprofileNodeTag>;
  struct Node {
    std::optional<int32_t> id;
    LocationId location;
    NodeId parent;
    StackId stack;
    /// It stands for the whole thread, and so is on no stack but its own.
    bool is_root = false;
    double hits = 0;
  };
  static constexpr double kNanosPerMicro = 1e3;

  void read_profile(JsonReader& json) {
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "profile") read_profile(json);  // as the inspector's Profiler.stop answers
      if (name == "nodes") json.list([&] { read_node(json, false); });
      if (name == "head") read_node(json, true);
      if (name == "startTime") start_ = json.number();
      if (name == "samples") {
        json.numbers([&](double id) {
          import_.hold(sizeof(int32_t));
          samples_.push_back(to_id(id));
        });
      }
      if (name == "timeDeltas" || name == "timestamps") {
        has_deltas_ = name == "timeDeltas";
        times_ = {};
        json.numbers([&](double time) {
          if (std::isnan(time)) throw Error("expected a number");
          import_.hold(sizeof(double));
          times_.push_back(time);
        });
      }
    });
  }

  static int32_t to_id(double number) {
    if (!(std::abs(number) < 0x1p31)) throw Error("expected the id of a node");
    return static_cast<int32_t>(number);
  }

  /// Lines count from 0, except in the nested form.
  static void read_call_frame(JsonReader& json, std::string_view name, bool is_nested,
                              CallFrame& frame) {
    if (name == "functionName") frame.name = json.string();
    if (name == "url") frame.url = json.string();
    if (name == "lineNumber") frame.line = positive_or_zero(json.number() + (is_nested ? 0 : 1));
  }

  LocationId location_of(const CallFrame& frame) {
    LocationId& location = locations_[frame];
    if (location) return location;
    const Function function{
        .name = import_.text(frame.name), .file = import_.file(frame.url), .line = frame.line};
    return location = import_.location_of(import_.frame(function, frame.line));
  }

  NodeId read_node(JsonReader& json, bool is_nested) {
    const NodeId node = nodes_.push({});
    import_.hold(4 * sizeof(Node));
    CallFrame frame;
    std::optional<int32_t> id;
    std::optional<int32_t> parent;
    std::vector<int32_t> children;
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "callFrame") {
        json.object([&](std::string_view field) {
          if (!json.take_null()) read_call_frame(json, field, is_nested, frame);
        });
      } else if (name == "id") {
        id = to_id(json.number());
      } else if (name == "parent") {
        parent = to_id(json.number());
      } else if (name == "hitCount") {
        nodes_[node].hits = json.number();
      } else if (name == "children" && is_nested) {
        json.list([&] {
          const NodeId child = read_node(json, true);
          nodes_[child].parent = node;
        });
      } else if (name == "children") {
        json.numbers([&](double child) {
          import_.hold(3 * sizeof(int32_t));
          children.push_back(to_id(child));
        });
      } else {
        read_call_frame(json, name, is_nested, frame);
      }
    });
    if (!id && !is_nested) throw Error("a node has no id");
    nodes_[node].id = id;
    has_plain_ids_ = has_plain_ids_ && id == int64_t{node.index()} + 1;
    for (const int32_t child : children) links_.emplace_back(*id, child);
    if (id && parent) links_.emplace_back(*parent, *id);
    nodes_[node].is_root = trim(frame.name) == "(root)";
    nodes_[node].location = location_of(frame);
    return node;
  }

  NodeId node_with_id(int32_t id) const {
    if (has_plain_ids_ && id > 0 && static_cast<size_t>(id) <= nodes_.size()) return NodeId(id - 1);
    const auto found = by_id_.find(id);
    if (found == by_id_.end()) throw Error("node {} is used but not defined", id);
    return found->second;
  }

  StackId stack_of(NodeId leaf) {
    if (nodes_[leaf].stack) return nodes_[leaf].stack;
    path_.assign(1, leaf);
    NodeId above = nodes_[leaf].parent;
    for (; above && !nodes_[above].stack && !nodes_[above].is_root; above = nodes_[above].parent) {
      if (path_.size() == nodes_.size()) throw Error("a node is its own ancestor");
      path_.push_back(above);
    }
    StackId stack = above && !nodes_[above].is_root ? nodes_[above].stack : StackId();
    for (auto node = path_.rbegin(); node != path_.rend(); ++node)
      stack = nodes_[*node].stack = import_.extend(stack, nodes_[*node].location);
    return stack;
  }

  void add_hit_counts() {
    const EventId count = import_.event("samples", "count");
    for (const NodeId node : nodes_.ids()) {
      if (nodes_[node].hits != 0)
        import_.add({stack_of(node), labels_}, {{count, nodes_[node].hits}});
    }
  }

  /// Leaves each sample's time in `times_`, in order, and the time before the first in `start_`.
  void settle_times() {
    if (has_deltas_) {
      times_[0] += start_;
      std::partial_sum(times_.begin(), times_.end(), times_.begin());
    } else {
      // Here "startTime" is in seconds, often whole ones. But the start may head the timestamps.
      start_ = *std::ranges::min_element(times_);
      if (times_.size() == samples_.size() + 1) {
        std::shift_left(times_.begin(), times_.end(), 1);
        times_.resize(samples_.size());
      }
    }
    if (times_.size() != samples_.size())
      throw Error("there are {} samples, but {} times", samples_.size(), times_.size());
    // V8 takes samples from two queues, so a few come late. They are moved back, as far as needed.
    size_t moves_left = 16 * times_.size();
    for (size_t next = 1; next < times_.size(); ++next) {
      for (size_t at = next; at > 0 && times_[at] < times_[at - 1] && moves_left > 0; --at) {
        std::swap(times_[at], times_[at - 1]);
        std::swap(samples_[at], samples_[at - 1]);
        --moves_left;
      }
    }
  }

  void add_samples() {
    const EventId time = times_.empty() ? EventId() : import_.event("time", "microseconds");
    const EventId count = import_.event("samples", "count");
    if (time) settle_times();
    double last = std::rint(start_);
    // V8 numbers its nodes from 1, so the ids themselves can serve as the places of their sums.
    const size_t summed_ids = import_.needs_each_sample() ? 0 : 2 * nodes_.size();
    NodeSums sums;
    for (size_t index = 0; index < samples_.size(); ++index) {
      const int32_t id = samples_[index];
      const double now = time ? std::max(last, std::rint(times_[index])) : last;
      const double passed = now - std::exchange(last, now);
      if (static_cast<size_t>(id) < summed_ids) {
        sums.add(id, passed, 1);
        continue;
      }
      TreeSample sample{stack_of(node_with_id(id)), labels_};
      if (time) sample.time = whole_nanos(now * kNanosPerMicro);
      import_.add(sample, {{time, passed}, {count, 1}});
    }
    sums.take([&](size_t id, double passed, double samples) {
      import_.add({stack_of(node_with_id(static_cast<int32_t>(id))), labels_},
                  {{time, passed}, {count, samples}});
    });
  }

  Input& input_;
  Profile& profile_;
  TreeImport import_;
  LabelsId labels_;
  IdVector<NodeId, Node> nodes_;
  absl::flat_hash_map<CallFrame, LocationId, ValueHash> locations_;
  /// Whether each node's id is its place in the file, from 1, as it is in V8's own files. If not,
  /// `by_id_` has them.
  bool has_plain_ids_ = true;
  absl::flat_hash_map<int32_t, NodeId> by_id_;
  /// The ids of a parent and its child.
  std::vector<std::pair<int32_t, int32_t>> links_;
  std::vector<NodeId> path_;
  GrowingArray<int32_t> samples_;
  /// Microseconds.
  GrowingArray<double> times_;
  double start_ = 0;
  bool has_deltas_ = false;
};

}  // namespace

bool is_cpuprofile(std::string_view head) {
  // A sampled heap profile has "head" too, but with a "callFrame" in it.
  return has_json_member(head, {"nodes", "callFrame"}) || has_json_member(head, {"timeDeltas"}) ||
         has_json_member(head, {"profile", "nodes", "callFrame"}) ||
         has_json_member(head, {"head", "functionName"});
}

void read_cpuprofile(Input& input, const ReadContext& context) {
  CpuprofileReader(input, context).read();
}

}  // namespace inlinegrind
