// The page gets the profile twice. It shows the sums by function and by line until the reader
// narrows the selection, and these are exact however large the profile is. For any other selection
// the script sums the frame tree and its samples, which may have been pruned.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/gzip.h"
#include "formats/html/code_tables.h"
#include "formats/html/heap_curves.h"
#include "formats/html/html.h"
#include "formats/html/page_assets.h"
#include "model/units.h"
#include "views/frame_tree.h"
#include "views/function_totals.h"
#include "views/line_costs.h"
#include "views/profiled_command.h"

namespace inlinegrind {
namespace {

/// What labels must share to be one thread. A thread may change its name, but two runs that are
/// compared have only names in common.
Labels thread_key(const Labels& labels, bool is_compared) {
  if (is_compared) return {.thread = labels.thread};
  return {.thread = labels.tid ? StringId() : labels.thread,
          .pid = labels.pid,
          .tid = labels.tid,
          .input = labels.input};
}

/// The page's samples: one row for each node of the tree and thread. They are what its script adds
/// up when the selection changes.
class SampleRows {
 public:
  /// Threads are ordered by their cost under `measure`.
  SampleRows(const Profile& profile, const SampleTree& tree, const Measure& measure)
      : profile_(profile) {
    const IdVector<LabelsId, ThreadId> thread_of = number_threads(measure);
    for (const SampleId sample : profile.samples().ids()) {
      row_of_.push(
          rows_.intern({tree.leaves[sample], thread_of[profile.samples()[sample].labels]}));
    }
  }

  Json threads_json() const {
    return json_list(threads_, [&](const Labels& thread) {
      return json_object({{"name", thread.thread ? profile_.strings[thread.thread] : ""},
                          {"pid", thread.pid},
                          {"tid", thread.tid},
                          {"input", thread.input}});
    });
  }

  Json rows_json() const {
    return json_object(
        {{"node", json_list(rows_, &Row::node)}, {"thread", json_list(rows_, &Row::thread)}});
  }

  /// One for each row.
  Json costs_json(EventId event) const {
    IdVector<RowId, Cost> costs(rows_.size());
    for (const SampleId sample : row_of_.ids())
      costs[row_of_[sample]] += profile_.cost(sample, event);
    return json_list(costs);
  }

  /// Each row's costs by bucket of time. It is null unless all of the event's cost has a time.
  Json moments_json(EventId event) const {
    const Timeline& timeline = profile_.timeline(TimeDetail::kBuckets);
    if (timeline.entries().empty() || profile_.events().baseline_of(event) ||
        timeline.total(event) != profile_.total(event))
      return {};

    struct Moment {
      uint64_t bucket;
      RowId row;
      Cost cost;
    };
    std::vector<Moment> moments;
    // Entries come in time order, so a row's latest moment is the only one that can grow.
    IdVector<RowId, std::optional<size_t>> latest(rows_.size());
    for (const Timeline::Entry& entry : timeline.entries()) {
      if (entry.event != event) continue;
      const uint64_t bucket = entry.time / timeline.bucket_nanos();
      const RowId row = row_of_[entry.sample];
      if (!latest[row] || moments[*latest[row]].bucket != bucket) {
        latest[row] = moments.size();
        moments.push_back({bucket, row, 0});
      }
      moments[*latest[row]].cost += entry.cost;
    }
    return json_object({{"bucket", json_list(moments, &Moment::bucket)},
                        {"row", json_list(moments, &Moment::row)},
                        {"cost", json_list(moments, &Moment::cost)}});
  }

 private:
  using ThreadId = Id<struct ThreadTag>;
  using RowId = Id<struct RowTag>;

  struct Row {
    TreeNodeId node;
    ThreadId thread;

    auto key() const { return std::tie(node, thread); }
    bool operator==(const Row&) const = default;
  };

  IdVector<LabelsId, ThreadId> number_threads(const Measure& measure) {
    std::map<LabelsId, double> weights;
    for (const SampleId sample : profile_.samples().ids()) {
      weights[profile_.samples()[sample].labels] +=
          std::abs(static_cast<double>(profile_.cost(sample, measure.after)));
    }

    struct Thread {
      double weight = 0;
      std::vector<LabelsId> labels;
    };
    const auto key_of = [&](LabelsId id) {
      return thread_key(profile_.labels[id], static_cast<bool>(measure.before));
    };
    Interner<ThreadId, Labels> keys;
    IdVector<ThreadId, Thread> found;
    for (const auto& [labels, weight] : weights) {
      Thread& thread = found.grown_to(keys.intern(key_of(labels)));
      thread.weight += weight;
      thread.labels.push_back(labels);
    }
    std::ranges::stable_sort(found, std::greater(), &Thread::weight);

    IdVector<LabelsId, ThreadId> thread_of(profile_.labels.size());
    for (const Thread& thread : found) {
      const LabelsId heaviest =
          std::ranges::max(thread.labels, {}, [&](LabelsId id) { return weights[id]; });
      Labels shown = key_of(heaviest);
      shown.thread = profile_.labels[heaviest].thread;
      const ThreadId id = threads_.push(shown);
      for (const LabelsId labels : thread.labels) thread_of[labels] = id;
    }
    return thread_of;
  }

  const Profile& profile_;
  IdVector<ThreadId, Labels> threads_;
  Interner<RowId, Row> rows_;
  IdVector<SampleId, RowId> row_of_;
};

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

/// All that the script knows. `PageData` in script/model/data.mjs describes its shape.
class PageData {
 public:
  explicit PageData(const WriteContext& context)
      : context_(context),
        profile_(context.profile),
        tree_(sample_tree(profile_)),
        pruned_(prune(tree_, profile_, kMostNodes)),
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
    // These two come first, because the page includes the notes and warnings that they give.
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
        {"heapCurves", heap_curves_json(profile_)},
        {"bucketNanos", timeline.bucket_nanos()},
        {"bucketCount", timeline.bucket_count()},
    });
  }

 private:
  void note_pruning() const {
    if (pruned_.empty()) return;
    const EventId event = context_.measure().after;
    Cost cost = 0;
    for (const SampleId sample : pruned_) cost += profile_.cost(sample, event);
    context_.diagnostics.note(
        "the profile is too large for a page, so its smallest branches, with {} of {}, are folded "
        "into their callers; totals are unchanged",
        percent(cost, profile_.total(event)), profile_.events()[event].name);
  }

  Json sources_json() const {
    std::map<EventId, std::span<const FileCosts>> costs;
    for (const EventId event : sums_.ids()) {
      // A baseline's lines are those of another version of the files.
      if (!profile_.events()[event].is_baseline()) costs[event] = sums_[event].files;
    }
    return source_excerpts(context_, code_, costs);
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
                        {"pruned", !pruned_.empty()},
                        {"estimated", profile_.metadata.has(KnownComment::kStacksEstimated)}});
  }

  /// A subtree's size is mostly small, and compresses better than an index would.
  Json nodes_json() const {
    const auto size_of = [&](TreeNodeId node) {
      return tree_.nodes[node].end.index() - node.index();
    };
    return json_object({{"place", json_list(tree_.nodes, &FrameTree::Node::frame)},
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
  SampleTree tree_;
  /// The samples whose branches were pruned.
  std::vector<SampleId> pruned_;
  OwnCode own_;
  CodeTables code_;
  SampleRows rows_;
  IdVector<EventId, EventSums> sums_;
};

/// Nothing from the profile is written as markup. It all goes into one block of base64, which the
/// script unpacks and shows as text. The Content Security Policy admits only this script and style.
void write_page(const WriteContext& context, bool embeds_source, Output& output) {
  const auto base64 = [](std::string_view bytes) {
    return absl::Base64Escape({bytes.data(), bytes.size()});
  };
  const Json data = PageData(context).json(embeds_source);
  output.print(fmt::runtime(kPageMarkup), fmt::arg("style", kPageStyle.text),
               fmt::arg("style_hash", base64(kPageStyle.sha256)),
               fmt::arg("script", kPageScript.text),
               fmt::arg("script_hash", base64(kPageScript.sha256)),
               fmt::arg("data", base64(gzip(data.text))));
}

}  // namespace

Writer configure_html(const OptionValues& options) {
  const bool embeds_source = !options.has(option::kNoSource);
  return {[embeds_source](const WriteContext& context, Output& output) {
            write_page(context, embeds_source, output);
          },
          {.time = TimeDetail::kBuckets, .inputs = true, .losses = true, .readable_names = true}};
}

}  // namespace inlinegrind
