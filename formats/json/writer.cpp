#include <fmt/ranges.h>

#include <algorithm>

#include "base/text/wording.h"
#include "formats/json/json.h"
#include "views/compare/noise.h"
#include "views/function_totals.h"

namespace inlinegrind {
namespace {

/// Raised only when a field is removed or changes its meaning.
constexpr int kVersion = 1;

/// An object on one line.
class Object {
 public:
  Object& text(std::string_view key, std::string_view value) {
    return add(key, json_string(value));
  }
  /// Null if it is empty.
  Object& known_text(std::string_view key, std::string_view value) {
    return value.empty() ? add(key, "null") : text(key, value);
  }
  /// A number, a truth value or JSON text.
  template <class Value>
  Object& add(std::string_view key, const Value& value) {
    fields_.push_back(fmt::format("\"{}\": {}", key, value));
    return *this;
  }
  Object& add_or_null(std::string_view key, bool is_known, Cost value) {
    return is_known ? add(key, value) : add(key, "null");
  }
  Object& list(std::string_view key, const std::vector<std::string>& items) {
    return add(key,
               items.empty() ? "[]" : fmt::format("[\n    {}\n  ]", fmt::join(items, ",\n    ")));
  }

  std::string line() const { return fmt::format("{{{}}}", fmt::join(fields_, ", ")); }
  std::string document() const {
    return fmt::format("{{\n  {}\n}}\n", fmt::join(fields_, ",\n  "));
  }

 private:
  std::vector<std::string> fields_;
};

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

std::string percent_of(double share) { return fmt::format("{:.4g}", 100 * share); }

class JsonWriter {
 public:
  explicit JsonWriter(const WriteContext& context)
      : context_(context), profile_(context.profile), measure_(context.measure()) {}

  std::string document() const {
    Object root;
    root.add("version", kVersion).known_text("command", profile_.metadata.command);
    describe_event(root, "event", measure_.after);
    if (const Noise* noise = context_.noise) {
      const TotalChange& total = noise->total();
      root.text("summary", noise->summary())
          .add("change_percent", percent_of(total.change))
          .add("uncertainty_percent", percent_of(total.uncertainty))
          .add("within_noise", total.is_within_noise())
          .add("runs", noise->runs().current.size())
          .add("base_runs", noise->runs().baseline.size())
          .add("merged_inputs", noise->runs().merged_inputs)
          .add("normalized", noise->is_normalized());
    }
    std::vector<std::string> warnings = context_.diagnostics.warnings();
    std::ranges::transform(warnings, warnings.begin(), json_string);
    return root.add("stacks_estimated", profile_.metadata.has(KnownComment::kStacksEstimated))
        .list("events", events())
        .list("losses", losses())
        .list("warnings", warnings)
        .list("functions", functions())
        .document();
  }

 private:
  void describe_event(Object& object, std::string_view key, EventId id) const {
    const Event& event = profile_.events()[id];
    const EventId count = profile_.events().sample_count_of(id);
    object.text(key, event.name)
        .text("unit", event.unit.empty() ? "count" : event.unit)
        .add("total", profile_.total(id))
        .add_or_null("samples", static_cast<bool>(count), count ? profile_.total(count) : 0);
    if (const EventId baseline = profile_.events().baseline_of(id)) {
      object.add("base_total", profile_.total(baseline))
          .add("total_change", profile_.total(id) - profile_.total(baseline));
    }
  }

  std::vector<std::string> events() const {
    std::vector<std::string> rows;
    for (const EventId id : profile_.events().ids()) {
      if (profile_.events()[id].is_baseline() || profile_.events().counted_by(id)) continue;
      Object row;
      describe_event(row, "name", id);
      rows.push_back(row.line());
    }
    return rows;
  }

  std::vector<std::string> losses() const {
    std::vector<std::string> rows;
    for (const Loss& loss : context_.diagnostics.losses()) {
      const double share =
          static_cast<double>(loss.part) / static_cast<double>(std::max(loss.whole, loss.part));
      rows.push_back(Object()
                         .text("kind", name_of(loss.kind))
                         .add("part", loss.part)
                         .add("whole", loss.whole)
                         .add("percent", percent_of(share))
                         .line());
    }
    std::ranges::sort(rows);
    return rows;
  }

  std::vector<std::string> functions() const {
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
    std::vector<std::string> rows;
    rows.reserve(order.size());
    for (const FunctionId id : order) rows.push_back(row_of(id, totals[id]));
    return rows;
  }

  std::string row_of(FunctionId id, const FunctionCosts& costs) const {
    const Function& function = profile_.functions[id];
    Object row;
    row.text("name", profile_.name_of(id))
        .text("linkage_name", profile_.linkage_name_of(id))
        .known_text("module", profile_.modules()[function.module].path)
        .known_text("file", profile_.strings[function.file])
        .add_or_null("line", function.line != 0, function.line)
        .add("inlined", !costs.has_own_frame)
        .add("self", costs.self_before + costs.self)
        .add("inclusive", costs.inclusive_before + costs.inclusive);
    if (const Noise* noise = context_.noise) {
      row.add("base_self", costs.self_before)
          .add("base_inclusive", costs.inclusive_before)
          .add("self_change", costs.self)
          .add("inclusive_change", costs.inclusive)
          .add("self_within_noise", noise->explains_self(id, costs.self_before, costs.self))
          .add("inclusive_within_noise",
               noise->explains_inclusive(id, costs.inclusive_before, costs.inclusive));
    }
    return row.line();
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
