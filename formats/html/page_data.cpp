// The page gets the profile twice. The views' sums by function and by line are what it shows until
// the reader narrows the selection, and are exact however large the profile is. The tree of places
// and its samples are what the script sums for any other selection, and may be pruned.
#include "formats/html/page_data.h"

#include "base/text.h"
#include "base/wording.h"
#include "formats/html/code_tables.h"
#include "formats/html/sample_rows.h"
#include "formats/html/source_excerpts.h"
#include "model/units.h"
#include "views/function_totals.h"
#include "views/line_costs.h"
#include "views/profiled_command.h"

namespace inlinegrind {
namespace {

/// A browser walks a tree of this size several times within a tenth of a second.
constexpr size_t kMostNodes = 500'000;

struct EventSums {
  FunctionTotals functions;
  std::vector<FileCosts> files;
};

/// A message may have several lines, and a JSON string here has no control characters.
Json lines_of(std::string_view message) {
  std::vector<std::string_view> lines;
  while (!message.empty()) lines.push_back(take_line(message));
  return json_list(lines);
}

class PageData {
 public:
  explicit PageData(const WriteContext& context)
      : context_(context),
        profile_(context.profile),
        tree_(place_tree(profile_)),
        folded_(prune(tree_, profile_, kMostNodes)),
        own_(find_own_code(profile_, context.own_directories, context.names)),
        code_(context, tree_, function_families(profile_, own_)),
        rows_(profile_, tree_, context.measure()),
        sums_(profile_.events().size()) {
    context.pool.for_each(sums_.size(), [&](size_t index, size_t /*worker*/) {
      const Measure one_side(EventId{index}, EventId());
      const std::vector<SampleId> samples = one_side.samples_in(profile_);
      sums_[EventId(index)] = {function_totals(profile_, one_side, samples),
                               line_costs(profile_, one_side, samples)};
    });
  }

  Json json(bool embeds_source) const {
    // First, so that the page repeats what these two say.
    note_pruning();
    const Json sources = embeds_source ? sources_json() : Json{"[]"};

    std::vector<EventId> events;
    for (const EventId event : profile_.events().ids()) {
      if (!profile_.events()[event].is_baseline()) events.push_back(event);
    }
    const Timeline& timeline = profile_.timeline(TimeDetail::kBuckets);
    return json_object({
        {"about", about_json()},
        {"code", code_.json()},
        {"sources", sources},
        {"nodes", nodes_json()},
        {"threads", rows_.threads_json()},
        {"rows", rows_.rows_json()},
        {"events", json_list(events, [&](EventId event) { return event_json(event); })},
        {"firstEvent", std::ranges::find(events, context_.measure().after) - events.begin()},
        {"bucketNanos", timeline.bucket_nanos()},
        {"bucketCount", timeline.bucket_count()},
    });
  }

 private:
  void note_pruning() const {
    if (folded_.empty()) return;
    const EventId event = context_.measure().after;
    Cost cost = 0;
    for (const SampleId sample : folded_) cost += profile_.cost(sample, event);
    context_.diagnostics.note(
        "the profile is too large for a page, so its smallest branches, with {} of {}, are folded "
        "into their callers; totals are unchanged",
        percent(cost, profile_.total(event)), profile_.events()[event].name);
  }

  Json sources_json() const {
    SourceExcerpts excerpts(profile_, code_);
    for (const EventId event : sums_.ids()) {
      // A baseline's lines are those of another version of the files.
      if (!profile_.events()[event].is_baseline()) excerpts.consider(sums_[event].files, event);
    }
    return excerpts.json(context_);
  }

  Json about_json() const {
    return json_object({{"version", std::string_view(INLINEGRIND_VERSION)},
                        {"command", profile_.metadata.command},
                        {"subject", profiled_command(profile_)},
                        {"ownCode", own_.description},
                        {"inputs", json_list(profile_.inputs())},
                        {"comments", json_list(profile_.metadata.comments)},
                        {"warnings", json_list(context_.diagnostics.warnings(), lines_of)},
                        {"notes", json_list(context_.diagnostics.notes(), lines_of)},
                        {"pruned", !folded_.empty()},
                        {"estimated", profile_.metadata.has(Remark::kStacksEstimated)}});
  }

  /// A subtree's size is mostly small, and compresses better than an index would.
  Json nodes_json() const {
    const auto size_of = [&](PlaceNodeId node) {
      return tree_.nodes[node].end.index() - node.index();
    };
    return json_object({{"place", json_list(tree_.nodes, &PlaceTree::Node::place)},
                        {"size", json_list(tree_.nodes.ids(), size_of)}});
  }

  Json event_json(EventId id) const {
    const Event& event = profile_.events()[id];
    const EventId baseline = profile_.events().baseline_of(id);
    return json_object({{"name", event.name},
                        {"unit", event.unit},
                        {"description", event.description},
                        {"nanos", units_per(event.unit, "nanoseconds")},
                        {"bytes", units_per(event.unit, "bytes")},
                        {"whole", Measure(profile_, id).whole(profile_)},
                        {"after", side_json(id)},
                        {"before", baseline ? side_json(baseline) : Json()},
                        {"moments", rows_.moments_json(id)}});
  }

  Json side_json(EventId event) const {
    IdVector<CodeTables::LineNumber, LineCosts> lines(code_.lines().size());
    for (const FileCosts& file : sums_[event].files) {
      for (const auto& [line, costs] : file.lines)
        lines[code_.lines().find({file.file, line})] = costs;
    }
    const auto by_function = [&](Cost FunctionCosts::* kind) {
      return json_list(code_.functions(),
                       [&](FunctionId id) { return sums_[event].functions[id].*kind; });
    };
    return json_object(
        {{"total", profile_.total(event)},
         {"rows", rows_.costs_json(event)},
         {"functions", json_object({{"self", by_function(&FunctionCosts::self)},
                                    {"inclusive", by_function(&FunctionCosts::inclusive)}})},
         {"lines", json_object({{"self", json_list(lines, &LineCosts::self)},
                                {"inclusive", json_list(lines, &LineCosts::inclusive)}})}});
  }

  const WriteContext& context_;
  const Profile& profile_;
  PlaceTree tree_;
  /// The samples whose branches were pruned.
  std::vector<SampleId> folded_;
  OwnCode own_;
  CodeTables code_;
  SampleRows rows_;
  IdVector<EventId, EventSums> sums_;
};

}  // namespace

Json page_data(const WriteContext& context, bool embeds_source) {
  return PageData(context).json(embeds_source);
}

}  // namespace inlinegrind
