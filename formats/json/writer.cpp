// Writes the totals, the losses and the tables of processes and functions as one JSON document.
#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "formats/common/json.h"
#include "formats/json/json.h"
#include "model/provenance.h"
#include "views/compare/noise.h"
#include "views/function_totals.h"
#include "views/groups.h"

namespace inlinegrind {
namespace {

/// Raised only when a field is removed or changes its meaning.
constexpr int kVersion = 1;

// The document has a line for each member, and its lists have a line for each row.
constexpr JsonLayout kDocumentLayout{"\n  ", ",\n  ", "\n", ": "};
constexpr JsonLayout kRowsLayout{"\n    ", ",\n    ", "\n  "};
constexpr JsonLayout kRowLayout{"", ", ", "", ": "};

using JsonMembers = std::vector<JsonMember>;

void add_members(JsonMembers& object, std::initializer_list<JsonMember> members) {
  object.insert(object.end(), members);
}

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::string_view name_of(LossKind kind) {
  switch (kind) {
    case LossKind::kCutOff:
      return "cut_off";
    case LossKind::kUnresolved:
      return "unresolved";
    case LossKind::kUnrecorded:
      return "unrecorded";
    case LossKind::kUncounted:
      break;
  }
  return "uncounted";
}

Json percent_of(double share) { return {fmt::format("{:.4g}", 100 * share)}; }

class JsonWriter {
 public:
  explicit JsonWriter(const WriteContext& context)
      : context_(context), profile_(context.profile), measure_(context.measure()) {}

  std::string document() const {
    JsonMembers root = {{"version", kVersion},
                        {"command", unless_empty(profile_.metadata.command)},
                        {"recording", recording()},
                        {"runs", profile_.metadata.averaged_runs}};
    describe_event(root, "event", measure_.after);
    if (const Noise* noise = context_.noise) {
      const TotalChange& total = noise->total();
      add_members(root, {{"summary", noise->summary()},
                         {"change_percent", percent_of(total.change)},
                         {"uncertainty_percent", percent_of(total.uncertainty)},
                         {"within_noise", json_bool(total.is_within_noise())},
                         {"base_runs", noise->runs().baseline.size()},
                         {"merged_inputs", noise->runs().merged_inputs},
                         {"normalized", json_bool(noise->is_normalized())}});
    }
    add_members(root, {{"stacks_estimated",
                        json_bool(profile_.metadata.has(KnownComment::kStacksEstimated))},
                       {"events", events()},
                       {"losses", losses()},
                       {"warnings", json_list(context_.diagnostics.warnings(), {}, kRowsLayout)}});
    if (!measure_.before) add_members(root, {{"programs", programs()}, {"processes", processes()}});
    root.emplace_back("functions", functions());
    return json_object(root, kDocumentLayout).text + '\n';
  }

 private:
  Json recording() const {
    const Provenance about = Provenance::of(profile_.metadata);
    return json_object({{"date", unless_empty(about.date)},
                        {"processor", unless_empty(about.processor)},
                        {"cores", parse_number<uint32_t>(about.cores)},
                        {"kernel", unless_empty(about.kernel)},
                        {"recorder", unless_empty(about.recorder)}},
                       kRowLayout);
  }

  Json programs() const {
    const auto row = [](const Group& group) {
      return json_object({{"name", group.name}, {"cost", group.cost}}, kRowLayout);
    };
    return json_list(groups_of(profile_, measure_, Grouping::kProgram), row, kRowsLayout);
  }

  /// Inputs are told apart only if some other output asks for it, so here they never are.
  Json processes() const {
    std::map<std::pair<int32_t, std::string>, Cost> costs;
    for (const Group& group : groups_of(profile_, measure_, Grouping::kProcess)) {
      const Labels& labels = profile_.labels[group.labels];
      if (labels.pid) costs[{*labels.pid, thread_label(profile_, labels)}] += group.cost;
    }
    std::vector<std::pair<std::pair<int32_t, std::string>, Cost>> rows(costs.begin(), costs.end());
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return -std::abs(row.second); });
    const auto row = [](const auto& process) {
      return json_object({{"name", unless_empty(process.first.second)},
                          {"pid", process.first.first},
                          {"cost", process.second}},
                         kRowLayout);
    };
    return json_list(rows, row, kRowsLayout);
  }

  void describe_event(JsonMembers& object, std::string_view key, EventId id) const {
    const Event& event = profile_.events()[id];
    const EventId count = profile_.events().sample_count_of(id);
    add_members(object, {{key, event.name},
                         {"unit", unless_empty(event.unit).value_or("count")},
                         {"total", profile_.total(id)},
                         {"samples", count ? std::optional(profile_.total(count)) : std::nullopt}});
    if (const EventId baseline = profile_.events().baseline_of(id)) {
      add_members(object, {{"base_total", profile_.total(baseline)},
                           {"total_change", profile_.total(id) - profile_.total(baseline)}});
    }
  }

  Json events() const {
    std::vector<Json> rows;
    for (const EventId id : profile_.events().ids()) {
      if (profile_.events()[id].is_baseline() || profile_.events().counted_by(id)) continue;
      JsonMembers row;
      describe_event(row, "name", id);
      rows.push_back(json_object(row, kRowLayout));
    }
    return json_list(rows, {}, kRowsLayout);
  }

  Json losses() const {
    std::vector<Json> rows;
    for (const Loss& loss : context_.diagnostics.losses()) {
      const double share =
          static_cast<double>(loss.part) / static_cast<double>(std::max(loss.whole, loss.part));
      rows.push_back(json_object({{"kind", name_of(loss.kind)},
                                  {"part", loss.part},
                                  {"whole", loss.whole},
                                  {"percent", percent_of(share)}},
                                 kRowLayout));
    }
    std::ranges::sort(rows, {}, &Json::text);
    return json_list(rows, {}, kRowsLayout);
  }

  Json functions() const {
    const FunctionTotals totals =
        function_totals(profile_, measure_, measure_.samples_with_cost(profile_));
    std::vector<FunctionId> order;
    for (const FunctionId id : totals.ids()) {
      if (totals[id].has_cost()) order.push_back(id);
    }
    std::ranges::stable_sort(order, {}, [&](FunctionId id) {
      return std::tuple(-std::abs(totals[id].self), -std::abs(totals[id].inclusive),
                        profile_.name_of(id));
    });
    return json_list(order, [&](FunctionId id) { return row_of(id, totals[id]); }, kRowsLayout);
  }

  Json row_of(FunctionId id, const FunctionCosts& costs) const {
    const Function& function = profile_.functions[id];
    JsonMembers row = {{"name", profile_.name_of(id)},
                       {"linkage_name", profile_.linkage_name_of(id)},
                       {"module", unless_empty(profile_.modules()[function.module].path)},
                       {"file", unless_empty(profile_.strings[function.file])},
                       {"line", function.line != 0 ? std::optional(function.line) : std::nullopt},
                       {"inlined", json_bool(!costs.has_own_frame)},
                       {"self", costs.self_before + costs.self},
                       {"inclusive", costs.inclusive_before + costs.inclusive}};
    if (const Noise* noise = context_.noise) {
      add_members(row,
                  {{"base_self", costs.self_before},
                   {"base_inclusive", costs.inclusive_before},
                   {"self_change", costs.self},
                   {"inclusive_change", costs.inclusive},
                   {"self_within_noise",
                    json_bool(noise->explains_self(id, costs.self_before, costs.self))},
                   {"inclusive_within_noise", json_bool(noise->explains_inclusive(
                                                  id, costs.inclusive_before, costs.inclusive))}});
    }
    return json_object(row, kRowLayout);
  }

  const WriteContext& context_;
  const Profile& profile_;
  Measure measure_;
};

}  // namespace

Writer configure_json(const OptionValues& /*options*/) {
  return {[](const WriteContext& context, Output& output) {
            output.write(JsonWriter(context).document());
          },
          {.losses = true}};
}

}  // namespace inlinegrind
