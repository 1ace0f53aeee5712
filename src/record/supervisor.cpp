// The supervisor is a process and not a thread, so that it goes on while Ctrl-Z stops the job, and
// can end the recorder in order if its parent is killed. It has one thread, and takes all signals
// from a descriptor. Orphans of the program become its children, so that their time is counted too.
#include "record/supervisor.h"

#include <absl/container/inlined_vector.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/process/signals.h"
#include "base/process/terminal.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

constexpr uint64_t kSecond = 1000 * kMillisecond;
/// How often attached processes are checked for their end.
constexpr uint64_t kCheckInterval = 100 * kMillisecond;

ProcessorTime time_in(const rusage& usage) {
  const auto nanos = [](const timeval& time) {
    return time.tv_sec * kSecond + time.tv_usec * 1000;
  };
  return {nanos(usage.ru_utime), nanos(usage.ru_stime)};
}

}  // namespace

Supervisor::Supervisor(const Assignment& assignment) : assignment_(assignment) {
  ::prctl(PR_SET_PDEATHSIG, SIGCHLD);  // It only has to wake this process.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  // A terminal's Ctrl-C may end the program before the parent has passed it on.
  for (const int signal : {SIGCHLD, SIGINT, kEndSignal}) sigaddset(&taken, signal);
  signals_ = FileDescriptor(::signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC));
  // A tracer that waited for the reader would hold up the threads that wait for the tracer.
  ::fcntl(assignment.stream, F_SETFL, O_NONBLOCK);
}

void Supervisor::run(const Recorder& recorder, const Assignment& assignment) {
  Supervisor supervisor(assignment);
  try {
    recorder.record(supervisor);
  } catch (const Unavailable& refusal) {
    supervisor.report(ReportKind::kUnavailable, refusal.what());
  } catch (const std::exception& error) {
    if (supervisor.has_begun_) {
      supervisor.fail(error.what());
    } else {
      supervisor.report(ReportKind::kError, error.what());
    }
  }
  supervisor.watcher_ = nullptr;
  if (supervisor.has_begun_) supervisor.finish();
}

void Supervisor::report(ReportKind kind, const std::string& text) {
  // The parent reads most reports only at the end, so they have to fit into the pipe.
  constexpr size_t kMostCautions = 20;
  if (kind == ReportKind::kCaution &&
      (reported_.size() == kMostCautions || !reported_.insert(text).second))
    return;
  const std::string bytes = static_cast<char>(kind) + text;
  [[maybe_unused]] const ssize_t written =
      ::write(assignment_.reports, bytes.c_str(), bytes.size() + 1);
}

void Supervisor::fail(std::string_view cause) {
  if (!std::exchange(has_failed_, true))
    report(ReportKind::kWarning, fmt::format("{}; the recording ends there", cause));
}

pid_t Supervisor::launch(const std::vector<std::string>& command) {
  return program_.emplace(command, assignment_.keeps_stdout_clean).pid();
}

std::vector<pid_t> Supervisor::processes() const {
  if (request().attaches()) return process_tree(request().pids, parent_);
  const std::array self = {::getpid()};
  std::vector<pid_t> tree = process_tree(self, helper_);
  std::erase(tree, self.front());
  return tree;
}

void Supervisor::begin() {
  take_signals();
  if (is_interrupted_ || is_orphaned_) throw Error("interrupted before anything was recorded");
  if (!assignment_.announcement.empty()) say(printable(assignment_.announcement));
  charged_to_others_ = charged_time();
  if (request().duration) time_limit_ = nanos_on() + *request().duration;
  has_begun_ = true;
  report(ReportKind::kBegun, "");
  flush();
  if (program_) program_->release();
}

bool Supervisor::goes_on() const {
  return !program_status_ && !have_targets_ended_ && !is_out_of_time_ && !is_interrupted_ &&
         !has_failed_ && !is_orphaned_;
}

void Supervisor::wait(uint64_t deadline, std::span<const int> inputs) {
  constexpr size_t kFlushedBytes = 64 << 10;
  uint64_t now = nanos_on();
  if (stream_.size() > kFlushedBytes || now - flushed_at_ > kCheckInterval / 4) flush();
  absl::InlinedVector<pollfd, 4> watched = {{signals_.get(), POLLIN}};
  for (const int input : inputs) watched.push_back({input, POLLIN});
  if (is_stream_full_) watched.push_back({assignment_.stream, POLLOUT});
  deadline = std::min({deadline, now + kCheckInterval, goes_on() ? time_limit_ : deadline});
  const timespec timeout{.tv_nsec = static_cast<long>(deadline - std::min(deadline, now))};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
  if (watched.front().revents != 0) take_signals();
  if (is_stream_full_ && watched.back().revents != 0) flush();

  now = nanos_on();
  if (now >= time_limit_ && goes_on()) is_out_of_time_ = true;
  if (now - checked_at_ < kCheckInterval) return;
  checked_at_ = now;
  is_orphaned_ = ::getppid() != parent_;
  have_targets_ended_ = request().attaches() && std::ranges::none_of(request().pids, is_alive);
  if (writes_notes_ && request().wall && goes_on()) records_.note({NoteKind::kProgress, now});
}

void Supervisor::take_signals() {
  std::array<signalfd_siginfo, 4> taken{};
  const ssize_t size = ::read(signals_.get(), taken.data(), sizeof taken);
  for (const signalfd_siginfo& signal :
       std::span(taken).first(std::max<ssize_t>(size, 0) / sizeof taken.front())) {
    if (signal.ssi_signo == SIGCHLD) continue;
    is_interrupted_ = is_interrupted_ || goes_on();
    if (signal.ssi_signo != kEndSignal || ++end_requests_ < (is_interrupted_ ? 2 : 1)) continue;
    if (program_ && !program_status_) {
      ::kill(program_->pid(), SIGKILL);
    } else if (helper_ != 0 && end_requests_ > 1) {
      ::kill(helper_, SIGKILL);
    }
  }
  reap_children();
}

void Supervisor::reap_children() {
  int status = 0;
  rusage usage{};
  for (pid_t child = 0; (child = ::wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
    if (!WIFSTOPPED(status) && program_ && child == program_->pid()) program_status_ = status;
    if (!WIFSTOPPED(status) && child == helper_) {
      helper_ = 0;
      if (program_) charged_to_others_ += time_in(usage);
    }
    if (watcher_) watcher_(child, status);
  }
}

void Supervisor::end_program(const std::function<void()>& meanwhile) {
  // If this tool is killed, that is no reason to end what may be hours of the user's work.
  if (!program_ || program_status_ || is_orphaned_) return;
  // As Ctrl-C does, this spares a daemon that has left the process group.
  for (const pid_t pid : processes()) {
    if (pid != program_->pid() && ::getpgid(pid) != ::getpgrp()) continue;
    ::kill(pid, SIGTERM);
    ::kill(pid, SIGCONT);
  }
  std::optional<uint64_t> patience = nanos_on() + kSecond;
  while (!program_status_ && !is_orphaned_) {
    meanwhile ? meanwhile() : wait();
    if (!patience || nanos_on() < *patience || program_status_) continue;
    patience.reset();
    if (!request().quiet)
      say(printable(fmt::format("waiting for {} to end; Ctrl-C kills it", request().program())));
  }
}

void Supervisor::flush() {
  if (kept_bytes_) stream_.resize(*kept_bytes_);
  if (!has_begun_) return;
  flushed_at_ = nanos_on();
  size_t done = 0;
  is_stream_full_ = false;
  while (done < stream_.size() && !is_stream_full_) {
    const ssize_t count = ::write(assignment_.stream, &stream_[done], stream_.size() - done);
    if (count >= 0) {
      done += count;
    } else if (errno == EAGAIN) {
      is_stream_full_ = true;
    } else {
      if (errno == EPIPE) {
        is_orphaned_ = true;
      } else {
        fail("the recording cannot be written: " + errno_text());
        // A file takes whole records at each flush, and should not end inside one.
        const off_t end = ::lseek(assignment_.stream, 0, SEEK_CUR);
        [[maybe_unused]] const int cut =
            ::ftruncate(assignment_.stream, end - static_cast<off_t>(done));
      }
      kept_bytes_ = done = stream_.size();
    }
  }
  stream_.erase(0, done);
  if (kept_bytes_) *kept_bytes_ -= done;
}

bool Supervisor::is_congested() const {
  constexpr size_t kMostWaiting = 32 << 20;
  return stream_.size() > kMostWaiting;
}

void Supervisor::count(uint64_t taken, uint64_t lost) const {
  assignment_.counts->taken = taken;
  assignment_.counts->lost = lost;
}

void Supervisor::note_start(uint64_t flags) {
  writes_notes_ = true;
  records_.note({NoteKind::kStart, nanos_on(), 0, 0, nanos_on(CLOCK_REALTIME), flags,
                 request().command_line()});
}

void Supervisor::note_arguments(ThreadMoment at) {
  const std::string names = file_arguments_of(at.pid);
  if (!names.empty()) records_.note({NoteKind::kArguments, at.time, at.pid, at.tid, 0, 0, names});
}

/// A process's time moves to its parent when that reaps it, so the sum over a tree only grows.
ProcessorTime Supervisor::charged_time() const {
  ProcessorTime charged;
  if (rusage reaped{}; program_ && ::getrusage(RUSAGE_CHILDREN, &reaped) == 0)
    charged = time_in(reaped);
  for (const pid_t pid : processes()) {
    if (const std::optional<TaskStat> stat = TaskStat::of_process(pid)) {
      charged += stat->own;
      charged += stat->of_reaped_children;
    }
  }
  return charged;
}

void Supervisor::note_end(bool with_charged_time) {
  const uint64_t now = nanos_on();
  records_.note({NoteKind::kProgress, now});
  if (const std::string text = failure(); !text.empty())
    records_.note({NoteKind::kFailure, now, 0, 0, 0, 0, text});
  if (!with_charged_time) return;
  // Each of two readings in clock ticks may be one off.
  const uint64_t error = request().attaches() ? 10 * kMillisecond : 0;
  const auto growth = [&](uint64_t end, uint64_t start) {
    return end - std::min(end, start + error);
  };
  const ProcessorTime charged = charged_time();
  records_.note({NoteKind::kCharged, now, 0, 0, growth(charged.user, charged_to_others_.user),
                 growth(charged.system, charged_to_others_.system)});
}

std::string Supervisor::failure() const {
  if (has_failed_ || is_orphaned_) return "was recorded only in part";
  if (!program_ || is_out_of_time_) return {};
  return is_interrupted_ ? "was interrupted" : failure_in(program_status_.value_or(0));
}

void Supervisor::finish() {
  end_program();
  for (flush(); !stream_.empty() && !is_orphaned_;) wait();
  const std::string text = failure();
  report(ReportKind::kFailure, text);
  if (is_interrupted_ || has_failed_) return report(ReportKind::kStop, "");
  if (!program_status_ || is_out_of_time_) return;

  const std::string program = request().program();
  if (WIFSIGNALED(*program_status_)) {
    caution(fmt::format("{} {}; the profile ends there", program, text));
  } else if (!text.empty()) {
    report(ReportKind::kNote, fmt::format("{} {}", program, text));
  }
  std::vector<pid_t> left = processes();
  std::erase_if(left, std::not_fn(is_alive));
  if (left.empty()) return;
  constexpr size_t kMostShown = 8;
  caution(fmt::format("{} has ended, but {} that it started ran on unrecorded; use --attach {}",
                      program, left.size() == 1 ? "a process" : "processes",
                      fmt::join(std::span(left).first(std::min(left.size(), kMostShown)), ",")));
}

}  // namespace inlinegrind
