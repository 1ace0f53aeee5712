// The file has a list of frames and a profile for each thread. A sampled profile lists whole stacks
// and their weights. An evented one tells when each frame opens and closes. Both come down to
// spans, one after another, in each of which one stack was running. The frames often stand last in
// the file, so the stacks are first gathered in a tree of their numbers.

#include <algorithm>
#include <cmath>

#include "base/containers/growing_array.h"
#include "base/text/text.h"
#include "formats/common/json_reader.h"
#include "formats/common/tree_import.h"
#include "formats/speedscope/speedscope.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

class SpeedscopeReader {
 public:
  SpeedscopeReader(Input& input, const ReadContext& context)
      : input_(input), context_(context), import_(input, context) {}

  void read() {
    read_json(input_, [&](JsonReader& json) {
      json.object([&](std::string_view name) {
        if (name == "profiles") json.list([&] { read_thread(json); });
        if (name != "shared") return;
        json.object([&](std::string_view table) {
          if (table == "frames") json.list([&] { read_frame(json); });
        });
      });
    });
    for (const Node& node : nodes_) {
      if (node.frame >= frames_.size()) throw Error("frame {} is used but not defined", node.frame);
      stacks_.push(import_.extend(stack_of(node.caller), frames_[node.frame]));
    }
    // Weights without a unit go by the name that a count of samples would have.
    counts_samples_ =
        std::ranges::none_of(threads_, [](const Thread& one) { return !is_measured(one.unit); });
    for (const Thread& thread : threads_) add(thread);
    import_.finish();
  }

 private:
  using NodeId = Id<struct SpeedscopeNodeTag>;
  struct Node {
    NodeId caller;
    uint32_t frame = 0;
  };
  struct Thread {
    std::string name;
    std::string unit;
    bool is_evented = false;
    double start = 0;
    std::optional<double> end;
    /// For each span, its stack. With it goes its weight or, if evented, the time at which it
    /// starts.
    GrowingArray<NodeId> stacks;
    GrowingArray<double> values;
  };

  void read_frame(JsonReader& json) {
    Function function;
    uint32_t line = 0;
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "name") function.name = import_.text(json.string());
      if (name == "file") function.file = import_.file(json.string());
      if (name == "line") line = positive_or_zero(json.number());
    });
    frames_.push_back(import_.location_of(import_.frame(function, line)));
  }

  static uint32_t to_frame(double number) {
    if (!(number >= 0 && number < 0x1p32)) throw Error("expected the number of a frame");
    return static_cast<uint32_t>(number);
  }

  /// Makes `frame` the entry of `path_` at `depth`, which is at most its size.
  NodeId enter(size_t depth, uint32_t frame) {
    if (depth < path_.size() && nodes_[path_[depth]].frame == frame) return path_[depth];
    check_stack_depth(depth + 1);
    path_.resize(depth);
    const NodeId caller = depth == 0 ? NodeId() : path_.back();
    const auto [known, is_new] =
        callees_.try_emplace(uint64_t{caller.index()} << 32 | frame, nodes_.size());
    if (is_new) {
      import_.hold(4 * sizeof(Node));
      nodes_.push({caller, frame});
    }
    return path_.emplace_back(known->second);
  }

  /// A stack that was seen before costs one look-up, not one for each frame.
  void read_sample(JsonReader& json, Thread& thread) {
    numbers_.clear();
    json.numbers([&](double frame) {
      numbers_.push_back(to_frame(frame));
      check_stack_depth(numbers_.size());
    });
    import_.hold(sizeof(NodeId));
    if (numbers_.empty()) return thread.stacks.push_back({});
    const absl::string_view key(reinterpret_cast<const char*>(numbers_.data()),
                                numbers_.size() * sizeof(uint32_t));
    auto known = leaves_.find(key);
    if (known == leaves_.end()) {
      import_.hold(key.size() + 2 * sizeof(*known));
      NodeId leaf;
      for (size_t depth = 0; depth < numbers_.size(); ++depth) leaf = enter(depth, numbers_[depth]);
      const std::string_view kept = keys_.keep({key.data(), key.size()});
      known = leaves_.emplace(absl::string_view(kept.data(), kept.size()), leaf).first;
    }
    thread.stacks.push_back(known->second);
  }

  void read_event(JsonReader& json, Thread& thread) {
    std::optional<bool> opens;
    std::optional<double> at;
    std::optional<uint32_t> frame;
    json.object([&](std::string_view name) {
      if (name == "at") at = json.number();
      if (name == "frame") frame = to_frame(json.number());
      if (name != "type") return;
      if (const std::string_view type = json.string(); type == "O" || type == "C")
        opens = type == "O";
    });
    if (!opens || !at || !frame) throw Error("an event lacks its type, its time or its frame");
    if (!thread.values.empty() && *at < thread.values.end()[-1])
      throw Error("the event at {} comes after one at {}", *at, thread.values.end()[-1]);
    if (*opens) {
      enter(path_.size(), *frame);
    } else if (path_.empty() || nodes_[path_.back()].frame != *frame) {
      throw Error("frame {} is closed, but is not the innermost open one", *frame);
    } else {
      path_.pop_back();
    }
    if (thread.values.empty() || *at != thread.values.end()[-1]) {
      import_.hold(sizeof(NodeId) + sizeof(double));
      thread.values.push_back(*at);
      thread.stacks.resize(thread.values.size());
    }
    thread.stacks.end()[-1] = path_.empty() ? NodeId() : path_.back();
  }

  void read_thread(JsonReader& json) {
    import_.hold(2 * sizeof(Thread));
    Thread& thread = threads_.emplace_back();
    bool is_sampled = false;
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "name") import_.hold((thread.name = json.string()).size());
      if (name == "unit") import_.hold((thread.unit = json.string()).size());
      if (name == "startValue") thread.start = json.number();
      if (name == "endValue") thread.end = json.number();
      if (name != "events" && name != "samples" && name != "weights") return;
      if (thread.is_evented || (name == "events" && is_sampled))
        throw Error("a profile has both samples and events");
      (name == "events" ? thread.is_evented : is_sampled) = true;
      path_.clear();
      if (name == "events") json.list([&] { read_event(json, thread); });
      if (name == "samples") json.list([&] { read_sample(json, thread); });
      if (name != "weights") return;
      json.numbers([&](double weight) {
        if (!(weight >= 0)) throw Error("a weight is negative or missing");
        import_.hold(sizeof(double));
        thread.values.push_back(weight);
      });
    });
    if (thread.stacks.size() != thread.values.size()) {
      throw Error("there are {} samples, but {} weights", thread.stacks.size(),
                  thread.values.size());
    }
  }

  StackId stack_of(NodeId node) const { return node ? stacks_[node] : StackId(); }

  /// py-spy's names are `Process 12 Thread 0x7F01 "MainThread"`, with or without the process. Their
  /// numbers differ from run to run, so they are taken out.
  LabelsId labels_of(std::string_view name) {
    Labels labels;
    std::string_view rest = name;
    std::optional<int32_t> pid;
    if (consume_prefix(rest, "Process ")) pid = parse_number<int32_t>(take_until(rest, ' '));
    if (consume_prefix(rest, "Thread ")) {
      const std::string_view id = take_until(rest, ' ');
      if (consume_prefix(rest, "\"") && consume_suffix(rest, "\"")) {
        labels = {.pid = pid, .tid = parse_number<int32_t>(id)};
        name = rest.empty() ? "Thread" : rest;
      }
    }
    if (!name.empty()) labels.thread = import_.text(name);
    return context_.profile.labels.intern(labels);
  }

  /// A span may be long, so --time takes just the part of it that it covers.
  void add_span(TreeSample sample, uint64_t begin, uint64_t end, EventId time, EventId count) {
    const Selection& wanted = context_.builder.selection();
    for (uint64_t edge : {wanted.from.value_or(0), wanted.to.value_or(0), end}) {
      if (edge > end || (edge <= begin && edge != end)) continue;
      sample.duration = edge - begin;
      // The part that ends where the wanted ones begin is not among them.
      sample.time = edge == wanted.from && edge > begin ? edge - 1 : edge;
      import_.add(sample,
                  {{time, static_cast<double>(sample.duration)}, {count, edge == end ? 1.0 : 0.0}});
      if ((begin = edge) == end) return;
    }
  }

  void add(const Thread& thread) {
    const LabelsId labels = labels_of(thread.name);
    const auto nanos = static_cast<double>(units_per(thread.unit, "nanoseconds"));
    const auto bytes = static_cast<double>(units_per(thread.unit, "bytes"));
    const EventId event = nanos != 0   ? import_.event("time", "nanoseconds")
                          : bytes != 0 ? import_.event("space", "bytes")
                                       : import_.event("samples", "count");
    const EventId count = nanos != 0 && counts_samples_ && !thread.is_evented
                              ? import_.event("samples", "count")
                              : EventId();
    // Rounding the sum of the weights, not each weight, keeps the total. Adding the start only then
    // keeps the digits that a time since the epoch would leave no room for.
    const double origin =
        thread.is_evented && !thread.values.empty() ? thread.values[0] : thread.start;
    const uint64_t start = whole_nanos(origin * nanos);
    // A relative --time counts from the first time that it is shown.
    if (nanos != 0) import_.add({{}, labels, start}, {});
    double end = 0;
    // What the last addition rounded away. Over a million samples it would add up (Kahan's sum).
    double excess = 0;
    const bool needs_each = import_.needs_each_sample();
    for (size_t index = 0; index < thread.stacks.size(); ++index) {
      const double begin = end;
      if (!thread.is_evented) {
        const double weight = thread.values[index] - excess;
        end = std::max(begin, begin + weight);
        excess = (end - begin) - weight;
      } else if (index + 1 < thread.values.size()) {
        end = thread.values[index + 1] - origin;
      } else {
        end = std::max(end, thread.end.value_or(origin) - origin);
      }
      // Between events, no open frame means that the thread was idle.
      if (thread.is_evented && !thread.stacks[index]) continue;
      const NodeId node = thread.stacks[index];
      // The first place is for the empty stack.
      const size_t place = node ? node.index() + size_t{1} : 0;
      if (nanos == 0) {
        const double weight = thread.is_evented ? end - begin : thread.values[index];
        sums_.add(place, weight * std::max(bytes, 1.0), 0);
        continue;
      }
      const uint64_t from = whole_nanos(begin * nanos);
      const uint64_t to = whole_nanos(end * nanos);
      if (needs_each) {
        add_span({stack_of(node), labels}, start + from, start + to, event, count);
      } else {
        sums_.add(place, static_cast<double>(to - from), 1);
      }
    }
    sums_.take([&](size_t place, double weight, double samples) {
      import_.add({stack_of(place != 0 ? NodeId(place - 1) : NodeId()), labels},
                  {{event, weight}, {count, samples}});
    });
  }

  Input& input_;
  const ReadContext& context_;
  TreeImport import_;
  NodeSums sums_;
  std::vector<LocationId> frames_;
  std::vector<Thread> threads_;
  IdVector<NodeId, Node> nodes_;
  /// By the caller's node and the frame.
  absl::flat_hash_map<uint64_t, NodeId> callees_;
  /// The nodes of the last stack, outermost first.
  std::vector<NodeId> path_;
  /// The frames of the sample that is being read, and the node of each such list, by its bytes.
  std::vector<uint32_t> numbers_;
  absl::flat_hash_map<absl::string_view, NodeId> leaves_;
  TextArena keys_;
  IdVector<NodeId, StackId> stacks_;
  bool counts_samples_ = false;
};

}  // namespace

bool is_speedscope(std::string_view head) {
  return has_json_member(head, {"shared", "frames"}) ||
         has_json_member(head, {"profiles", "samples"}) ||
         has_json_member(head, {"profiles", "events"});
}

void read_speedscope(Input& input, const ReadContext& context) {
  SpeedscopeReader(input, context).read();
}

}  // namespace inlinegrind
