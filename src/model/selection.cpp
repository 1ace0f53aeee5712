#include "model/selection.h"

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"

namespace inlinegrind {
namespace {

[[noreturn]] void cannot_select(std::string_view option, std::string_view missing) {
  throw Error("{} cannot be answered: the samples have no {}", option, missing);
}

template <class Wanted, class Value>
bool is_wanted(const std::vector<Wanted>& wanted, const std::optional<Value>& value,
               std::string_view option, std::string_view missing) {
  if (wanted.empty()) return true;
  if (!value) cannot_select(option, missing);
  return std::find(wanted.begin(), wanted.end(), *value) != wanted.end();
}

constexpr uint64_t kWhole = uint64_t{100} * 1'000'000'000;

}  // namespace

bool Selection::accepts(const SampleOrigin& origin) const {
  if ((from || to) && !origin.time) cannot_select("--time", "time");
  bool thread = is_wanted(threads, origin.thread, "--only-comm", "thread name");
  if (takes_thread) {
    if (!origin.thread) cannot_select("--match-comm", "thread name");
    thread = (thread && !threads.empty()) || takes_thread(*origin.thread);
  }
  const bool pid = is_wanted(pids, origin.pid, "--only-pid", "pid (perf script -F +pid prints it)");
  const bool tid = is_wanted(tids, origin.tid, "--only-tid", "tid");
  const bool cpu =
      is_wanted(cpus, origin.cpu, "--only-cpu", "CPU (perf record --sample-cpu records it)");
  return thread && pid && tid && cpu && (!from || origin.time >= from) &&
         (!to || origin.time <= to);
}

std::optional<TimeSpan::End> TimeSpan::parse_end(std::string_view text) {
  constexpr uint64_t kMillisecondsPerSecond = 1000;
  Kind kind = Kind::kClock;
  uint64_t divisor = 1;
  if (consume_prefix(text, "+")) {
    kind = Kind::kFromStart;
    if (consume_suffix(text, "ms")) {
      divisor = kMillisecondsPerSecond;
    } else {
      consume_suffix(text, "s");
    }
  } else if (consume_suffix(text, "%")) {
    kind = Kind::kShare;
  }
  const std::optional<uint64_t> billionths = parse_seconds(text);
  if (!billionths || (kind == Kind::kShare && *billionths > kWhole)) return std::nullopt;
  return End{kind, *billionths / divisor};
}

std::optional<TimeSpan> TimeSpan::parse(std::string_view text) {
  if (!contains(text, ",")) return std::nullopt;
  const std::string_view first = take_until(text, ',');
  TimeSpan span;
  const std::optional<End> from = first.empty() ? span.from_ : parse_end(first);
  const std::optional<End> to = text.empty() ? span.to_ : parse_end(text);
  if (!from || !to || (from->kind == to->kind && to->value < from->value)) return std::nullopt;
  span.from_ = *from;
  span.to_ = *to;

  // perf script prints microseconds, and an end copied from there should include its sample.
  constexpr size_t kMicrosecondDigits = 6;
  constexpr uint64_t kRestOfMicrosecond = 999;
  if (to->kind == Kind::kClock && contains(text, ".") &&
      text.substr(text.find('.') + 1).size() == kMicrosecondDigits)
    span.to_.value += kRestOfMicrosecond;
  return span;
}

TimeRange TimeSpan::within(TimeRange recorded) const {
  // Waits may begin before the first sample, and end after the last.
  const bool to_the_end = to_.kind == Kind::kShare && to_.value == kWhole;
  return {from_.value == 0 ? 0 : from_.within(recorded),
          to_the_end ? ~uint64_t{0} : to_.within(recorded)};
}

uint64_t TimeSpan::End::within(TimeRange recorded) const {
  if (kind == Kind::kClock) return value;
  if (kind == Kind::kFromStart) return recorded.first + std::min(value, ~recorded.first);
  const __uint128_t length = recorded.last - recorded.first;
  return recorded.first + static_cast<uint64_t>(length * value / kWhole);
}

}  // namespace inlinegrind
