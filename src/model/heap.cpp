#include "model/heap.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::string_view kHeapSamplingTopic = "Heap: estimated from one sample in ";

}  // namespace

std::optional<HeapEvent> heap_event_named(std::string_view name) {
  const auto index = std::ranges::find(kHeapEventNames, name) - kHeapEventNames.begin();
  if (index == std::ssize(kHeapEventNames)) return std::nullopt;
  return static_cast<HeapEvent>(index);
}

bool in_use_is_leaked(const Metadata& metadata) {
  return std::ranges::count(metadata.comments, kInUseAtExit) != 0 &&
         std::ranges::count(metadata.comments, kInUseAtSnapshot) == 0;
}

void note_heap_sampling(Metadata& metadata, Cost rate) {
  metadata.add_comment(fmt::format("{}{} bytes", kHeapSamplingTopic, rate));
}

Cost heap_sampling_rate(const Metadata& metadata) {
  // pprof's files give the rate as their period.
  Cost rate = metadata.period_type.unit == "bytes" ? metadata.period : 0;
  for (std::string_view comment : metadata.comments) {
    if (consume_prefix(comment, kHeapSamplingTopic))
      rate = std::max(rate, parse_number<Cost>(take_word(comment)).value_or(0));
  }
  return rate > 1 ? rate : 0;
}

double blocks_per_sample(double size, Cost rate) {
  return size > 0 && rate > 0 ? -1 / std::expm1(-size / static_cast<double>(rate)) : 1;
}

void HeapCurve::add(Point point) {
  if (!points_.empty()) point.time = std::max(point.time, points_.back().time);
  points_.push_back(point);
  if (points_.size() < kMostPoints) return;

  constexpr uint64_t kSpans = 256;
  const uint64_t width = point.time / kSpans + 1;
  std::vector<Point> kept;
  for (auto first = points_.begin(); first != points_.end();) {
    const auto end = std::find_if(first, points_.end(), [&](const Point& later) {
      return later.time / width != first->time / width;
    });
    const auto highest = std::ranges::max_element(first, end, {}, &Point::bytes);
    kept.push_back(*highest);
    if (highest != end - 1) kept.push_back(*(end - 1));
    first = end;
  }
  points_ = std::move(kept);
}

}  // namespace inlinegrind
