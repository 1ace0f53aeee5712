// The page gets the profile twice. It shows the sums by function and by line until the reader
// narrows the selection, and these are exact however large the profile is. For any other selection
// the script sums the frame tree and its samples, which may have been pruned. A call graph comes
// a third time, with its arcs, which serve every view but the flame graph.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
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
#include "model/provenance.h"
#include "model/units.h"
#include "views/compare/noise.h"
#include "views/function_totals.h"
#include "views/groups.h"
#include "views/line_costs.h"
#include "views/profiled_command.h"
#include "views/trees/arc_tree.h"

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
    number_threads(measure);
    for (const SampleId sample : profile.samples().ids()) {
      row_of_.push(
          rows_.intern({tree.leaves[sample], thread_of_[profile.samples()[sample].labels]}));
    }
  }

  Json threads_json() const {
    return json_list(threads_, [&](const Labels& thread) {
      return json_object({{"name", thread_label(profile_, thread)},
                          {"pid", thread.pid},
                          {"tid", thread.tid},
                          {"input", thread.input}});
    });
  }

  Json rows_json() const {
    return json_object(
        {{"node", json_list(rows_, &Row::node)}, {"thread", json_list(rows_, &Row::thread)}});
  }

  /// The same columns for the rows of a call graph, with their call counts.
  Json rows_json(const ArcTree& arcs) const {
    const auto thread_of = [&](const ArcTree::Row& row) { return thread_of_[row.labels]; };
    return json_object({{"node", json_list(arcs.rows, &ArcTree::Row::node)},
                        {"thread", json_list(arcs.rows, thread_of)},
                        {"calls", json_list(arcs.rows, &ArcTree::Row::calls)}});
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

  void number_threads(const Measure& measure) {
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

    IdVector<ThreadId, ThreadId> by_key(keys.size());
    for (const Thread& thread : found) {
      const LabelsId heaviest =
          std::ranges::max(thread.labels, {}, [&](LabelsId id) { return weights[id]; });
      Labels shown = key_of(heaviest);
      shown.thread = profile_.labels[heaviest].thread;
      shown.arguments = profile_.labels[heaviest].arguments;
      by_key[keys.find(key_of(heaviest))] = threads_.push(shown);
    }
    // The arcs of a call graph have labels that no sample has.
    for (const LabelsId labels : profile_.labels.ids()) {
      const ThreadId key = keys.find(key_of(labels));
      thread_of_.push(key ? by_key[key] : ThreadId());
    }
  }

  const Profile& profile_;
  IdVector<ThreadId, Labels> threads_;
  IdVector<LabelsId, ThreadId> thread_of_;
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

IdVector<EventId, EventSums> sums_of_events(const Profile& profile, WorkerPool& pool) {
  IdVector<EventId, EventSums> sums(profile.events().size());
  pool.for_each(sums.size(), [&](size_t index, size_t /*worker*/) {
    const Measure one_side(EventId{index}, EventId());
    const std::vector<SampleId> samples = one_side.samples_in(profile);
    sums[EventId(index)] = {function_totals(profile, one_side, samples),
                            line_costs(profile, one_side, samples)};
  });
  return sums;
}

/// A subtree's size is mostly small, and compresses better than an index would. The tree's frames
/// are the places from `first_place` on.
Json nodes_json(const FrameTree& tree, size_t first_place) {
  const auto place_of = [&](const FrameTree::Node& node) {
    return node.frame ? TreeFrameId(first_place + node.frame.index()) : TreeFrameId();
  };
  const auto size_of = [&](TreeNodeId node) { return tree.nodes[node].end.index() - node.index(); };
  return json_object(
      {{"place", json_list(tree.nodes, place_of)}, {"size", json_list(tree.nodes.ids(), size_of)}});
}

Json json_real(double value) { return {fmt::format("{}", std::isfinite(value) ? value : 0)}; }

Json axis_json(const Timeline& timeline) {
  const Timeline::Axis axis = timeline.axis();
  return json_object({{"bucketNanos", timeline.bucket_nanos()},
                      {"bucketCount", timeline.bucket_count()},
                      {"start", timeline.entries().empty() ? 0 : axis.start},
                      {"from", axis.from},
                      {"to", axis.to},
                      {"hasSampleOnEdge", axis.has_sample_on_edge}});
}

/// All that the script knows. `PageData` in script/model/data.mjs describes its shape.
class PageData {
 public:
  PageData(const WriteContext& context, bool embeds_source)
      : context_(context),
        profile_(context.profile),
        embeds_source_(embeds_source),
        sums_(sums_of_events(profile_, context.pool)),
        own_(find_own_code(profile_, context.own_directories, context.names)),
        machine_code_(embeds_source
                          ? MachineCode(context, sums_[context.measure().after].functions, own_)
                          : MachineCode()),
        tree_(sample_tree(profile_,
                          [&](LocationId id) { return context.arcs == nullptr && is_listed(id); })),
        pruned_(prune(tree_, profile_, kMostNodes)),
        arcs_(
            context.arcs != nullptr
                ? with_fewer_addresses(*context.arcs, [&](LocationId id) { return is_listed(id); })
                : ArcTree()),
        code_(context, std::array<const FrameTree*, 2>{&tree_, &arcs_}, machine_code_,
              function_families(profile_, own_)),
        rows_(profile_, tree_, context.measure()) {}

  Json json() const {
    // These two come first, because the page includes the notes and warnings that they give.
    note_pruning();
    const Json sources = embeds_source_ ? sources_json() : Json{"[]"};

    std::vector<EventId> events;
    for (const EventId event : profile_.events().ids()) {
      if (!profile_.events()[event].is_baseline()) events.push_back(event);
    }
    return json_object({
        {"about", about_json()},
        {"code", code_.json()},
        {"sources", sources},
        {"nodes", nodes_json(tree_, 0)},
        {"threads", rows_.threads_json()},
        {"rows", rows_.rows_json()},
        {"events", json_list(events, [&](EventId event) { return event_json(event); })},
        {"firstEvent", std::ranges::find(events, context_.measure().after) - events.begin()},
        {"heapCurves", heap_curves_json(profile_)},
        {"axis", axis_json(profile_.timeline(TimeDetail::kBuckets))},
        {"arcs", arcs_json()},
        {"comparison", comparison_json()},
    });
  }

 private:
  bool is_listed(LocationId id) const {
    return static_cast<bool>(machine_code_.instruction_at(id));
  }

  Json arcs_json() const {
    if (context_.arcs == nullptr) return {};
    return json_object(
        {{"nodes", nodes_json(arcs_, tree_.frames.size())}, {"rows", rows_.rows_json(arcs_)}});
  }

  Json comparison_json() const {
    if (context_.noise == nullptr) return {};
    const Noise& noise = *context_.noise;
    std::vector<JsonMember> terms;
    for (const auto& [name, value] : noise.terms()) terms.emplace_back(name, json_real(value));
    const auto spreads = [&](double Noise::Spread::* kind) {
      return json_list(code_.functions(),
                       [&](FunctionId id) { return json_real(noise.spread_of(id).*kind); });
    };
    return json_object(
        {{"summary", noise.summary()},
         {"isWithinNoise", noise.total().is_within_noise()},
         {"bases", json_list(noise.runs().baseline, &Run::name)},
         {"runs", noise.runs().current.size()},
         {"isNormalized", noise.is_normalized()},
         {"baseFactor", json_real(noise.base_factor())},
         {"terms", json_object(terms, {})},
         {"spreads", json_object({{"self", spreads(&Noise::Spread::self)},
                                  {"inclusive", spreads(&Noise::Spread::inclusive)}})}});
  }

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
    Metadata metadata = profile_.metadata;
    const Provenance provenance = Provenance::of(metadata);
    std::erase_if(metadata.comments, Provenance::is_stated_in);
    if (context_.arcs != nullptr) metadata.remove(KnownComment::kStacksEstimated);
    return json_object({{"version", std::string_view(INLINEGRIND_VERSION)},
                        {"command", profile_.metadata.command},
                        {"subject", profiled_command(profile_)},
                        {"date", provenance.date},
                        {"processor", provenance.processor},
                        {"cores", provenance.cores},
                        {"kernel", provenance.kernel},
                        {"recorder", provenance.recorder},
                        {"averagedRuns", metadata.averaged_runs},
                        {"ownCode", own_.description},
                        {"inputs", json_list(profile_.inputs())},
                        {"comments", json_list(metadata.comments)},
                        {"warnings", json_list(context_.diagnostics.warnings(), lines_of)},
                        {"notes", json_list(context_.diagnostics.notes(), lines_of)},
                        {"pruned", !pruned_.empty()},
                        {"estimated", metadata.has(KnownComment::kStacksEstimated)}});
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
    IdVector<CodeTables::LineNumber, LineCosts> lines(code_.line_count());
    for (const FileCosts& file : sums_[event].files) {
      for (const auto& [line, costs] : file.lines) {
        LineCosts& sum = lines[code_.number_of(file.file, line)];
        sum = {sum.self + costs.self, sum.inclusive + costs.inclusive};
      }
    }
    const auto by_function = [&](Cost FunctionCosts::* kind) {
      return json_list(code_.functions(),
                       [&](FunctionId id) { return sums_[event].functions[id].*kind; });
    };
    std::vector<Cost> arc_rows(arcs_.rows.size());
    for (size_t row = 0; row < arc_rows.size(); ++row)
      arc_rows[row] = arcs_.costs[row][event.index()];
    return json_object(
        {{"total", profile_.total(event)},
         {"filteredOut", profile_.filtered_out(event)},
         {"arcRows", json_list(arc_rows)},
         {"rows", rows_.costs_json(event)},
         {"functions", json_object({{"self", by_function(&FunctionCosts::self)},
                                    {"inclusive", by_function(&FunctionCosts::inclusive)}})},
         {"lines", json_object({{"self", json_list(lines, &LineCosts::self)},
                                {"inclusive", json_list(lines, &LineCosts::inclusive)}})}});
  }

  const WriteContext& context_;
  const Profile& profile_;
  bool embeds_source_;
  IdVector<EventId, EventSums> sums_;
  OwnCode own_;
  MachineCode machine_code_;
  SampleTree tree_;
  /// The samples whose branches were pruned.
  std::vector<SampleId> pruned_;
  /// Empty unless the input is a call graph.
  ArcTree arcs_;
  CodeTables code_;
  SampleRows rows_;
};

/// Nothing from the profile is written as markup. It all goes into one block of base64, which the
/// script unpacks and shows as text. The Content Security Policy admits only this script and style.
void write_page(const WriteContext& context, bool embeds_source, Output& output) {
  const auto base64 = [](std::string_view bytes) {
    return absl::Base64Escape({bytes.data(), bytes.size()});
  };
  const Json data = PageData(context, embeds_source).json();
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
          {.arcs = true,
           .time = TimeDetail::kBuckets,
           .inputs = true,
           .losses = true,
           .readable_names = true}};
}

}  // namespace inlinegrind
