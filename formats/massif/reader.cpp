// Each snapshot gives the heap's size at one time. Some also have a tree, whose root is the
// allocator and whose branches lead to its callers:
//
//   n2: 20000000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
//    n1: 19999000 0x1091FD: swell() (alloc.cpp:15)
//     n0: 19999000 0x10907D: main (alloc.cpp:23)
//    n0: 1000 in 3 places, all below massif's threshold (1.00%)
//
// Snapshots count the same blocks again and again, so only two become costs: the peak, and the last
// one if it has a tree. All of them make the curve.
#include <algorithm>
#include <memory>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/valgrind_frames.h"
#include "formats/massif/massif.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kBelowThreshold = "[below Massif's threshold]";

struct MassifSnapshot {
  struct Node {
    /// The index of the node that this one calls. The root has none.
    size_t callee = 0;
    /// Null for the root, and for the sum of small entries.
    ValgrindFrames::FrameNumber frame;
    /// What the listed callers do not account for.
    Cost bytes = 0;
  };

  std::optional<uint64_t> time;
  std::optional<Cost> heap;
  Cost overhead = 0;
  Cost stacks = 0;
  bool is_marked_peak = false;
  std::vector<Node> tree;
};

class MassifReader {
 public:
  MassifReader(Input& input, const ReadContext& context)
      : input_(input), context_(context), frames_(context.profile) {
    curve_.input = input.name();
  }

  void read() {
    bool is_cut = false;
    for_each_line(input_, [&](std::string_view line, uint64_t, bool has_newline) {
      line = trim(line);
      is_cut = !has_newline && line != "heap_tree=empty";
      if (!is_cut) read_line(line);
    });
    is_cut = is_cut || current_ != nullptr;
    if (is_cut) {
      context_.diagnostics.warn("{}: the file is cut short; every whole snapshot is used",
                                input_.name());
    }
    if (!peak_) {
      throw NoSamples(
          "no snapshot says who allocated; run Massif with --detailed-freq=1 to have them all do");
    }
    add_costs(!is_cut && !last_->tree.empty());
  }

 private:
  /// A node whose callers have not all been read.
  struct OpenNode {
    size_t index = 0;
    uint64_t callers_left = 0;
  };

  void read_line(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return;
    if (curve_.clock.empty()) return read_header_line(line);
    if (!open_.empty()) return read_node(line);
    if (line.starts_with("desc:"))
      throw Error("another profile begins here; give each as a file of its own");
    std::string_view value = line;
    const std::string_view key = take_until(value, '=');
    if (key == "snapshot") {
      if (current_) throw Error("the snapshot before this one has no heap_tree");
      current_ = std::make_shared<MassifSnapshot>();
    } else if (!current_ || value.empty()) {
      throw Error("expected a snapshot or one of its fields, not {}", excerpt(line));
    } else if (key == "time") {
      current_->time = size_in(value);
    } else if (key == "mem_heap_B") {
      current_->heap = size_in(value);
    } else if (key == "mem_heap_extra_B") {
      current_->overhead = size_in(value);
    } else if (key == "mem_stacks_B") {
      current_->stacks = size_in(value);
    } else if (key == "heap_tree") {
      begin_tree(value);
    }
  }

  /// The command may have several lines.
  void read_header_line(std::string_view line) {
    std::string& command = context_.profile.metadata.command;
    if (consume_prefix(line, "cmd:")) {
      if (command.empty()) command = trim(line);
    } else if (consume_prefix(line, "time_unit:")) {
      line = trim(line);
      curve_.clock = line == "ms" ? "milliseconds" : (line == "B" ? "bytes" : "instructions");
    }
  }

  static Cost size_in(std::string_view text) {
    const std::optional<uint64_t> number = parse_number(text);
    if (!number) throw Error("{} is not a number", excerpt(text));
    return to_cost(*number);
  }

  void begin_tree(std::string_view kind) {
    if (!current_->time || !current_->heap) throw Error("the snapshot has no time or no size");
    if (!is_one_of(kind, "empty detailed peak")) throw Error("unknown tree {}", excerpt(kind));
    if (kind == "empty") return end_snapshot();
    current_->is_marked_peak = kind == "peak";
    open_.push_back({0, 1});  // It waits for the root.
  }

  void read_node(std::string_view line) {
    std::string_view rest = line;
    const auto callers =
        consume_prefix(rest, "n") ? parse_number(take_until(rest, ':')) : std::nullopt;
    if (!callers) throw Error("expected a node of the tree, not {}", excerpt(line));
    MassifSnapshot::Node node{.callee = open_.back().index, .bytes = size_in(take_word(rest))};
    std::vector<MassifSnapshot::Node>& tree = current_->tree;
    if (!tree.empty()) {
      rest = trim(rest);
      if (!rest.starts_with("in ") || !contains(rest, "threshold"))
        node.frame = frames_.intern(rest);
      if (node.bytes > tree[node.callee].bytes)
        throw Error("the callers of a node have more bytes than the node");
      tree[node.callee].bytes -= node.bytes;
    }
    --open_.back().callers_left;
    open_.push_back({tree.size(), *callers});
    tree.push_back(node);
    check_stack_depth(open_.size());
    while (!open_.empty() && open_.back().callers_left == 0) open_.pop_back();
    if (open_.empty()) end_snapshot();
  }

  /// Massif marks a peak only when a block is freed. A heap that grows to the end has its largest
  /// snapshot later than that mark, or has no mark at all.
  void end_snapshot() {
    last_ = std::exchange(current_, nullptr);
    curve_.add({*last_->time, *last_->heap});
    largest_ = std::max(largest_, *last_->heap);
    if (last_->tree.empty()) return;
    const auto size_of = [](const MassifSnapshot& snapshot) {
      return static_cast<double>(*snapshot.heap) + static_cast<double>(snapshot.overhead) +
             static_cast<double>(snapshot.stacks);
    };
    // Massif's own peak may be this far below the true one.
    constexpr double kPeakInaccuracy = 1.01;
    if (!peak_ || last_->is_marked_peak ||
        size_of(*last_) > size_of(*peak_) * (peak_->is_marked_peak ? kPeakInaccuracy : 1)) {
      peak_ = last_;
    }
  }

  /// Calls `visit(locations, bytes, is_cut_off)` for each stack of the tree.
  template <class Visit>
  void for_each_stack(const MassifSnapshot& snapshot, Visit visit) {
    std::vector<ValgrindFrames::FrameNumber> stack;
    for (size_t index = 0; index < snapshot.tree.size(); ++index) {
      const MassifSnapshot::Node& node = snapshot.tree[index];
      if (node.bytes == 0) continue;
      stack.clear();
      for (size_t at = index; at != 0; at = snapshot.tree[at].callee) {
        if (snapshot.tree[at].frame) stack.push_back(snapshot.tree[at].frame);
      }
      if (stack.empty()) stack.push_back(frames_.intern(kBelowThreshold));
      std::ranges::reverse(stack);
      context_.builder.budget().add_frames(stack.size(), 0);
      visit(frames_.locations_of(stack), node.bytes, !node.frame);
    }
  }

  void add_costs(bool has_last_tree) {
    std::vector<std::pair<HeapEvent, const MassifSnapshot*>> used = {
        {HeapEvent::kPeakSpace, peak_.get()}};
    if (has_last_tree) used.emplace_back(HeapEvent::kInuseSpace, last_.get());
    DepthLimit limit{30, "Massif keeps only the innermost 30 frames; run it with --depth=200"};
    bool has_small_entries = false;
    for (const auto& [event, snapshot] : used) {
      for_each_stack(*snapshot, [&](std::span<const LocationId> stack, Cost, bool is_cut_off) {
        limit.deepest = std::max(limit.deepest, stack.size());
        has_small_entries = has_small_entries || is_cut_off;
      });
    }
    if (has_small_entries) {
      context_.diagnostics.explain(
          LossKind::kCutOff,
          "Massif leaves out what is under its threshold; run it with --threshold=0");
    }

    HeapImport import(context_.builder, context_.diagnostics, limit);
    for (const auto& one : used) import.declare({one.first});
    for (const auto& one : used) {
      for_each_stack(*one.second,
                     [&](std::span<const LocationId> stack, Cost bytes, bool is_cut_off) {
                       HeapCosts costs;
                       costs[one.first] = bytes;
                       import.add(stack, costs, is_cut_off);
                     });
    }
    if (has_last_tree) context_.profile.metadata.add_comment(kInUseAtSnapshot);
    add_thread_stacks();
    warn_of_larger_snapshot();
    if (!context_.builder.is_baseline()) context_.profile.heap.curves.push_back(std::move(curve_));
  }

  /// With --stacks=yes Massif measures the threads' stacks too, but not who uses them.
  void add_thread_stacks() {
    if (peak_->stacks == 0) return;
    Profile& profile = context_.profile;
    const EventId event = context_.builder.add_event({.name = "stack_space", .unit = "bytes"});
    const StackId stack = profile.stacks.intern({{}, profile.named_location("[thread stacks]")});
    context_.builder.add_cost(profile.add_sample({stack, profile.labels.intern({})}), event,
                              peak_->stacks);
  }

  void warn_of_larger_snapshot() const {
    constexpr Cost kLeastShortfall = 20;  // a twentieth
    if (largest_ - *peak_->heap <= largest_ / kLeastShortfall) return;
    context_.diagnostics.caution(
        "{}: the heap reached {}, but peak_space is {}, since the largest snapshot has no stacks; "
        "run Massif with --detailed-freq=1",
        input_.name(), brief_quantity(largest_, "bytes"), brief_quantity(*peak_->heap, "bytes"));
  }

  Input& input_;
  const ReadContext& context_;
  ValgrindFrames frames_;
  HeapCurve curve_;
  Cost largest_ = 0;
  /// Null between snapshots.
  std::shared_ptr<MassifSnapshot> current_;
  std::shared_ptr<const MassifSnapshot> last_;
  std::shared_ptr<const MassifSnapshot> peak_;
  std::vector<OpenNode> open_;
};

}  // namespace

bool is_massif(std::string_view head) {
  const size_t unit = head.find("time_unit: ");
  return head.starts_with("desc:") && unit != std::string_view::npos &&
         (head[unit - 1] == '\n' || head[unit - 1] == '\r') &&
         contains(head.substr(0, unit), "cmd:");
}

void read_massif(Input& input, const ReadContext& context) {
  context.builder.refuse_selection();
  MassifReader(input, context).read();
}

}  // namespace inlinegrind
