#include "formats/perf_data/thread_changes.h"

namespace inlinegrind {
namespace {

using Kind = ThreadChange::Kind;

constexpr int kSwitchOutBit = 13;
constexpr int kPreemptedBit = 14;

}  // namespace

std::optional<ThreadChange> thread_change_in(const Record& record, const EventTable& events,
                                             Tasks& tasks) {
  ByteCursor body = record.body;
  ThreadChange change{.time = record.time};
  // The records that perf makes up for running threads have no time.
  if (record.time == 0) {
    if (record.type != kRecordComm) return std::nullopt;
    body.skip(4);  // pid
    change.tid = body.i32();
    return change;
  }
  if (record.type == kRecordFork || record.type == kRecordExit) {
    body.skip(8);  // pid, parent's pid
    change.kind = record.type == kRecordFork ? Kind::kBorn : Kind::kEnded;
    change.tid = body.i32();
    if (record.type == kRecordFork) change.creator = body.i32();
  } else if (record.type == kRecordSwitch || record.type == kRecordSwitchOnCpu) {
    change.kind = record.has_flag(kPreemptedBit) ? Kind::kPreempted : Kind::kBlocked;
    if (!record.has_flag(kSwitchOutBit)) change.kind = Kind::kResumed;
    change.tid = events.thread_of(body);
  } else {
    return std::nullopt;
  }
  if (const std::optional<int32_t> pid = tasks.process_of(change.tid))
    change.labels = tasks.thread(*pid, change.tid).labels;
  return change;
}

}  // namespace inlinegrind
