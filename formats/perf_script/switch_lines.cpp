#include "formats/perf_script/switch_lines.h"

#include "base/text.h"

namespace inlinegrind {

std::optional<ThreadChange> thread_change_in(const HeaderLine& line, LabelsId labels) {
  using Kind = ThreadChange::Kind;
  std::string_view text = trim(line.rest);
  if (!consume_prefix(text, "PERF_RECORD_")) return std::nullopt;
  ThreadChange change{.time = line.time.value_or(0)};
  std::optional<int32_t> tid;
  if (change.time == 0) {
    // perf makes these up for running threads: "COMM: demo:400/412".
    if (text.starts_with("COMM")) tid = parse_number<int32_t>(text.substr(text.rfind('/') + 1));
  } else if (text.starts_with("FORK(") || text.starts_with("EXIT(")) {  // "(400:412):(1:1)"
    change.kind = text.starts_with("FORK") ? Kind::kBorn : Kind::kEnded;
    take_until(text, ':');
    tid = parse_number<int32_t>(take_until(text, ')'));
    if (change.kind == Kind::kBorn) {
      text.remove_prefix(text.rfind(':') + 1);
      change.creator = parse_number<int32_t>(take_until(text, ')')).value_or(0);
    }
  } else if (take_word(text).starts_with("SWITCH")) {  // "SWITCH_CPU_WIDE OUT preempt  next..."
    change.kind = Kind::kResumed;
    if (take_word(text) == "OUT")
      change.kind = take_word(text) == "preempt" ? Kind::kPreempted : Kind::kBlocked;
    change.labels = labels;
    tid = line.tid;
  }
  if (!tid) return std::nullopt;
  change.tid = *tid;
  return change;
}

}  // namespace inlinegrind
