// perf only ever attaches, also to a program that is started for it. If perf were its parent, it
// would take a stop for the program's end, and its own failure could not be told from the
// program's.
#include "record/perf/perf_recorder.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/process/signals.h"
#include "base/text/text.h"
#include "record/perf/perf_command.h"
#include "record/perf/perf_relay.h"
#include "record/perf/running_processes.h"

namespace inlinegrind {
namespace {

/// One perf record. What it prints is kept back, unless it fails.
class PerfProcess {
 public:
  PerfProcess(Supervisor& supervisor, const std::vector<std::string>& words, std::string mappings)
      : supervisor_(supervisor), relay_(supervisor, std::move(mappings)) {
    Pipe input;
    Pipe output;
    Pipe errors;
    Pipe control;
    enlarge(output);
    const pid_t pid = ::fork();
    if (pid < 0) throw Error("cannot run perf: {}", errno_text());
    if (pid == 0) {
      ::setpgid(0, 0);  // Ctrl-C and Ctrl-Z are not for perf.
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      ::dup2(input.reading_end.get(), STDIN_FILENO);
      ::dup2(output.writing_end.get(), STDOUT_FILENO);
      ::dup2(errors.writing_end.get(), STDERR_FILENO);
      ::dup2(control.reading_end.get(), PerfCommand::kControl);
      become(words, Limits::kOwn);
    }
    input_ = std::move(input.writing_end);
    output_ = std::move(output.reading_end);
    errors_ = std::move(errors.reading_end);
    control_ = std::move(control.writing_end);
    for (const FileDescriptor* end : {&output_, &errors_, &control_})
      ::fcntl(end->get(), F_SETFL, O_NONBLOCK);
    supervisor.adopt_helper(pid);
    supervisor.watch_children([this, pid](pid_t child, int status) {
      if (child != pid) return;
      status_ = status;
      input_ = {};  // Its workload may have outlived it.
    });
  }
  PerfProcess(const PerfProcess&) = delete;
  PerfProcess& operator=(const PerfProcess&) = delete;
  ~PerfProcess() { supervisor_.watch_children(nullptr); }

  /// False if perf has ended instead.
  bool await_start() {
    const std::string line = fmt::format("{}\n", PerfCommand::kReady);
    while (!status_ && !contains(messages_, line) && supervisor_.goes_on()) pump();
    const size_t place = messages_.find(line);
    if (place == std::string::npos) {
      if (!status_) throw Error("interrupted before anything was recorded");
      end();
      return false;
    }
    messages_.erase(place, line.size());
    // Notes may only follow all that perf has written so far, which describes the recording.
    while (is_readable(output_) && !supervisor_.is_congested()) pump();
    return true;
  }

  /// perf empties its buffers only when they are half full, or when it is woken.
  void pump() {
    constexpr uint64_t kWakingInterval = 20 * kMillisecond;
    const std::array inputs = {supervisor_.is_congested() ? -1 : output_.get(), errors_.get()};
    supervisor_.wait(woken_at_ + kWakingInterval, inputs);
    if (inputs.front() >= 0 && !relay_.pump(output_.get())) output_ = {};
    std::array<char, 4096> bytes{};
    const ssize_t count = ::read(errors_.get(), bytes.data(), bytes.size());
    if (count == 0) errors_ = {};
    if (count > 0) messages_.append(bytes.data(), count);
    if (nanos_on() - woken_at_ < kWakingInterval) return;
    woken_at_ = nanos_on();
    [[maybe_unused]] const ssize_t written = ::write(control_.get(), "ping\n", 5);
  }

  /// Waits until perf has written everything.
  void end() {
    input_ = {};
    while (!status_ || output_ || is_readable(errors_)) pump();
  }

  /// perf ends as its workload did, and may itself have ended that by SIGTERM.
  bool has_failed() const {
    return status_ && *status_ != 0 && !(WIFSIGNALED(*status_) && WTERMSIG(*status_) == SIGTERM);
  }
  const std::optional<int>& status() const { return status_; }
  const std::string& messages() const { return messages_; }

 private:
  static bool is_readable(const FileDescriptor& pipe) {
    int waiting = 0;
    return ::ioctl(pipe.get(), FIONREAD, &waiting) == 0 && waiting > 0;
  }

  Supervisor& supervisor_;
  PerfRelay relay_;
  FileDescriptor input_;
  FileDescriptor output_;
  FileDescriptor errors_;
  FileDescriptor control_;
  std::string messages_;
  std::optional<int> status_;
  uint64_t woken_at_ = 0;
};

/// The first line that says more than "Error:".
std::string_view gist_of(std::string_view messages) {
  while (!messages.empty()) {
    const std::string_view line = trim(take_line(messages));
    if (!line.empty() && line != "Error:" && !line.starts_with("[ perf record")) return line;
  }
  return {};
}

std::string cause_of_end(const PerfProcess& perf) {
  if (const std::string_view gist = gist_of(perf.messages());
      !gist.empty() && WIFEXITED(*perf.status()))
    return fmt::format("perf ended early ({})", gist);
  return "perf " + (perf.has_failed() ? failure_in(*perf.status()) : "ended early");
}

[[noreturn]] void explain_failed_start(const RecordRequest& request, const PerfProcess& perf) {
  constexpr int kUsageStatus = 129;
  if (request.recorder == RecorderKind::kPerf) write_raw(perf.messages().c_str());
  if (WIFEXITED(*perf.status()) && WEXITSTATUS(*perf.status()) == kUsageStatus &&
      !request.perf_arguments.empty())
    throw Error("perf refused its arguments; its own message is above");
  if (may_sample(false) && !contains(perf.messages(), "paranoid"))
    throw Unavailable(fmt::format("perf failed ({})", gist_of(perf.messages())));
  std::string_view level = ProcFile("/proc/sys/kernel/perf_event_paranoid").read();
  throw Unavailable(
      "perf is not permitted",
      fmt::format("run \"sudo sysctl kernel.perf_event_paranoid=1\" (it is {}), and give a "
                  "container --cap-add PERFMON{}",
                  level.empty() ? "unknown" : take_line(level),
                  request.attaches() ? "; another user's process needs root" : ""));
}

class PerfRecorder final : public Recorder {
 public:
  explicit PerfRecorder(const RecordRequest& request) : command_(request) {}

  bool writes_stream() const override { return command_.writes_pipe; }

  void record(Supervisor& supervisor) const override {
    const RecordRequest& request = supervisor.request();
    const bool writes_notes = command_.writes_pipe && command_.is_monotonic();
    std::vector<pid_t> pids;
    if (!request.attaches()) pids = {supervisor.launch(request.command)};
    std::optional<RunningProcesses> running;
    if (request.attaches() && writes_notes) running.emplace(supervisor, supervisor.processes());

    std::optional<PerfProcess> perf;
    for (PerfCommand command = command_;; supervisor.stream().clear()) {
      if (request.attaches()) pids = supervisor.processes();
      perf.emplace(supervisor, command.words(pids, supervisor.path()),
                   running ? running->hidden_mappings() : "");
      if (perf->await_start()) break;
      if (!command.relax(perf->messages())) explain_failed_start(request, *perf);
    }
    if (writes_notes) supervisor.note_start(0);
    if (running) running->describe_waits();
    supervisor.begin();
    if (passes_to_perf(request, {"-o", "--output"}))
      supervisor.caution("perf's own --output has no effect here; --keep FILE keeps the recording");

    while (supervisor.goes_on() && !perf->status()) perf->pump();
    // perf also ends by itself when all that it records has, which it may see first.
    const uint64_t limit = nanos_on() + 300 * kMillisecond;
    while (supervisor.goes_on() && nanos_on() < limit) perf->pump();
    if (supervisor.goes_on()) supervisor.fail(cause_of_end(*perf));
    if (writes_notes) supervisor.note_end(command_.samples_all_time());
    perf->end();
    if (perf->has_failed()) supervisor.fail(cause_of_end(*perf));
    if (passes_to_perf(request, {"-v", "--verbose"})) write_raw(perf->messages().c_str());
  }

 private:
  PerfCommand command_;
};

}  // namespace

std::unique_ptr<Recorder> perf_recorder(const RecordRequest& request) {
  auto recorder = std::make_unique<PerfRecorder>(request);
  // A file has no notes, so the time that perf may not sample would be missing without a word.
  if (request.recorder == RecorderKind::kAuto && !recorder->writes_stream() && kKnowsRegisters &&
      !request.attaches() && may_sample(false) && !may_sample(true)) {
    throw Unavailable("this perf is too old to account for time in the kernel",
                      "give --recorder perf");
  }
  return recorder;
}

}  // namespace inlinegrind
