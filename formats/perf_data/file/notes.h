// What inlinegrind's own recorders add to a perf.data stream, for which perf has no record: when
// the recording began and ended, the time that no sample stands for, waits, and stacks of any size.
//
// A note travels in a record of type HEADER_EVENT_TYPE. That type is obsolete, and perf skips it,
// so perf's own tools still read the file. These files are kept by users: add kinds, but change
// none.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/perf_data/file/event_attributes.h"
#include "formats/perf_data/file/record_stream.h"

namespace inlinegrind {

/// The name of a recorded process until it executes its program. It is no part of the profile.
constexpr std::string_view kLauncherName = "inlinegrind-run";

/// No stack is copied beyond this.
constexpr uint64_t kMostStackBytes = 256 << 20;

enum class NoteKind : uint32_t {
  /// The recording begins. `first` is the date in nanoseconds, `second` holds StartFlags, and
  /// `bytes` are the command line.
  kStart = 1,
  /// The recording still went on at this time.
  kProgress,
  /// `bytes` continue the thread's next stack, which is too large for one record.
  kDeepStack,
  /// Where the thread is blocked, or where it waits for a CPU. `bytes` are the body of a sample of
  /// sampler_event(), with the registers of the mask `first`.
  kBlockedStack,
  kQueuedStack,
  /// From `time` on, the thread was blocked for `first` nanoseconds, at its last kBlockedStack.
  kBlocked,
  /// The same for a wait for a CPU, at the thread's last stack of any kind.
  kQueued,
  /// The thread was blocked when perf began, and is until its next context switch.
  kAsleep,
  /// The thread ran for `first` nanoseconds that no sample stands for.
  kUnsampled,
  /// The kernel charged all threads `first` nanoseconds of user time and `second` of system time.
  kCharged,
  /// `bytes` are the base names of the files among the process's arguments.
  kArguments,
  /// `bytes` say how the run failed, as RunOutcome::failure does.
  kFailure,
};

enum StartFlags : uint64_t {
  /// The built-in sampler wrote the stream. Its records are in order, and its mappings from /proc.
  kStartBySampler = 1,
  /// kBlocked and kQueued account for all the time in which threads did not run.
  kStartWithWaits = 2,
};

struct Note {
  static constexpr std::string_view kMagic = "inlgrind";

  NoteKind kind = NoteKind::kProgress;
  /// On the monotonic clock.
  uint64_t time = 0;
  int32_t pid = 0;
  int32_t tid = 0;
  uint64_t first = 0;
  uint64_t second = 0;
  std::string_view bytes;

  static bool is_in(const Record& record) {
    return record.type == kRecordEventType && record.body.rest().starts_with(kMagic);
  }
  /// Throws Error if the record is too short.
  static Note in(const Record& record) {
    ByteCursor body = record.body;
    body.skip(kMagic.size());
    Note note{NoteKind{body.u32()}, body.u64(), body.i32(), body.i32(), body.u64(), body.u64()};
    note.bytes = body.bytes(body.u32());
    return note;
  }
};

/// The one event of the built-in sampler, as a perf_event_attr and as the reader sees it.
std::string stored_sampler_event();
inline EventAttributes sampler_event() {
  return EventAttributes(ByteCursor(stored_sampler_event()));
}

}  // namespace inlinegrind
