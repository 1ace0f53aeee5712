// The call graph that callgrind output is printed from. stack_graph.h and arc_graph.h build it.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "model/profile.h"
#include "names/names.h"

namespace inlinegrind {

/// Names that tell a profile's functions apart. Viewers identify a function by its name and at most
/// the base names of its file and object, so namesakes get a suffix such as " [util.c]".
class FunctionNames {
 public:
  /// `style` is the one that the profile's names are in.
  explicit FunctionNames(const Profile& profile, NameStyle style = NameStyle::kFull);

  NameStyle style() const { return style_; }
  const std::string& full(FunctionId function) const { return full_[function]; }
  /// Without the signature, where that is still unique.
  std::string_view brief(FunctionId function) const { return brief_[function]; }
  bool is_taken(std::string_view name) const { return taken_.contains(name); }

 private:
  void tell_apart(const Profile& profile, std::vector<FunctionId>& namesakes);

  NameStyle style_;
  IdVector<FunctionId, std::string> full_;
  IdVector<FunctionId, std::string_view> brief_;
  absl::flat_hash_set<std::string_view> taken_;
};

using NodeId = Id<struct NodeTag>;

struct CodePosition {
  uint64_t address = 0;
  StringId file = kEmptyString;
  uint32_t line = 0;

  auto key() const { return std::tie(address, file, line); }
  bool operator==(const CodePosition&) const = default;
};

enum class EntryKind : uint8_t { kSelf, kCall, kJump, kConditionalJump };

/// One cost line of a graph node. Only a call or a jump has a target.
struct GraphEntry {
  NodeId node;
  CodePosition position;
  EntryKind kind = EntryKind::kSelf;
  NodeId target;
  CodePosition target_position;

  bool operator==(const GraphEntry&) const = default;
};

/// Functions with self costs by position, and calls with inclusive costs: what callgrind holds.
struct CallGraph {
  struct Node {
    std::string name;
    ModuleId module = kUnknownModule;
    StringId file = kEmptyString;
    uint32_t line = 0;
    /// Null for a thread and for a stand-in.
    FunctionId function;
  };
  using Position = CodePosition;
  using Kind = EntryKind;
  using Entry = GraphEntry;
  using EntryId = Id<Entry>;

  explicit CallGraph(size_t events) : costs(events) {}

  /// A call's count goes into `counts.taken`.
  void add(const Entry& entry, CostRow row, JumpCounts counted = {}) {
    const EntryId id = entries.push(entry);
    costs.add(id.index(), row);
    counts.push(counted);
  }

  void reserve(size_t count) {
    entries.reserve(count);
    costs.reserve(count);
    counts.reserve(count);
  }

  void add_jump(const Profile& profile, JumpId id, NodeId source, NodeId target) {
    const Transfer& jump = profile.jumps()[id];
    add({source, position_of(profile, jump.source),
         jump.conditional ? Kind::kConditionalJump : Kind::kJump, target,
         position_of(profile, jump.target)},
        {}, profile.jump_counts(id));
  }

  StringId file_of(NodeId node, const Position& position) const {
    return position.file != kEmptyString ? position.file : nodes[node].file;
  }

  static Position position_of(const Profile& profile, LocationId location, FrameId frame = {}) {
    const Frame& source = profile.frames[frame ? frame : profile.locations[location].frame];
    return {profile.locations[location].shown_address(), source.file, source.line};
  }

  IdVector<NodeId, Node> nodes;
  /// Equal entries may repeat, and then add up.
  IdVector<EntryId, Entry> entries;
  CostTable costs;
  IdVector<EntryId, JumpCounts> counts;
};

/// Part of a profile, such as one thread's.
struct ProfilePart {
  std::vector<SampleId> samples;
  std::vector<ArcId> arcs;
  std::vector<JumpId> jumps;
};

/// Estimates how often an inlined instance was entered: as often as its lowest instruction ran.
struct EntryEstimate {
  uint64_t lowest_address = ~uint64_t{0};
  Cost executions = 0;

  void add(uint64_t address, Cost executed) {
    if (executed <= 0 && executions > 0) return;
    if (address < lowest_address || (executions == 0 && executed > 0)) *this = {address};
    if (address == lowest_address) add_checked(executions, executed);
  }
};

}  // namespace inlinegrind
