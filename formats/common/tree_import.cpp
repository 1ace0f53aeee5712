#include "formats/common/tree_import.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/text/text.h"

namespace inlinegrind {

uint64_t whole_nanos(double nanos) {
  if (!(nanos < 0x1p63)) throw Error("a time is too large");
  return nanos > 0 ? static_cast<uint64_t>(std::llround(nanos)) : 0;
}

TreeImport::TreeImport(const Input& input, const ReadContext& context)
    : input_(input),
      context_(context),
      profile_(context.profile),
      budget_(context.builder.budget()) {
  budget_.grow_with(input);
  for (const TimeDetail detail : {TimeDetail::kBuckets, TimeDetail::kEachSample}) {
    if (profile_.keeps_time(detail) && !context.builder.is_baseline())
      timelines_.emplace_back(detail, &profile_.input_times);
  }
}

EventId TreeImport::event(std::string_view name, std::string_view unit) {
  if (!std::exchange(has_events_, true)) profile_.metadata.default_event = name;
  const EventId id = context_.builder.add_event({std::string(name), std::string(unit)});
  roundings_.grown_to(id);
  return id;
}

StringId TreeImport::text(std::string_view text) {
  hold(text.size());
  return profile_.strings.intern(text);
}

StringId TreeImport::file(std::string_view url) {
  if (!url.starts_with("file:///")) return text(url);
  consume_prefix(url, "file://");
  std::string path;
  while (!url.empty()) {
    const auto escaped = url[0] == '%' && url.size() >= 3
                             ? parse_number<uint8_t>(url.substr(1, 2), 16)
                             : std::nullopt;
    path += escaped ? static_cast<char>(*escaped) : url[0];
    url.remove_prefix(escaped ? 3 : 1);
  }
  return text(path);
}

FrameId TreeImport::frame(Function function, uint32_t line, FrameId inlined_into) {
  budget_.add_entries(1);
  if (inlined_into && profile_.depth_of(inlined_into) >= kMaxInlineDepth)
    throw Error("inlined functions are nested deeper than the limit of {}", kMaxInlineDepth);
  if (function.name == kEmptyString) function.name = text("(anonymous)");
  return profile_.frames.intern(
      {profile_.add_function(function), function.file, line, inlined_into});
}

LocationId TreeImport::location_of(FrameId frame) {
  const ModuleId module = profile_.functions[profile_.frames[frame].function].module;
  return profile_.locations.intern({.module = module, .frame = frame, .naming = Naming::kFinal});
}

StackId TreeImport::extend(StackId caller, LocationId callee) {
  const StackId stack = profile_.stacks.intern({caller, callee});
  if (extents_.grown_to(stack).frames != 0) return stack;
  Extent own;
  for (FrameId at = profile_.locations[callee].frame; at; at = profile_.frames[at].inlined_into) {
    ++own.frames;
    own.name_bytes += static_cast<float>(profile_.name_of(profile_.frames[at].function).size());
  }
  own.frames = std::max(own.frames, 1U);
  budget_.add_frames(0, own.frames);
  const Extent above = caller ? extents_[caller] : Extent();
  const Extent whole{above.frames + own.frames, above.name_bytes + own.name_bytes};
  check_stack_depth(whole.frames);
  budget_.check_room(2 * static_cast<uint64_t>(whole.name_bytes));  // its folded line, as it grows
  extents_[stack] = whole;
  return stack;
}

bool TreeImport::selects(const TreeSample& sample) {
  const Labels& labels = profile_.labels[sample.labels];
  SampleOrigin origin{.pid = labels.pid, .tid = labels.tid, .time = sample.time};
  if (labels.thread) origin.thread = profile_.strings[labels.thread];
  return context_.builder.selects(origin);
}

void TreeImport::add(const TreeSample& sample, std::initializer_list<Amount> amounts) {
  ProfileBuilder& builder = context_.builder;
  profile_.input_times.add(sample.time);
  SampleId sum;
  if (builder.selects_all() || selects(sample)) {
    if (std::ranges::all_of(amounts,
                            [](const Amount& one) { return !one.event || one.value == 0; }))
      return;
    const size_t known = profile_.samples().size();
    sum = profile_.add_sample({sample.stack, sample.labels});
    if (sum.index() == known) {
      hold(2 * sizeof(Cost) * profile_.events().size());
      if (sample.stack) budget_.add_frames(extents_[sample.stack].frames, 0);
    }
  }
  for (const auto& [event, value] : amounts) {
    if (!event || value == 0) continue;
    if (!(std::abs(value) < 0x1p63)) throw Error("the weight {} overflows 63 bits", value);
    auto whole = static_cast<Cost>(value);
    if (static_cast<double>(whole) > value) --whole;
    if (!sum) {
      builder.filter_out(event, std::llround(value));
      continue;
    }
    const Cost cost = builder.converted(event, whole);
    profile_.add_cost(sum, event, cost);
    Rounding& rounding = roundings_[event];
    rounding.fractions.add(sum, value - static_cast<double>(whole));
    rounding.whole_parts += std::abs(static_cast<double>(whole));
    if (!sample.time) continue;
    for (Timeline& timeline : timelines_) {
      const uint64_t spread =
          timeline.detail() == TimeDetail::kBuckets ? std::min(sample.duration, *sample.time) : 0;
      timeline.add({*sample.time - spread, sum, event, cost}, spread);
    }
  }
}

void TreeImport::finish() {
  for (const EventId event : roundings_.ids()) {
    const Rounding& rounding = roundings_[event];
    rounding.fractions.round(profile_, event, rounding.whole_parts, input_.name(),
                             context_.diagnostics, "give them a unit of time, or scale them first");
  }
  for (Timeline& timeline : std::exchange(timelines_, {}))
    profile_.add_timeline(std::move(timeline));
}

}  // namespace inlinegrind
