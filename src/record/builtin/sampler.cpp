// The built-in sampler. A process may trace its own children without any privilege, and the kernel
// then reports each new thread, fork, exec, exit and signal. At random intervals the sampler looks
// at every thread, and stops those that run for long enough to copy their registers and stacks. It
// writes these as perf's records, so the reader of perf.data unwinds them.
#include "record/builtin/sampler.h"

#include <absl/container/node_hash_map.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <random>
#include <set>

#include "base/text/text.h"
#include "binary/elf/elf_file.h"
#include "record/builtin/sampled_thread.h"
#include "record/program.h"
#include "record/supervisor.h"

namespace inlinegrind {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;

enum class PtraceUse : uint8_t { kNone, kTracesOthers, kChecksLeaks };

PtraceUse ptrace_use_of(const std::string& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(path);
  const std::string_view names = file ? file->section_bytes(".dynstr") : "";
  if (contains(names, "__asan_init") || contains(names, "__lsan_init"))
    return PtraceUse::kChecksLeaks;
  return contains(names, "\0ptrace\0"sv) ? PtraceUse::kTracesOthers : PtraceUse::kNone;
}

[[noreturn]] void explain_refusal(pid_t pid, bool is_own_child) {
  const std::string tracer(field_in(ProcFile(pid, "status").read(), "TracerPid"));
  if (!tracer.empty() && tracer != "0")
    throw Unavailable(fmt::format("process {} is traced already, by process {}", pid, tracer));
  std::string_view scope = ProcFile("/proc/sys/kernel/yama/ptrace_scope").read();
  scope = take_line(scope);
  if (!scope.empty() && scope != "0" && (!is_own_child || scope != "1")) {
    throw Unavailable(fmt::format("tracing is refused, as kernel.yama.ptrace_scope is {}", scope),
                      scope == "3" ? "" : "run as root, or set it to 0");
  }
  if (is_own_child)
    throw Unavailable("tracing is refused", "a container needs --cap-add SYS_PTRACE");
  throw Unavailable(fmt::format("tracing process {} is refused", pid),
                    "another user's process, or a privileged one, needs root");
}

StreamHeader describe_machine() {
  utsname system{};
  ::uname(&system);
  return {.host = system.nodename,
          .kernel_release = system.release,
          .architecture = system.machine,
          .processor = std::string(field_in(ProcFile("/proc/cpuinfo").read(), "model name")),
          .cores = static_cast<uint32_t>(::sysconf(_SC_NPROCESSORS_ONLN)),
          .recorder = "inlinegrind " INLINEGRIND_VERSION "'s built-in sampler",
          .date = nanos_on(CLOCK_REALTIME),
          .time = nanos_on()};
}

/// Timers then fire on time. Since Linux 6.12, a short time slice also lets this process run as
/// soon as it wakes on a busy CPU, so that it sees threads that run only briefly.
void ask_to_wake_promptly() {
  ::prctl(PR_SET_TIMERSLACK, 1);
  struct {
    uint32_t size = 48;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = ::nice(0);
    uint32_t priority = 0;
    uint64_t slice = 100'000;
    uint64_t deadline = 0;
    uint64_t period = 0;
  } attributes;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

class Sampler {
 public:
  explicit Sampler(Supervisor& supervisor)
      : supervisor_(supervisor),
        request_(supervisor.request()),
        records_(supervisor.records()),
        sampling_{records_, request_.wall} {}

  void run() {
    supervisor_.watch_children([this](pid_t tid, int status) { handle(tid, status); });
    records_.header(describe_machine());
    supervisor_.note_start(kStartBySampler | (request_.wall ? kStartWithWaits : uint64_t{0}));
    if (request_.attaches()) {
      attach();
    } else if (const pid_t program = supervisor_.launch(request_.command);
               !trace(PTRACE_SEIZE, program, kTraceOptions)) {
      explain_refusal(program, true);
    }
    ask_to_wake_promptly();
    supervisor_.begin();
    for (uint64_t tick = 0; supervisor_.goes_on(); supervisor_.wait(tick)) {
      if (nanos_on() < tick) continue;
      look_at_threads();
      tick = nanos_on() + next_interval();
    }
    for (auto& [tid, thread] : threads_) thread.settle();
    supervisor_.note_end(true);
    // A program that was started still needs its signals passed on, until it has ended.
    supervisor_.drop_further_records();
    supervisor_.end_program();
    await_stops();
  }

 private:
  /// A thread may start another before it is seized itself, so the list is read until it is stable.
  void attach() {
    std::set<pid_t> tried;
    for (bool has_new = true; std::exchange(has_new, false);) {
      for (const pid_t pid : supervisor_.processes()) {
        for (const pid_t tid : threads_of(pid)) {
          if (!tried.insert(tid).second || !trace(PTRACE_SEIZE, tid, kTraceOptions)) continue;
          has_new = true;
          adopt(tid, kRanBefore);
        }
      }
    }
    for (const pid_t pid : request_.pids) {
      if (images_[pid].expired()) explain_refusal(pid, false);
    }
  }

  static constexpr pid_t kRanBefore = -1;
  static constexpr pid_t kUnknownCreator = 0;

  /// Null if the thread has ended already.
  SampledThread* adopt(pid_t tid, pid_t creator, bool by_exec = false) {
    const std::optional<pid_t> pid = process_of_thread(tid);
    const std::optional<TaskStat> stat = TaskStat::parse(ProcFile(tid, "stat").read());
    if (!pid || !stat || stat->has_ended()) return nullptr;
    const ThreadMoment at{*pid, tid, nanos_on()};
    const bool ran_before = creator == kRanBefore;
    if (!ran_before && !by_exec) records_.fork(at, {*pid == tid ? stat->parent : *pid, creator});
    records_.comm(at, stat->name, by_exec);
    std::shared_ptr<ProcessImage> image = by_exec ? nullptr : images_[*pid].lock();
    if (!image) {
      images_[*pid] = image = std::make_shared<ProcessImage>(tid, records_);
      if (ran_before || by_exec) describe_program(at, *image, stat->name);
    }
    return &threads_.try_emplace(tid, sampling_, at, *stat, image, ran_before).first->second;
  }

  void describe_program(ThreadMoment at, ProcessImage& image, const std::string& name) {
    supervisor_.note_arguments(at);
    image.announce_mappings(at);
    supervisor_.flush();  // The reader opens the program at once, in case it is deleted.
    const std::string path = fmt::format("/proc/{}/exe", at.tid);
    switch (ptrace_use_of(path)) {
      case PtraceUse::kTracesOthers:
        tracers_.insert(at.pid);
        break;
      case PtraceUse::kChecksLeaks:
        supervisor_.caution(fmt::format(
            "{} has LeakSanitizer, which needs ptrace itself and so fails under the built-in "
            "sampler; set ASAN_OPTIONS=detect_leaks=0, or use --recorder perf",
            name));
        break;
      case PtraceUse::kNone:
        tracers_.erase(at.pid);
        break;
    }
    if (::geteuid() != 0 && !request_.attaches() && gains_privileges(path)) {
      supervisor_.caution(fmt::format(
          "{} ran without its setuid privileges, because it was traced; record as root", name));
    }
  }

  void retire(pid_t tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return;
    const pid_t pid = found->second.pid();
    found->second.settle();
    records_.exit({pid, tid, nanos_on()});
    threads_.erase(found);
    if (images_[pid].expired()) images_.erase(pid);
  }

  static pid_t thread_in_event(pid_t tid) {
    uint64_t other = 0;
    trace(PTRACE_GETEVENTMSG, tid, reinterpret_cast<uintptr_t>(&other));
    return static_cast<pid_t>(other);
  }

  /// A process can have only one tracer, so the children of a debugger are left to it.
  bool is_left_to_its_parent(pid_t tid) {
    const std::optional<TaskStat> stat =
        tracers_.empty() ? std::nullopt : TaskStat::of_process(tid);
    if (!stat || !tracers_.contains(stat->parent) || process_of_thread(tid) != tid) return false;
    supervisor_.caution(fmt::format(
        "{} uses ptrace itself, so the built-in sampler leaves out the processes that it starts; "
        "--recorder perf would not",
        stat->name));
    return true;
  }

  void handle(pid_t tid, int status) {
    if (!WIFSTOPPED(status)) {
      exiting_.erase(tid);
      return retire(tid);
    }
    const int event = status >> 16;
    const int signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_EXIT) {
      retire(tid);
      exiting_.insert(tid);
      trace(PTRACE_CONT, tid);
      return;
    }
    if (event == PTRACE_EVENT_EXEC) {
      // Whichever thread called exec now has the process's id, and the others have ended.
      retire(thread_in_event(tid));
      retire(tid);
      exiting_.erase(tid);
    }
    const auto known = threads_.find(tid);
    // A new thread's first stop may come before its creator's report of it.
    const bool is_new = known == threads_.end();
    if (is_new && event == PTRACE_EVENT_STOP && is_left_to_its_parent(tid)) {
      trace(PTRACE_DETACH, tid);
      return;
    }
    SampledThread* thread =
        is_new ? adopt(tid, kUnknownCreator, event == PTRACE_EVENT_EXEC) : &known->second;
    if (thread == nullptr) return;
    if (event == PTRACE_EVENT_CLONE && !tracers_.contains(thread->pid())) {
      const pid_t child = thread_in_event(tid);
      if (!threads_.contains(child) && !exiting_.contains(child)) adopt(child, tid);
    }

    using Stop = SampledThread::Stop;
    Stop stop = Stop::kEvent;
    if (event == PTRACE_EVENT_STOP) stop = signal == SIGTRAP ? Stop::kTrap : Stop::kGroup;
    if (event == 0) stop = signal == (SIGTRAP | 0x80) ? Stop::kCall : Stop::kSignal;
    const uint64_t began = nanos_on(CLOCK_THREAD_CPUTIME_ID);
    if (!thread->handle(stop, signal)) return;
    const uint64_t cost = nanos_on(CLOCK_THREAD_CPUTIME_ID) - began;
    stop_cost_.add(cost);
    cost_of_tick_ += cost;
  }

  void look_at_threads() {
    if (supervisor_.is_congested()) return;
    tick_cost_.add(cost_of_tick_);
    const uint64_t began = nanos_on(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t now = nanos_on();
    if (now - waits_flushed_ > 1000 * kMillisecond) {
      waits_flushed_ = now;
      for (auto& [tid, thread] : threads_) thread.flush_wait();
      records_.end_round();
    }
    for (auto& [tid, thread] : threads_) thread.look();
    cost_of_tick_ = nanos_on(CLOCK_THREAD_CPUTIME_ID) - began;
    supervisor_.count(sampling_.samples, 0);
  }

  /// The rate falls in three cases. Where stops are slow, as in virtual machines, it falls by up to
  /// three quarters; any lower, and each stop would be slower still for its cold caches. With many
  /// threads, the sampler takes at most a fifth of a CPU. With deep stacks, copying holds a thread
  /// for a few percent of its time. The intervals are random, so that they cannot fall into step
  /// with the program.
  uint64_t next_interval() {
    constexpr uint64_t kNanosPerCopiedByte = 25;
    const uint64_t wanted = 1000 * kMillisecond / request_.frequency;
    sampling_.interval =
        std::max({std::clamp(150 * stop_cost_.get(), wanted, 4 * wanted), 5 * tick_cost_.get(),
                  kNanosPerCopiedByte * sampling_.stack_bytes.get()});
    return sampling_.interval / 2 + random_() % sampling_.interval;
  }

  /// Tracing ends when this process does, which disturbs no thread. Only a stop that is under way
  /// would then show in its call.
  void await_stops() {
    const auto await = [this] {
      const uint64_t limit = nanos_on() + 500 * kMillisecond;
      const auto expects_stop = [](const auto& entry) { return entry.second.expects_stop(); };
      while (std::ranges::any_of(threads_, expects_stop) && nanos_on() < limit)
        supervisor_.wait(limit);
    };
    await();
    for (auto& [tid, thread] : threads_) thread.abandon_call();
    await();
  }

  Supervisor& supervisor_;
  const RecordRequest& request_;
  RecordWriter& records_;
  Sampling sampling_;
  absl::node_hash_map<pid_t, SampledThread> threads_;
  absl::flat_hash_map<pid_t, std::weak_ptr<ProcessImage>> images_;
  /// Threads that have reported their exit but not yet their death.
  std::set<pid_t> exiting_;
  /// Processes that use ptrace on others.
  std::set<pid_t> tracers_;

  std::minstd_rand random_{static_cast<uint32_t>(nanos_on())};
  /// The sampler's own processor time for one tick with its stops, and for one stop.
  RecentMean tick_cost_;
  RecentMean stop_cost_;
  uint64_t cost_of_tick_ = 0;
  uint64_t waits_flushed_ = 0;
};

class BuiltinRecorder final : public Recorder {
 public:
  bool writes_stream() const override { return true; }
  void record(Supervisor& supervisor) const override { Sampler(supervisor).run(); }
};

}  // namespace

std::unique_ptr<Recorder> builtin_recorder(const RecordRequest& /*request*/) {
  if (!kKnowsRegisters)
    throw Unavailable("the built-in sampler runs only on x86-64", "try --recorder valgrind");
  if (ProcFile(::getpid(), "schedstat").read().empty())
    throw Unavailable("this kernel has no /proc/PID/schedstat", "try --recorder valgrind");
  return std::make_unique<BuiltinRecorder>();
}

bool uses_ptrace(const std::string& path) { return ptrace_use_of(path) != PtraceUse::kNone; }

}  // namespace inlinegrind
