// A thread of its own takes a live recording's bytes from the pipe at once, so that the recorder
// loses no samples while the reader is busy.
#include "record/recorded_run.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/text/wording.h"
#include "binary/search/debuginfod.h"

namespace inlinegrind {
namespace {

/// This holds several seconds of one busy thread.
constexpr size_t kMostBacklogInMemory = size_t{64} << 20;

class SourceOf final : public ByteSource {
 public:
  explicit SourceOf(std::function<size_t(char*, size_t)> read) : read_(std::move(read)) {}
  size_t read_some(char* buffer, size_t size) override { return read_(buffer, size); }

 private:
  std::function<size_t(char*, size_t)> read_;
};

SampleCounts* shared_counts() {
  void* memory = ::mmap(nullptr, sizeof(SampleCounts), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return new (memory) SampleCounts;
}

}  // namespace

void RecordedRun::Unmapper::operator()(SampleCounts* counts) const {
  ::munmap(counts, sizeof *counts);
}

RecordedRun::RecordedRun(const Recorder& recorder, Assignment assignment,
                         const RecorderSetup& setup, RecordedFiles& storage,
                         Diagnostics& diagnostics)
    : storage_(storage),
      diagnostics_(diagnostics),
      is_live_(setup.may_stream && recorder.writes_stream() && assignment.request.keep.empty()),
      counts_(shared_counts()),
      backlog_(kMostBacklogInMemory, storage.directory()) {
  Pipe reports;
  Pipe stream;
  assignment.path = storage.path_for_run();
  if (is_live_) {
    enlarge(stream);
  } else if (recorder.writes_stream()) {
    stream.writing_end = storage.create_for_run();
  }
  assignment.stream = stream.writing_end.get();
  assignment.reports = reports.writing_end.get();
  assignment.counts = counts_.get();
  const auto supervise = [&] {
    stream.reading_end = {};
    Supervisor::run(recorder, assignment);
  };
  supervisor_.emplace(supervise, Supervisor::kEndSignal);
  reports_ = std::move(reports.reading_end);
  reports.writing_end = {};
  stream.writing_end = {};
  try {
    if (!take_report()) throw Error("the recorder ended before it began");
  } catch (const Error&) {
    supervisor_->wait();
    storage.drop_run();
    throw;
  }
  if (is_live_)
    receiver_ = std::thread([this, ours = std::move(stream.reading_end)] { receive(ours); });
  if (setup.shows_status && recorder.writes_stream())
    status_line_.emplace(StatusLine::Side::kRightMargin, [this] { return status(); });
}

RecordedRun::~RecordedRun() {
  status_line_.reset();
  backlog_.close();
  supervisor_->end();
  if (receiver_.joinable()) receiver_.join();
}

bool RecordedRun::take_report() {
  std::string report;
  char byte = 0;
  while (TEMP_FAILURE_RETRY(::read(reports_.get(), &byte, 1)) == 1 && byte != 0) report += byte;
  if (report.empty()) return false;
  const std::string text = report.substr(1);
  switch (static_cast<ReportKind>(report.front())) {
    case ReportKind::kBegun:
      break;
    case ReportKind::kUnavailable:
      throw Unavailable(text);
    case ReportKind::kError:
      throw Error("{}", text);
    case ReportKind::kWarning:
      diagnostics_.warn("{}", text);
      break;
    // A program that was attached to is described before the recording begins.
    case ReportKind::kCaution:
      diagnostics_.caution("{}", text);
      return take_report();
    case ReportKind::kNote:
      diagnostics_.note("{}", text);
      break;
    case ReportKind::kFailure:
      failure_ = text;
      break;
    case ReportKind::kStop:
      is_last_ = true;
      break;
  }
  return true;
}

void RecordedRun::receive(const FileDescriptor& pipe) {
  std::vector<char> buffer(256 << 10);
  for (ssize_t count = 0;
       (count = TEMP_FAILURE_RETRY(::read(pipe.get(), buffer.data(), buffer.size()))) > 0;)
    backlog_.append({buffer.data(), static_cast<size_t>(count)});
  backlog_.close();
}

std::string RecordedRun::status() const {
  if (const std::string download = download_status(); !download.empty())
    return fmt::format(" [{}]", download);
  if (backlog_.is_closed()) return " [converting]";
  const auto seconds = (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
  const uint64_t taken = counts_->taken;
  const auto lost = static_cast<int64_t>(counts_->lost.load());
  return fmt::format(" [recording {}:{:02}{}{}]", seconds / 60, seconds % 60,
                     taken > 0 ? ", " + count_of(taken, "sample") : "",
                     lost > 0 ? fmt::format(", {} lost", with_commas(lost)) : "");
}

void RecordedRun::await_end() {
  if (is_copy_ || std::exchange(has_ended_, true)) return;
  const Ending ending = supervisor_->wait();
  status_line_.reset();
  ::fcntl(reports_.get(), F_SETFL, O_NONBLOCK);
  while (take_report()) {
  }
  if (ending.status != 0)
    diagnostics_.warn("the recorder {}; the recording ends there", failure_in(ending.status));
  is_last_ = is_last_ || ending.was_interrupted || ending.status != 0;
}

void RecordedRun::stream(const std::function<void(const LiveInput&)>& read) {
  const auto pause = [this](bool is_waiting) {
    if (pause_ && !is_copy_) pause_(is_waiting);
  };
  const auto read_some = [&](char* buffer, size_t size) {
    for (pause(false); !backlog_.await_bytes();) pause(false);
    return backlog_.read_some(buffer, size);
  };
  const auto wait_for_end = [&] {
    while (!backlog_.await_end_or_stall()) pause(true);
    return backlog_.is_closed();
  };
  Input input(std::make_unique<SourceOf>(read_some), kRecordingName);
  try {
    if (input.peek(1).empty()) throw NoSamples("the recording is empty");
    read({input, wait_for_end});
  } catch (const NoSamples&) {
    await_end();
    throw;
  }
  if (!is_copy_) backlog_.close();
  await_end();
}

const std::vector<std::string>& RecordedRun::files() {
  if (has_ended_) return files_;
  await_end();
  files_ = storage_.collect_run();
  if (files_.empty()) throw Error("nothing was recorded; the recorder's own message may be above");
  return files_;
}

pid_t RecordedRun::fork_copy(const std::function<pid_t()>& fork) {
  const pid_t child = backlog_.fork_closed(fork);
  is_copy_ = child == 0;
  return child;
}

}  // namespace inlinegrind
