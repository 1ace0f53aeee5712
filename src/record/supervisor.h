// The process in which one run is recorded. It starts the program or watches the running ones,
// decides when the recording ends, and passes the recorder's stream on.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/perf_data/file/record_writer.h"
#include "record/proc/proc_files.h"
#include "record/program.h"
#include "record/recorder.h"

namespace inlinegrind {

/// What a supervisor tells its parent. Each report is its kind, its text and a NUL.
enum class ReportKind : char {
  /// The first report is one of these three.
  kBegun = 'B',
  kUnavailable = 'U',
  kError = 'E',
  kWarning = 'W',
  kCaution = 'C',
  kNote = 'N',
  /// As RunOutcome::failure says it.
  kFailure = 'F',
  /// No further run should be made.
  kStop = 'S',
};

/// In memory that the parent shares, for its status line.
struct SampleCounts {
  std::atomic<uint64_t> taken = 0;
  std::atomic<uint64_t> lost = 0;
};

/// What a supervisor gets from its parent.
struct Assignment {
  const RecordRequest& request;
  bool keeps_stdout_clean = false;
  /// A line to print just before the recording begins, or empty.
  std::string announcement;
  /// Where a recorder's files go.
  std::string path;
  /// Where its stream goes: a pipe, or the file at `path`.
  int stream = -1;
  int reports = -1;
  SampleCounts* counts = nullptr;
};

/// Gives a pipe for a recording as much room as Linux lets any user have by default.
inline void enlarge(const Pipe& pipe) { ::fcntl(pipe.reading_end.get(), F_SETPIPE_SZ, 1 << 20); }

class Supervisor {
 public:
  /// By this signal the parent asks for the recording to end. A second one kills the program.
  static constexpr int kEndSignal = SIGUSR1;

  /// The whole life of the process. All signals must be blocked.
  static void run(const Recorder& recorder, const Assignment& assignment);

  const RecordRequest& request() const { return assignment_.request; }
  const std::string& path() const { return assignment_.path; }

  /// Forks the program, which waits for begin().
  pid_t launch(const std::vector<std::string>& command);
  /// The recorded processes and their descendants, as they are now.
  std::vector<pid_t> processes() const;
  /// Says that the recorder is ready, and lets the program start.
  void begin();
  /// False once the program or the time has ended, or the user or a failure has ended the
  /// recording.
  bool goes_on() const;
  /// Returns when a child has changed, a signal has come, one of `inputs` can be read, or at
  /// `deadline`. It may also return sooner.
  void wait(uint64_t deadline = ~uint64_t{0}, std::span<const int> inputs = {});
  /// `watcher` gets each status that waitpid() gives, for traced threads too.
  void watch_children(std::function<void(pid_t, int)> watcher) { watcher_ = std::move(watcher); }
  /// A child that is no part of the program, and that a second interrupt kills.
  void adopt_helper(pid_t helper) { helper_ = helper; }
  /// Asks a program that was launched and still runs to end, and waits for it. `meanwhile` stands
  /// in for wait().
  void end_program(const std::function<void()>& meanwhile = nullptr);

  /// The bytes that are yet to be passed on. records() appends to them.
  std::string& stream() { return stream_; }
  RecordWriter& records() { return records_; }
  void flush();
  /// Whether the reader is so far behind that a recorder should pause.
  bool is_congested() const;
  /// Passes on what the stream holds so far, and nothing that is added later.
  void drop_further_records() { kept_bytes_ = stream_.size(); }
  void count(uint64_t taken, uint64_t lost) const;

  /// These write notes, for a stream in perf's format. `flags` are StartFlags.
  void note_start(uint64_t flags);
  void note_arguments(ThreadMoment at);
  /// `with_charged_time` says that the samples are meant to cover all processor time.
  void note_end(bool with_charged_time);

  void caution(const std::string& message) { report(ReportKind::kCaution, message); }
  /// Ends the recording with a warning, and keeps what it has.
  void fail(std::string_view cause);

 private:
  explicit Supervisor(const Assignment& assignment);

  void report(ReportKind kind, const std::string& text);
  void take_signals();
  void reap_children();
  ProcessorTime charged_time() const;
  std::string failure() const;
  void finish();

  const Assignment& assignment_;
  pid_t parent_ = ::getppid();
  FileDescriptor signals_;
  std::optional<HeldProgram> program_;
  std::optional<int> program_status_;
  pid_t helper_ = 0;
  std::function<void(pid_t, int)> watcher_;

  std::string stream_;
  RecordWriter records_{stream_};
  std::optional<size_t> kept_bytes_;
  uint64_t flushed_at_ = 0;
  bool is_stream_full_ = false;
  bool writes_notes_ = false;
  std::set<std::string> reported_;

  bool has_begun_ = false;
  uint64_t time_limit_ = ~uint64_t{0};
  uint64_t checked_at_ = 0;
  /// The part of charged_time() that came before the recording, or is the helper's.
  ProcessorTime charged_to_others_;
  int end_requests_ = 0;
  bool is_interrupted_ = false;
  bool is_out_of_time_ = false;
  bool have_targets_ended_ = false;
  bool has_failed_ = false;
  bool is_orphaned_ = false;
};

}  // namespace inlinegrind
