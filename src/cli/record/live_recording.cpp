#include "cli/record/live_recording.h"

#include <fcntl.h>

#include <array>

#include "base/wording.h"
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
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
  FileDescriptor ours(ends[0]);
  const FileDescriptor theirs(ends[1]);
  ::fcntl(ours.get(), F_SETPIPE_SZ, kPipeBytes);
  perf_.emplace(perf_command(request, kPipeOutput, command), ChildStreams{.output = theirs.get()});
  if (shows_status)
    status_line_.emplace(StatusLine::Place::kRightMargin, [this] { return status(); });
  receiver_ = std::thread([this, pipe = std::move(ours)] { receive(pipe); });
}

void LiveRecording::receive(const FileDescriptor& pipe) {
  SourceOf passing([&](char* buffer, size_t size) -> size_t {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe.get(), buffer, size));
    if (count <= 0) return 0;
    backlog_.append({buffer, static_cast<size_t>(count)});
    return static_cast<size_t>(count);
  });
  tally_.count(passing);
  has_ended_ = true;
  backlog_.close();
}

std::string LiveRecording::status() const {
  if (has_ended_) return " [converting]";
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
    note_ending(request_, perf_->wait(), context.diagnostics);
  } catch (Error& error) {
    error.add_place(name);
    failure = std::current_exception();
  } catch (...) {
    failure = std::current_exception();
  }
  context.binaries.end_recording();
  stop();
  if (failure) std::rethrow_exception(failure);
}

void LiveRecording::stop() {
  status_line_.reset();
  backlog_.close();
  if (perf_) perf_->end();
  if (receiver_.joinable()) receiver_.join();
  launcher_.reset();
}

}  // namespace inlinegrind
