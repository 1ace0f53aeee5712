#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/callgrind/callgrind.h"
#include "formats/callgrind/graph_printer.h"
#include "formats/common/module_notes.h"
#include "model/stack_walk.h"
#include "passes/events/events.h"
#include "views/graph/arc_graph.h"
#include "views/graph/stack_graph.h"

namespace inlinegrind {
namespace {

constexpr size_t kMostViewerEvents = 200;

struct CallgrindOptions {
  StackGraphOptions graph;
  bool separate_threads = false;
  bool marks_inlines = false;
};

struct EventHeading {
  std::string name;
  std::string description;
};

std::vector<EventHeading> columns_of(const Profile& profile) {
  std::vector<EventHeading> columns;
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    EventHeading column{event.name, event.description};
    if (!event.exact) {
      column.name = as_identifier(event.name);
      const EventId counted = profile.events().counted_by(id);
      if (column.description.empty()) {
        column.description = counted ? fmt::format("{} (samples)", profile.events()[counted].name)
                                     : fmt::format("{} ({})", event.name, event.unit);
      }
    }
    if (profile.events().baseline_of(id)) {
      column.name += event.is_baseline() ? "_before" : "_after";
      column.description =
          fmt::format("{}, {}", column.description.empty() ? event.name : column.description,
                      event.is_baseline() ? "before" : "after");
    }
    while (std::any_of(columns.begin(), columns.end(),
                       [&](const EventHeading& other) { return other.name == column.name; }))
      column.name += '_';
    columns.push_back({printable(column.name), printable(column.description)});
  }
  return columns;
}

std::string_view meaning_of_call_counts(const Profile& profile) {
  if (profile.events().with_role(Role::kEntries))
    return "Called: as observed in branch records; estimates for inlined functions";
  if (!profile.counted_calls.empty() && !profile.events().sample_count_of(profile.default_event()))
    return "Called: as in the input, shared out like the cost; 1 for inlined functions";
  return "Called: counts samples, not calls";
}

struct ThreadIds {
  static constexpr int32_t kUnknown = std::numeric_limits<int32_t>::min();
  int32_t pid = kUnknown;
  int32_t tid = kUnknown;

  auto operator<=>(const ThreadIds&) const = default;
};

/// One part for all, or one for each process and thread.
std::map<ThreadIds, ProfilePart> split_into_parts(const Profile& profile, bool by_thread) {
  std::map<ThreadIds, ProfilePart> parts;
  const auto part_of = [&](LabelsId id) -> ProfilePart& {
    const Labels& labels = profile.labels[id];
    return parts[by_thread ? ThreadIds{labels.pid.value_or(ThreadIds::kUnknown),
                                       labels.tid.value_or(ThreadIds::kUnknown)}
                           : ThreadIds()];
  };
  for (const SampleId id : profile.samples().ids())
    part_of(profile.samples()[id].labels).samples.push_back(id);
  for (const ArcId id : profile.arcs().ids()) part_of(profile.arcs()[id].labels).arcs.push_back(id);
  for (const JumpId id : profile.jumps().ids())
    part_of(profile.jumps()[id].labels).jumps.push_back(id);
  return parts;
}

/// The comment on inlining for a graph made from stacks. If the input had one, that still holds.
KnownComment inlining_of(const WriteContext& context) {
  for (const KnownComment known : {KnownComment::kBinariesUnread, KnownComment::kInliningResolved,
                                   KnownComment::kInliningUnresolved}) {
    if (context.profile.metadata.has(known)) return known;
  }
  if (!context.binaries.enabled()) return KnownComment::kBinariesUnread;
  return context.names.inlines ? KnownComment::kInliningResolved
                               : KnownComment::kInliningUnresolved;
}

/// The format has no place for build ids, so they go into comments. A path that stands for several
/// builds gets none.
void write_build_ids(const Profile& profile, Output& output) {
  IdVector<ModuleId, bool> used(profile.modules().size());
  for (const Location& location : profile.locations) used[location.module] = true;
  std::map<std::string, Module> noted;
  for (const ModuleId id : used.ids()) {
    if (!used[id]) continue;
    const Module& module = profile.modules()[id];
    const std::string path(object_path(module));
    Module& note = noted.try_emplace(path, Module{path, module.build_id}).first->second;
    if (note.build_id != module.build_id) note.build_id.clear();
    note.built_by = earlier_of(note.built_by, module.built_by);
  }
  for (const auto& [path, note] : noted) {
    if (!note.build_id.empty() || note.built_by != 0)
      output.print("{}\n", printable(module_note(note)));
  }
}

/// Starts the names of inlined functions with a mark.
void mark_inlined_nodes(const Profile& profile, CallGraph& graph) {
  IdVector<FunctionId, bool> is_inlined(profile.functions.size());
  IdVector<FunctionId, bool> is_called(profile.functions.size());
  IdVector<LocationId, uint8_t> is_used = sampled_locations(profile);
  for (const Transfer& arc : profile.arcs()) is_used[arc.source] = is_used[arc.target] = 1;
  for (const LocationId id : is_used.ids()) {
    if (is_used[id] == 0) continue;
    for (FrameId at = profile.locations[id].frame; at; at = profile.frames[at].inlined_into) {
      const Frame& frame = profile.frames[at];
      (frame.inlined_into ? is_inlined : is_called)[frame.function] = true;
    }
  }
  for (CallGraph::Node& node : graph.nodes) {
    if (node.function && is_inlined[node.function])
      node.name.insert(0, is_called[node.function] ? kPartlyInlinedMark : kInlinedMark);
  }
}

class CallgrindWriter {
 public:
  CallgrindWriter(const WriteContext& context, const CallgrindOptions& options, Output& output)
      : profile_(context.profile),
        options_(options),
        marks_inlines_(options.marks_inlines || context.is_opened),
        inlining_(inlining_of(context)),
        pool_(context.pool),
        output_(output),
        columns_(columns_of(profile_)) {
    if (columns_.size() > kMostViewerEvents) {
      throw Error(
          "callgrind output would have {} events, and KCachegrind takes {}; choose one with "
          "--event-filter",
          columns_.size(), kMostViewerEvents);
    }
    pool_.for_each(2, [&](size_t task, size_t) {
      if (task == 0 && profile_.shape() == Shape::kCallGraph) instances_.emplace(profile_);
      if (task == 1) names_.emplace(profile_, context.style);
    });
    with_addresses_ =
        std::any_of(profile_.locations.begin(), profile_.locations.end(),
                    [](const Location& location) { return location.shown_address() != 0; });
  }

  void write() {
    output_.print("# callgrind format\nversion: 1\ncreator: inlinegrind {}\n", INLINEGRIND_VERSION);
    if (!profile_.metadata.command.empty())
      output_.print("cmd: {}\n", printable(profile_.metadata.command));
    write_build_ids(profile_, output_);
    size_t number = 0;
    for (const auto& [thread, part] : split_into_parts(profile_, options_.separate_threads)) {
      if (options_.separate_threads) output_.print("\npart: {}\n", ++number);
      const std::string totals = totals_of(part);
      write_part_header(thread, part, totals);
      CallGraph graph = instances_ ? graph_of_arcs(profile_, part, *names_, *instances_)
                                   : graph_of_stacks(profile_, part, *names_, options_.graph);
      if (marks_inlines_) mark_inlined_nodes(profile_, graph);
      print_call_graph(profile_, graph, with_addresses_, pool_, output_);
      output_.print("\ntotals:{}\n", totals);
    }
  }

 private:
  std::string totals_of(const ProfilePart& part) const {
    CostTable totals(columns_.size());
    for (const SampleId sample : part.samples) totals.add(0, profile_.costs(sample));
    return fmt::format(" {}", fmt::join(totals[0], " "));
  }

  // KCachegrind rejects these lines in most other orders.
  void write_part_header(const ThreadIds& thread, const ProfilePart& part,
                         std::string_view totals) {
    Metadata metadata = profile_.metadata;
    const bool has_pid = thread.pid != ThreadIds::kUnknown;
    const bool has_tid = thread.tid != ThreadIds::kUnknown;
    if (has_pid || !metadata.pid.empty())
      output_.print("pid: {}\n", has_pid ? std::to_string(thread.pid) : printable(metadata.pid));
    if (has_tid) {
      const StringId name =
          part.samples.empty()
              ? StringId()
              : profile_.labels[profile_.samples()[part.samples.back()].labels].thread;
      output_.print("thread: {}\ndesc: Trigger: Thread {}{}\n", thread.tid, thread.tid,
                    name ? " " + printable(profile_.strings[name]) : "");
    }
    if (!instances_) {
      metadata.add(inlining_);
      metadata.add_comment(meaning_of_call_counts(profile_));
    }
    for (const std::string& comment : metadata.comments) {
      if (has_tid && comment.starts_with("Trigger:")) continue;
      output_.print("desc: {}{}\n",
                    contains(comment, ":") ? "" : "Comment: ", printable(trim(comment)));
    }
    output_.print("positions: {}line\n", with_addresses_ ? "instr " : "");
    for (const EventHeading& column : columns_) {
      if (!column.description.empty())
        output_.print("event: {} : {}\n", column.name, column.description);
    }
    for (const std::string& formula : metadata.formulas) {
      if (!profile_.events().baseline_of(profile_.default_event()))
        output_.print("event: {}\n", printable(formula));
    }
    output_.write("events:");
    for (const EventHeading& column : columns_) output_.print(" {}", column.name);
    output_.print("\nsummary:{}\n", totals);
  }

  const Profile& profile_;
  const CallgrindOptions& options_;
  bool marks_inlines_;
  KnownComment inlining_;
  WorkerPool& pool_;
  Output& output_;
  std::vector<EventHeading> columns_;
  std::optional<FunctionNames> names_;
  /// Present if the profile is a call graph.
  std::optional<InlineInstances> instances_;
  bool with_addresses_ = false;
};

}  // namespace

Writer configure_callgrind(const OptionValues& options) {
  const CallgrindOptions chosen{{options.get(option::kRecursion) == RecursionMode::kCycles,
                                 options.get(option::kSeparateCallers).value_or(0)},
                                options.has(option::kSeparateThreads),
                                options.has(option::kMarkInlines)};
  return {[chosen](const WriteContext& context, Output& output) {
            CallgrindWriter(context, chosen, output).write();
          },
          {.stacks = chosen.graph.separate_callers > 0}};
}

}  // namespace inlinegrind
