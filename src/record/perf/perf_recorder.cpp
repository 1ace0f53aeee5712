// Records with perf. By default perf writes to a pipe, which is converted as it comes, so that even
// a long recording needs no disk. perf_command.cpp says which options perf gets, and when it has to
// write files instead.
#include "record/perf/perf_recorder.h"

#include <fcntl.h>

#include <cstdlib>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/io/handles.h"
#include "base/process/terminal.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/search/debuginfod.h"
#include "formats/perf_data/file/record_stream.h"
#include "model/cost_table.h"
#include "record/backlog.h"
#include "record/child_process.h"
#include "record/perf/perf_command.h"

namespace inlinegrind {
namespace {

/// The kernel cuts a thread's name to this length, so the reader sees this name whole.
constexpr std::string_view kLauncherName = "inlinegrind-run";

/// When perf writes its data to standard output, it sends the recorded program's output to standard
/// error. To undo that, perf is told to start inlinegrind itself, through a link of another name.
/// That process restores the standard output and then executes the real program.
class Launcher {
 public:
  /// Puts the link into `directory`, for as long as this object lives.
  explicit Launcher(const std::filesystem::path& directory)
      : link_(std::filesystem::absolute(directory) / kLauncherName),
        output_(::fcntl(STDOUT_FILENO, F_DUPFD, STDERR_FILENO + 1)) {
    std::filesystem::create_symlink(std::filesystem::read_symlink("/proc/self/exe"), link_);
  }
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() { ::unlink(link_.c_str()); }

  /// The command for perf to run in place of `command`.
  std::vector<std::string> wrap(std::vector<std::string> command) const {
    command.insert(command.begin(), {link_.string(), std::to_string(output_.get())});
    return command;
  }

 private:
  std::filesystem::path link_;
  FileDescriptor output_;
};

/// A recording that is read while perf makes it. A thread of its own takes the bytes from the pipe
/// at once, so that perf loses no samples while the reader is busy. While this object lives, a
/// signal ends only the recording.
class PerfPipe {
 public:
  /// Starts perf. With `keep_stdout_clean`, the program's output goes to standard error.
  PerfPipe(const RecordRequest& request, const std::filesystem::path& directory,
           bool keep_stdout_clean, bool shows_status);
  PerfPipe(const PerfPipe&) = delete;
  PerfPipe& operator=(const PerfPipe&) = delete;
  /// Ends a recording that still goes on.
  ~PerfPipe() { stop(); }

  /// Gives the pipe to `reader`, and then ends perf. Throws Error, with the remedy, if perf
  /// recorded nothing.
  void read(const std::function<void(const LiveInput&)>& reader);
  Ending wait() { return perf_->wait(); }

 private:
  void receive(const FileDescriptor& pipe);
  void stop();
  std::string status() const;

  const RecordRequest& request_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::optional<Launcher> launcher_;
  Backlog backlog_;
  SampleTally tally_;
  std::optional<ChildProcess> perf_;
  std::exception_ptr receiver_failure_;
  std::thread receiver_;
  std::optional<StatusLine> status_line_;
};

/// This holds four seconds of one busy thread, at the default settings.
constexpr size_t kMostBacklogInMemory = size_t{64} << 20;
/// By default, Linux gives an unprivileged user no larger pipe than this.
constexpr int kPipeBytes = 1 << 20;

class SourceOf final : public ByteSource {
 public:
  explicit SourceOf(std::function<size_t(char*, size_t)> read) : read_(std::move(read)) {}
  size_t read_some(char* buffer, size_t size) override { return read_(buffer, size); }

 private:
  std::function<size_t(char*, size_t)> read_;
};

PerfPipe::PerfPipe(const RecordRequest& request, const std::filesystem::path& directory,
                   bool keep_stdout_clean, bool shows_status)
    : request_(request), backlog_(kMostBacklogInMemory, directory) {
  std::vector<std::string> command = request.command;
  if (!request.pid && !keep_stdout_clean) command = launcher_.emplace(directory).wrap(command);
  Pipe pipe;
  ::fcntl(pipe.reading_end.get(), F_SETPIPE_SZ, kPipeBytes);
  perf_.emplace(perf_command(request, kPipeOutput, command),
                ChildStreams{.output = pipe.writing_end.get()});
  if (shows_status)
    status_line_.emplace(StatusLine::Side::kRightMargin, [this] { return status(); });
  receiver_ = std::thread([this, ours = std::move(pipe.reading_end)] { receive(ours); });
}

void PerfPipe::receive(const FileDescriptor& pipe) {
  const std::unique_ptr<ByteSource> from_perf = source_of(pipe.get());
  SourceOf passing([&](char* buffer, size_t size) {
    const size_t count = from_perf->read_some(buffer, size);
    backlog_.append({buffer, count});
    return count;
  });
  try {
    tally_.count(passing);
  } catch (const Error&) {
    receiver_failure_ = std::current_exception();
  }
  backlog_.close();
}

std::string PerfPipe::status() const {
  if (const std::string download = download_status(); !download.empty())
    return fmt::format(" [{}]", download);
  if (backlog_.is_closed()) return " [converting]";
  const auto seconds = (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
  const auto lost = static_cast<Cost>(tally_.lost.load());
  return fmt::format(" [recording {}:{:02}, {}{}]", seconds / 60, seconds % 60,
                     count_of(tally_.taken.load(), "sample"),
                     lost > 0 ? fmt::format(", {} lost", with_commas(lost)) : "");
}

void PerfPipe::read(const std::function<void(const LiveInput&)>& reader) {
  Input input(std::make_unique<SourceOf>(
                  [this](char* buffer, size_t size) { return backlog_.read_some(buffer, size); }),
              kRecordingName);
  if (input.peek(1).empty()) explain_empty_recording(request_, perf_->wait());
  std::exception_ptr failure;
  try {
    reader({input, kLauncherName, [this] { return backlog_.wait_until_closed(); }});
  } catch (...) {
    failure = std::current_exception();
  }
  stop();
  // The receiver's failure, such as a full disk, is the cause of whatever the reader met.
  if (receiver_failure_) std::rethrow_exception(receiver_failure_);
  if (failure) std::rethrow_exception(failure);
}

void PerfPipe::stop() {
  status_line_.reset();
  backlog_.close();
  if (perf_) perf_->end();
  if (receiver_.joinable()) receiver_.join();
  launcher_.reset();
}

class PerfRecorder final : public Recorder {
 public:
  PerfRecorder(const RecordRequest& request, const RecorderSetup& setup, Diagnostics& diagnostics)
      : Recorder(request), request_(request), diagnostics_(diagnostics) {
    check_recordable(request);
    announce_recording(request, diagnostics);
    is_live_ = setup.may_stream && can_stream(request);
    if (is_live_) {
      pipe_.emplace(request, directory(), setup.keeps_stdout_clean, setup.shows_status);
      return;
    }
    const Ending ending =
        run_program(perf_command(request, storage_.path_for_perf(), request.command),
                    {.output = setup.keeps_stdout_clean ? STDERR_FILENO : STDOUT_FILENO});
    storage_.collect();
    if (files().empty()) explain_empty_recording(request, ending);
    failure_ = failure_in(request, ending);
    note_ending(request, ending, diagnostics);
  }

  bool is_live() const override { return is_live_; }
  void release_signals() override { pipe_.reset(); }

  void stream(const std::function<void(const LiveInput&)>& read) override {
    pipe_->read([&](const LiveInput& live) {
      try {
        read(live);
      } catch (const NoSamples&) {
        failure_ = failure_in(request_, pipe_->wait());
        throw;
      }
      const Ending ending = pipe_->wait();
      failure_ = failure_in(request_, ending);
      note_ending(request_, ending, diagnostics_);
    });
  }

 private:
  const RecordRequest& request_;
  Diagnostics& diagnostics_;
  bool is_live_ = false;
  std::optional<PerfPipe> pipe_;
};

}  // namespace

void become_program_if_launcher(std::span<char*> argv) {
  constexpr int kCannotExecute = 126;
  if (argv.size() < 3 || base_name(argv[0]) != kLauncherName) return;
  const int output = parse_number<int>(argv[1]).value_or(-1);
  ::dup2(output, STDOUT_FILENO);
  ::close(output);
  ::execvp(argv[2], &argv[2]);
  say(printable(fmt::format("error: cannot run {}: {}", argv[2], errno_text())));
  std::_Exit(kCannotExecute);
}

std::unique_ptr<Recorder> record_with_perf(const RecordRequest& request, const RecorderSetup& setup,
                                           Diagnostics& diagnostics) {
  return std::make_unique<PerfRecorder>(request, setup, diagnostics);
}

}  // namespace inlinegrind
