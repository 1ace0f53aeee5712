#include "cli/record/live_recording.h"

#include <fcntl.h>

#include "base/pipe.h"
#include "base/wording.h"
#include "binary/search/debuginfod.h"
#include "cli/record/recorder.h"
#include "formats/perf_data/perf_data.h"

namespace inlinegrind {
namespace {

/// Four seconds of one busy thread, at the default settings.
constexpr size_t kMostBacklogInMemory = size_t{64} << 20;
/// The most that any user may ask for, by default.
constexpr int kPipeBytes = 1 << 20;

class SourceOf final : public ByteSource {
 public:
  explicit SourceOf(std::function<size_t(char*, size_t)> read) : read_(std::move(read)) {}
  size_t read_some(char* buffer, size_t size) override { return read_(buffer, size); }

 private:
  std::function<size_t(char*, size_t)> read_;
};

}  // namespace

LiveRecording::LiveRecording(const RecordRequest& request, const std::filesystem::path& directory,
                             bool keep_stdout_clean, bool shows_status)
    : request_(request), backlog_(kMostBacklogInMemory, directory) {
  std::vector<std::string> command = request.command;
  if (!request.pid && !keep_stdout_clean) command = launcher_.emplace(directory).wrap(command);
  Pipe pipe;
  ::fcntl(pipe.reading_end.get(), F_SETPIPE_SZ, kPipeBytes);
  perf_.emplace(perf_command(request, kPipeOutput, command),
                ChildStreams{.output = pipe.writing_end.get()});
  if (shows_status)
    status_line_.emplace(StatusLine::Place::kRightMargin, [this] { return status(); });
  receiver_ = std::thread([this, ours = std::move(pipe.reading_end)] { receive(ours); });
}

void LiveRecording::receive(const FileDescriptor& pipe) {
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

std::string LiveRecording::status() const {
  if (const std::string download = download_status(); !download.empty())
    return fmt::format(" [{}]", download);
  if (backlog_.is_closed()) return " [converting]";
  const auto seconds = (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
  const auto lost = static_cast<Cost>(tally_.lost.load());
  return fmt::format(" [recording {}:{:02}, {}{}]", seconds / 60, seconds % 60,
                     count_of(tally_.taken.load(), "sample"),
                     lost > 0 ? fmt::format(", {} lost", with_commas(lost)) : "");
}

void LiveRecording::read(const std::string& name, ReadContext context) {
  Input input(std::make_unique<SourceOf>(
                  [this](char* buffer, size_t size) { return backlog_.read_some(buffer, size); }),
              name);
  if (input.peek(1).empty()) explain_empty_recording(request_, perf_->wait());
  context.launcher = kLauncherName;
  context.binaries.follow_recording([this] { return backlog_.wait_until_closed(); });
  std::exception_ptr failure;
  try {
    read_perf_data(input, context);
    note_ending(request_, wait_for_perf(), context.diagnostics);
  } catch (NoSamples& error) {
    wait_for_perf();
    error.add_place(name);
    failure = std::current_exception();
  } catch (Error& error) {
    error.add_place(name);
    failure = std::current_exception();
  } catch (...) {
    failure = std::current_exception();
  }
  context.binaries.end_recording();
  stop();
  if (receiver_failure_) std::rethrow_exception(receiver_failure_);
  if (failure) std::rethrow_exception(failure);
}

Ending LiveRecording::wait_for_perf() {
  const Ending ending = perf_->wait();
  failure_ = failure_in(request_, ending);
  return ending;
}

void LiveRecording::stop() {
  status_line_.reset();
  backlog_.close();
  if (perf_) perf_->end();
  if (receiver_.joinable()) receiver_.join();
  launcher_.reset();
}

}  // namespace inlinegrind
