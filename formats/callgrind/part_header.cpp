#include "formats/callgrind/part_header.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text/text.h"
#include "model/provenance.h"
#include "passes/events/events.h"

namespace inlinegrind {
namespace {

/// The format allows only letters, digits and underscores in an event's name, and has no units. So
/// our writer puts both into the description, as in "cpu_clock_u : cpu-clock:u (nanoseconds)".
void restore_spelling(Event& event) {
  std::string_view description = event.description;
  const size_t open = description.rfind(" (");
  if (open == std::string_view::npos || !consume_suffix(description, ")")) return;
  std::string name(description.substr(0, open));
  std::string unit(description.substr(open + 2));
  if (unit == "samples" && as_identifier(name) != event.name) {
    name = EventList::count_name_for(name);
    unit = "count";
  }
  if (as_identifier(name) == event.name) event = {.name = name, .unit = unit};
}

}  // namespace

void PartHeader::read(std::string_view key, std::string_view value) {
  Metadata& metadata = profile_.metadata;
  if (key == "events") return read_events(value);
  has_other_keys_ = true;
  if (key == "creator") creator_ = value;
  if (key == "event" && contains(value.substr(0, value.find(':')), "=")) {
    if (std::find(metadata.formulas.begin(), metadata.formulas.end(), value) ==
        metadata.formulas.end())
      metadata.formulas.emplace_back(value);
  } else if (key == "event") {
    const std::string_view name = trim(take_until(value, ':'));
    descriptions_[std::string(name)] = trim(value);
  } else if (key == "desc") {
    read_known_comment(known_comment_in(value));
    if (!value.starts_with("Trigger: Thread ")) metadata.add_comment(value);
  } else if (key == "pid" || key == "thread") {
    (key == "pid" ? labels_.pid : labels_.tid) = parse_number<int32_t>(value);
    if (key == "pid" && metadata.pid.empty()) metadata.pid = value;
  } else if (key == "cmd" && metadata.command.empty()) {
    metadata.command = value;
  } else if (key == "creator") {
    is_ours_ = value.starts_with("inlinegrind");
    promises_totals_ = is_ours_ || value.starts_with("callgrind-");
    if (!is_ours_ && !is_xtree()) Provenance{.recorder = creator_}.add_to(metadata);
  } else if (key == "totals") {
    has_totals_ = true;
    stated_totals_ = value;
  }
}

void PartHeader::read_known_comment(KnownComment known) {
  if (known == KnownComment::kInliningResolved || known == KnownComment::kInliningEstimated)
    producer_ = Producer::kResolved;
  if (known == KnownComment::kBinariesUnread) producer_ = Producer::kWithoutBinaries;
  if (known == KnownComment::kInliningUnresolved && producer_ == Producer::kOther)
    producer_ = Producer::kUnresolved;
}

void PartHeader::read_events(std::string_view names) {
  // pprof's whole header is "positions: instr line" and "events: cpu(ms)".
  if (!has_other_keys_ && names.ends_with(')') && !contains(names, " "))
    producer_ = Producer::kPprof;
  check_totals();
  events_.clear();
  for (std::string_view name; !(name = take_word(names)).empty();) {
    Event event{std::string(name), "", descriptions_[std::string(name)], true};
    if (is_ours_) restore_spelling(event);
    events_.push_back(builder_.add_event(event));
    if (events_.size() > kMaxEvents) throw Error("more than {} events", kMaxEvents);
  }
  totals_.assign(events_.size(), 0);
  has_totals_ = false;
}

void PartHeader::check_totals() {
  std::string_view stated = stated_totals_;
  for (size_t index = 0; index < events_.size() && !trim(stated).empty(); ++index) {
    const auto total = parse_number<Cost>(take_word(stated));
    if (total && builder_.converted(events_[index], *total) != totals_[index]) {
      diagnostics_.warn("{}: the costs of {} add up to {}, but its totals line says {}", input_,
                        profile_.events()[events_[index]].name, totals_[index], *total);
    }
  }
  stated_totals_.clear();
}

}  // namespace inlinegrind
