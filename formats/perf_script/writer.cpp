// Writes perf script's text for viewers. speedscope, the Firefox Profiler and FlameScope each match
// perf's lines with a few patterns of their own. This keeps to what all of them accept: a header
// that starts with a name and has an id, and a module without blanks or brackets on every frame.
// They ignore periods, so elapsed time is written in samples of about equal cost.
#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/perf_script/perf_script.h"
#include "passes/events/input_events.h"

namespace inlinegrind {
namespace {

std::string thread_text(const Profile& profile, const Labels& labels) {
  const int32_t tid = labels.tid.value_or(labels.pid.value_or(0));
  std::string name = printable(trim(labels.thread ? profile.strings[labels.thread] : ""));
  // perf, too, calls a thread without a name ":412".
  if (name.empty() || name.starts_with('#')) name = fmt::format(":{}{}", tid, name);
  return labels.pid ? fmt::format("{}  {}/{}", name, *labels.pid, tid)
                    : fmt::format("{}  {}", name, tid);
}

std::string module_text(const Module& module) {
  std::string path = printable(module.path);
  std::ranges::replace_if(path, [](char c) { return c == ' ' || c == '(' || c == ')'; }, '_');
  return path.empty() ? "[unknown]" : path;
}

class ScriptPrinter {
 public:
  ScriptPrinter(const Profile& profile, Output& output)
      : profile_(profile), output_(output), locations_(profile.locations.size()) {
    for (const Labels& labels : profile.labels) threads_.push(thread_text(profile, labels));
    for (const EventId event : profile.events().ids()) {
      const EventId count = profile.events().own_count_of(event);
      // A period of 1 would make nanoseconds of a clock's plain count.
      has_periods_.push(!count || profile.total(count) != profile.total(event));
      // speedscope keeps only the first event, so a hybrid CPU's go by the name of their sum.
      const std::string& name = profile.events()[event].name;
      const std::string sum = hybrid_sum_name(name);
      event_names_.push(printable(!sum.empty() && profile.events().find(sum) ? sum : name));
    }
  }

  void print(const Timeline::Entry& entry) {
    constexpr uint64_t kNanosPerSecond = 1'000'000'000;
    const Sample& sample = profile_.samples()[entry.sample];
    output_.print("{} {}.{:09}: ", threads_[sample.labels], entry.time / kNanosPerSecond,
                  entry.time % kNanosPerSecond);
    if (has_periods_[entry.event]) output_.print("{:10} ", entry.cost);
    output_.print("{}: \n", event_names_[entry.event]);
    for (StackId stack = sample.stack; stack; stack = profile_.stacks[stack].caller) {
      const LocationId location = profile_.stacks[stack].location;
      const bool is_caller = stack != sample.stack;
      std::string& lines = locations_[location].at(is_caller ? 1 : 0);
      if (lines.empty()) lines = lines_of(profile_.locations[location], is_caller);
      output_.write(lines);
    }
    output_.write("\n");
  }

 private:
  /// As perf has them: file offsets, and for a caller one that lies after the start of its call.
  std::string lines_of(const Location& location, bool is_caller) const {
    uint64_t address = location.offset.known() ? location.offset.value() : location.shown_address();
    if (is_caller && !location.is_return && location.address.known()) ++address;
    std::string lines;
    for (FrameId at = location.frame; at; at = profile_.frames[at].inlined_into) {
      const Frame& frame = profile_.frames[at];
      const std::string_view name = profile_.functions[frame.function].is_unresolved()
                                        ? "[unknown]"
                                        : trim(profile_.name_of(frame.function));
      lines += fmt::format(
          "\t{:16x} {}{} ({})\n", address, name.starts_with('(') ? kBracketGuard : "",
          printable(name),
          frame.inlined_into ? "inlined" : module_text(profile_.modules()[location.module]));
    }
    return lines;
  }

  const Profile& profile_;
  Output& output_;
  IdVector<LabelsId, std::string> threads_;
  IdVector<EventId, std::string> event_names_;
  IdVector<EventId, bool> has_periods_;
  /// As a leaf, and as a caller.
  IdVector<LocationId, std::array<std::string, 2>> locations_;
};

bool is_wait(const Profile& profile, const Timeline::Entry& entry) {
  const StackId stack = profile.samples()[entry.sample].stack;
  return stack && profile.kind_at(profile.stacks[stack].location) == FunctionKind::kWait &&
         profile.name_of(profile.innermost_function(profile.stacks[stack].location)) !=
             kSpinningName;
}

/// The cost of one line: that of a timer sample, unless long waits would then take too many lines.
Cost tick_of(const Profile& profile, std::span<const Timeline::Entry> entries, Cost total) {
  constexpr Cost kUsualTick = 1'000'000;
  constexpr Cost kAffordableLines = 100'000;
  constexpr Cost kLinesPerEntry = 10;
  std::vector<Cost> running;
  for (const Timeline::Entry& entry : entries) {
    if (!is_wait(profile, entry)) running.push_back(entry.cost);
  }
  const auto median = running.begin() + std::ssize(running) / 2;
  std::ranges::nth_element(running, median);
  const Cost most_lines = std::max<Cost>(kAffordableLines, kLinesPerEntry * std::ssize(entries));
  return std::max(running.empty() ? kUsualTick : *median, total / most_lines + 1);
}

/// Cuts long entries of elapsed time into ticks, and gathers the short ones of a stack until they
/// fill one. Each stack keeps its exact sum.
std::vector<Timeline::Entry> in_ticks(const Profile& profile, const Timeline& timeline,
                                      EventId event) {
  std::vector<Timeline::Entry> entries;
  IdVector<SampleId, size_t> entries_left(profile.samples().size());
  for (const Timeline::Entry& entry : timeline.entries()) {
    if (entry.event != event || entry.cost <= 0) continue;
    entries.push_back(entry);
    ++entries_left[entry.sample];
  }
  const Cost tick = tick_of(profile, entries, timeline.total(event));
  IdVector<SampleId, Cost> gathered(profile.samples().size());
  // For each stack, how far its samples so far fall short of a full tick each. Carrying this over
  // keeps rounding errors from adding up.
  IdVector<SampleId, Cost> lacking(profile.samples().size());
  std::vector<Timeline::Entry> ticks;
  for (const Timeline::Entry& entry : entries) {
    Cost& cost = gathered[entry.sample];
    cost += entry.cost;
    const bool is_last = --entries_left[entry.sample] == 0;
    const Cost count =
        std::max<Cost>((cost - lacking[entry.sample] + tick / 2) / tick, is_last ? 1 : 0);
    if (count == 0) continue;
    lacking[entry.sample] += count * tick - cost;
    // A wait starts at its time, and a timer sample stands for the span that ends there.
    const auto step = static_cast<uint64_t>(entry.cost / count);
    const uint64_t first = is_wait(profile, entry)
                               ? entry.time + step / 2
                               : entry.time - std::min(entry.time, step * (count - 1));
    for (Cost index = 0; index < count; ++index) {
      ticks.push_back({first + step * index, entry.sample, event, cost / (count - index)});
      cost -= ticks.back().cost;
    }
  }
  std::ranges::stable_sort(ticks, {}, &Timeline::Entry::time);
  return ticks;
}

void caution_of_untimed_cost(const Profile& profile, const Timeline& timeline,
                             Diagnostics& diagnostics) {
  const EventId shown = profile.default_event();
  // A hybrid CPU's samples keep the events of their own kinds of core.
  Cost untimed = profile.total(shown) - timeline.total(shown);
  for (const EventId part : profile.events().ids()) {
    if (hybrid_sum_name(profile.events()[part].name) == profile.events()[shown].name &&
        !profile.events().counted_by(part))
      untimed -= timeline.total(part);
  }
  if (untimed != 0) {
    diagnostics.caution("perf-script output leaves out the {} of the cost that has no times",
                        percent(untimed, profile.total(shown)));
  }
}

}  // namespace

void write_perf_script(const WriteContext& context, Output& output) {
  const Profile& profile = context.profile;
  const Timeline& timeline = profile.timeline(TimeDetail::kEachSample);
  const EventId shown = profile.default_event();
  if (timeline.entries().empty()) {
    throw Error("perf-script output needs samples with times, and the input has none");
  }
  caution_of_untimed_cost(profile, timeline, context.diagnostics);

  // Viewers add up all lines. An event that was derived, such as wall, has no count of samples and
  // holds the others' time again, so it is written alone or not at all.
  const EventList& events = profile.events();
  const bool is_derived = !events.own_count_of(shown) && timeline.total(shown) != 0;
  output.print("# ========\n{}\n# ========\n#\n", kFinalFramesComment);
  ScriptPrinter printer(profile, output);
  if (is_derived) {
    for (const Timeline::Entry& entry : in_ticks(profile, timeline, shown)) printer.print(entry);
    return;
  }
  IdVector<EventId, bool> is_written;
  for (const EventId event : events.ids())
    is_written.push(static_cast<bool>(events.own_count_of(event)));
  for (const Timeline::Entry& entry : timeline.entries()) {
    if (is_written[entry.event]) printer.print(entry);
  }
}

}  // namespace inlinegrind
