#include "formats/report/heap_opening.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/units.h"
#include "views/function_totals.h"
#include "views/heap_sites.h"

namespace inlinegrind {
namespace {

class HeapOpening {
 public:
  HeapOpening(const WriteContext& context, double limit_percent, Screen& screen)
      : context_(context),
        profile_(context.profile),
        limit_percent_(limit_percent),
        screen_(screen),
        own_(find_own_code(profile_, context.own_directories, context.names)) {}

  void write() {
    using enum HeapEvent;
    const std::string_view in_use = in_use_is_leaked(profile_.metadata) ? "leaked" : "in use";
    const bool is_sum = std::ranges::count(profile_.metadata.comments, kSummedHeaps) != 0;
    const std::string_view peak = is_sum ? "sum of peaks" : "peak";
    std::vector<std::string> totals = {total_of(peak, kPeakSpace, std::nullopt),
                                       total_of(in_use, kInuseSpace, kInuseObjects),
                                       total_of("allocated", kAllocSpace, kAllocObjects)};
    std::erase(totals, "");
    if (!totals.empty()) screen_.heading(fmt::format("Heap: {}", fmt::join(totals, ", ")));
    if (is_sum) screen_.heading(kSummedHeaps);
    if (const Cost rate = heap_sampling_rate(profile_.metadata)) {
      screen_.heading(fmt::format("These are estimates, from one sample in every {} allocated",
                                  brief_quantity(rate, "bytes")));
    }
    if (!totals.empty()) screen_.blank_line();

    write_sites(kPeakSpace, "bytes at the peak");
    write_sites(kInuseSpace, fmt::format("bytes {}", in_use));
    write_sites(kAllocSpace, "bytes allocated");
    const EventId temporary = column(kTemporaryObjects);
    std::string title = "allocations";
    if (temporary && column(kAllocObjects)) {
      title +=
          fmt::format(" ({} are freed at once)",
                      percent(profile_.total(temporary), profile_.total(column(kAllocObjects))));
    }
    write_sites(kAllocObjects, title);
  }

 private:
  EventId column(HeapEvent event) const { return profile_.events().find(name_of(event)); }

  /// Such as "leaked 2.86 MiB in 300 blocks". Empty if the profile does not tell.
  std::string total_of(std::string_view what, HeapEvent space,
                       std::optional<HeapEvent> objects) const {
    const EventId bytes = column(space);
    if (!bytes) return {};
    std::string text = fmt::format(
        "{} {}", what, brief_quantity(profile_.total(bytes), profile_.events()[bytes].unit));
    if (const EventId blocks = objects ? column(*objects) : EventId();
        blocks && profile_.total(blocks) > 0) {
      text += " in " + count_of(static_cast<uint64_t>(profile_.total(blocks)), "block");
    }
    return text;
  }

  void write_sites(HeapEvent event, std::string_view title) {
    constexpr size_t kMostSites = 5;
    constexpr size_t kMostCallers = 3;
    /// The share of the event below which a caller is left out.
    constexpr double kLeastCallerPercent = 5;
    const EventId id = column(event);
    if (!id || !profile_.has_costs(id)) return;
    const Measure measure(id, EventId());
    const Figures figures(profile_, measure, screen_);
    const auto labels = function_labels(
        profile_, function_totals(profile_, measure, measure.samples_in(profile_)), context_.style);
    const auto reaches = [&](Cost cost, double least_percent) {
      return 100 * std::abs(static_cast<double>(cost)) >=
             least_percent * static_cast<double>(figures.whole());
    };
    const auto write_row = [&](const Frame& call, Cost cost, std::string_view indent) {
      screen_.row(figures.cell(cost) + ' ', figures.tone(cost), indent,
                  call.function ? labels[call.function] : "(no stack)", place_of(call));
    };

    screen_.heading(fmt::format("Top lines by {}", title));
    std::vector<HeapSite> sites = heap_sites(profile_, id, own_);
    sites.resize(std::min(sites.size(), kMostSites));
    for (HeapSite& site : sites) {
      if (&site != sites.data() && !reaches(site.cost, limit_percent_)) break;
      write_row(site.call, site.cost, "");
      site.callers.resize(std::min(site.callers.size(), kMostCallers));
      for (const auto& [call, cost] : site.callers) {
        if (reaches(cost, kLeastCallerPercent)) write_row(call, cost, " <- ");
      }
    }
    screen_.blank_line();
  }

  std::string place_of(const Frame& call) const {
    if (!call.function) return {};
    const std::string_view file = base_name(profile_.strings[call.file]);
    if (call.line != 0) return fmt::format("  {}:{}", file, call.line);
    const Function& function = profile_.functions[call.function];
    if (function.module == kUnknownModule || function.is_unresolved()) return {};
    return fmt::format("  {}", base_name(profile_.modules()[function.module].path));
  }

  const WriteContext& context_;
  const Profile& profile_;
  double limit_percent_;
  Screen& screen_;
  OwnCode own_;
};

}  // namespace

void write_heap_opening(const WriteContext& context, double limit_percent, Screen& screen) {
  const Measure measure = context.measure();
  if (heap_event_named(context.profile.events()[measure.after].name) &&
      !measure.has_baseline(context.profile)) {
    HeapOpening(context, limit_percent, screen).write();
  }
}

}  // namespace inlinegrind
