// Measures elapsed time. Context-switch records cut a thread's life into spans on and off the CPU.
// A span off the CPU is a wait. It becomes one sample, with the stack that was sampled as the
// thread was switched out, and a leaf that says why. Time on the CPU is charged to the thread's
// next timer sample. Every nanosecond is thus charged once, whatever the sampling rate and even if
// samples were lost, and a thread's wall time equals its lifetime.
//
// The built-in sampler and `perf record --off-cpu` write no switch records. They give each wait
// with its length, and each timer sample then counts for its period.
#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/selection.h"
#include "replay/stream/sample_stream.h"

namespace inlinegrind {
namespace {

using Change = ThreadChange::Kind;

constexpr uint64_t kNanosPerSecond = 1'000'000'000;
/// A sample so soon after a switch out caught the switch itself. A later one shows that the record
/// of the switch back was lost.
constexpr uint64_t kSwitchNanos = 100'000;

/// What an event's samples tell of time.
enum class Evidence : uint8_t { kNone, kClock, kCycles, kSwitch, kWait };

Evidence evidence_in(std::string_view event) {
  if (event.starts_with("cpu-clock") || event.starts_with("task-clock")) return Evidence::kClock;
  if (event.starts_with("offcpu-time")) return Evidence::kWait;
  const std::string_view plain = event.substr(0, event.find_first_of(":/"));
  if (plain == "context-switches" || plain == "cs" || event.starts_with("sched:sched_switch"))
    return Evidence::kSwitch;
  return plain == "cycles" || plain == "cpu-cycles" || contains(event, "/cycles")
             ? Evidence::kCycles
             : Evidence::kNone;
}

class WallClock final : public SampleSink {
 public:
  WallClock(const StreamSetup& setup, std::unique_ptr<SampleSink> next)
      : setup_(setup),
        profile_(setup.profile),
        next_(std::move(next)),

        wall_(add_event(kWallEvent, "Elapsed time")),
        off_cpu_(add_event(kOffCpuEvent, "Time spent waiting")) {
    profile_.metadata.default_event = kWallEvent;
  }

  void add(const TimedSample& sample) override {
    const std::optional<int32_t> tid = profile_.labels[sample.labels].tid;
    if (!sample.time || !tid) throw Error("--wall needs each sample's time and thread id");
    const Charge& charge = sample.charges.front();
    const Evidence evidence = evidence_in(profile_.events()[charge.event.period].name);
    passing_.assign(sample);
    if (evidence == Evidence::kWait) {
      add_recorded_wait(sample, *sample.time, static_cast<uint64_t>(charge.period));
    } else if (Thread* thread =
                   advance({Change::kResumed, *tid, *sample.time, sample.labels}, true)) {
      if (evidence == Evidence::kSwitch) thread->leaving.assign(sample);
      if (evidence == Evidence::kClock || evidence == Evidence::kCycles)
        charge_running(*thread, sample, evidence);
    }
    send(passing_);
  }

  void expect_switches() override { saw_switch_ = true; }

  void expect_waits() override { saw_recorded_wait_ = true; }

  void add_wait(const TimedSample& sample, bool could_run) override {
    HeldSample wait(sample);
    send_wait(wait, *sample.time, sample.duration, could_run);
  }

  void begin_wait(const TimedSample& wait) override {
    const int32_t tid = profile_.labels[wait.labels].tid.value_or(0);
    // The switches of a thread that has run meanwhile tell better.
    if (threads_.contains(tid) || ended_.contains(tid)) return;
    reach(*wait.time);
    found_.erase(tid);
    Thread& thread = threads_[tid];
    thread.labels = wait.labels;
    thread.state = Change::kBlocked;
    thread.since = recorded_.first;
    if (!wait.frames.empty()) thread.leaving.assign(wait);
  }

  void reach(uint64_t time) override {
    recorded_ = {std::min(recorded_.first, time), std::max(recorded_.last, time)};
  }

  void follow(const ThreadChange& change) override {
    next_->follow(change);
    if (change.kind == Change::kFound) {
      found_.insert(change.tid);
      return;
    }
    if (change.kind == Change::kExecuted) {
      // Another thread may have called exec, which ends the main thread and takes over its id.
      ended_.erase(change.tid);
      advance({Change::kResumed, change.tid, change.time, change.labels});
      return;
    }
    if (change.kind == Change::kBorn) {
      end(change.tid);
      ended_.erase(change.tid);
    }
    saw_switch_ = saw_switch_ || (change.kind != Change::kBorn && change.kind != Change::kEnded);
    if (advance(change) != nullptr && change.kind == Change::kEnded) {
      end(change.tid);
      ended_.insert(change.tid);
    }
  }

  void finish() override {
    while (!threads_.empty()) {
      const auto& [tid, thread] = *threads_.begin();
      // Only a waiting thread is extended to the end. Nothing shows that a running one went on, or
      // that one which never ran still exists.
      if (thread.is_switched_out()) advance({Change::kEnded, tid, recorded_.last});
      end(tid);
    }
    next_->finish();
    report();
  }

 private:
  struct Thread {
    LabelsId labels;
    Change state = Change::kResumed;
    uint64_t since = 0;
    /// Time on the CPU that no sample has been charged with.
    uint64_t owed = 0;
    /// Its last timer sample, and the one taken at the switch that is under way.
    HeldSample running;
    HeldSample leaving;

    bool is_switched_out() const {
      return state == Change::kBlocked || state == Change::kPreempted;
    }
  };

  SampledEvent add_event(std::string_view name, const char* description) {
    return {setup_.builder.add_event(
        {.name = std::string(name), .unit = "nanoseconds", .description = description})};
  }

  /// Accounts for the thread's time up to `change`. Null for the idle task and for ended threads.
  Thread* advance(const ThreadChange& change, bool by_sample = false) {
    reach(change.time);
    if (change.tid <= 0 || ended_.contains(change.tid)) return nullptr;
    const auto [entry, is_new] = threads_.try_emplace(change.tid);
    Thread& thread = entry->second;
    if (change.labels) thread.labels = change.labels;
    if (is_new) {
      const bool was_found = found_.erase(change.tid) != 0 && change.kind != Change::kBorn;
      thread.since = was_found ? recorded_.first : change.time;
      if (was_found && change.kind == Change::kResumed && !by_sample) thread.state = Change::kFound;
    }
    if (change.time < thread.since) return &thread;  // It came late, and its time is charged.
    if (by_sample && thread.is_switched_out() && change.time - thread.since < kSwitchNanos)
      return &thread;
    if (thread.state == Change::kResumed || !saw_switch_) {
      thread.owed += change.time - thread.since;
    } else {
      end_wait(thread, change.time);
    }
    thread.state = change.kind;
    thread.since = change.time;
    return &thread;
  }

  void end_wait(Thread& thread, uint64_t time) {
    HeldSample& wait = thread.leaving;
    const uint64_t duration = time - thread.since;
    if (thread.is_switched_out()) {
      ++waits_;
      waits_without_stack_ += wait.labels ? 0 : 1;
    }
    wait.labels = thread.labels;
    const bool could_run = thread.state == Change::kPreempted || thread.state == Change::kBorn;
    if (wait.labels) send_wait(wait, thread.since, duration, could_run);
    wait.assign({});
  }

  void add_recorded_wait(const TimedSample& sample, uint64_t ended, uint64_t duration) {
    saw_recorded_wait_ = true;
    if (saw_switch_) return;
    HeldSample wait(sample);
    send_wait(wait, is_real_time(ended) ? ended - std::min(ended, duration) : ended, duration,
              false);
  }

  /// Sends the part of a wait that lies in the selected span of time.
  void send_wait(HeldSample& wait, uint64_t start, uint64_t duration, bool could_run) {
    if (is_real_time(start)) {
      const uint64_t stop =
          std::min(start + duration, setup_.builder.selection().to.value_or(~uint64_t{0}));
      start = std::max(start, setup_.builder.selection().from.value_or(0));
      const uint64_t whole = std::exchange(duration, stop - std::min(start, stop));
      for (const SampledEvent& event : {wall_, off_cpu_})
        profile_.filter_out(event.period, to_cost(whole - duration));
    }
    if (duration == 0) return;
    LocationId& leaf = could_run ? preempted_ : blocked_;
    if (!leaf) leaf = profile_.named_location(could_run ? kPreemptedName : kBlockedName);
    wait.frames.insert(wait.frames.begin(), leaf);
    wait.time = start;
    wait.duration = duration;
    wait.charges = {{wall_, to_cost(duration)}, {off_cpu_, to_cost(duration)}};
    send(wait);
  }

  void charge_running(Thread& thread, const TimedSample& sample, Evidence evidence) {
    // Both kinds of timer would each account for all of the time.
    if (timer_ == Evidence::kNone) timer_ = evidence;
    if (timer_ != evidence) return;
    uint64_t nanos = thread.owed;
    if (!saw_switch_) {
      nanos = sample.frequency != 0 ? kNanosPerSecond / sample.frequency : 0;
      if (evidence == Evidence::kClock) nanos = static_cast<uint64_t>(sample.charges[0].period);
      has_unknown_interval_ = has_unknown_interval_ || nanos == 0;
    }
    thread.owed -= std::min(nanos, thread.owed);
    passing_.charges.push_back({wall_, to_cost(nanos)});
    thread.running.assign(sample);
  }

  /// Time on the CPU that is not yet charged goes to the thread's last sample, since no next one
  /// will come.
  void end(int32_t tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    if (HeldSample& last = thread.running; saw_switch_ && thread.owed > 0 && thread.labels) {
      if (!last.labels) last.frames = {profile_.named_location("[running]")};
      last.labels = thread.labels;
      last.time = thread.since;
      last.charges = {{wall_, to_cost(thread.owed)}};
      last.stack_pointers.clear();
      send(last);
    }
    threads_.erase(found);
  }

  void send(const HeldSample& sample) {
    if (!setup_.builder.selects_all()) {
      const Labels& labels = profile_.labels[sample.labels];
      SampleOrigin origin{.pid = labels.pid, .tid = labels.tid, .time = sample.time};
      if (labels.thread) origin.thread = profile_.strings[labels.thread];
      if (!setup_.builder.selects(origin)) return filter_out(sample.charges, profile_);
    }
    next_->add(sample.view());
  }

  void report() const {
    constexpr std::string_view kRecipe =
        "--switch-events -e cpu-clock -e context-switches/period=1/";
    Diagnostics& diagnostics = setup_.diagnostics;
    if (!saw_switch_ && !saw_recorded_wait_) {
      throw Error(
          "--wall needs context switches; use --record --wall, or perf record {} and, for text, "
          "perf script --show-switch-events",
          kRecipe);
    }
    if (!saw_switch_ && has_unknown_interval_) {
      diagnostics.caution(
          "{}: cycles do not tell how long threads ran, so wall holds only their waits; record "
          "with {}",
          setup_.input, diagnostics.perf_option("-e", "cpu-clock"));
    }
    if (waits_ > 0 && waits_without_stack_ == waits_) {
      diagnostics.caution(
          "{}: the waits have no stacks, so only each thread's total is known; they take "
          "--recorder builtin, or kernel.perf_event_paranoid=1 and the event "
          "context-switches/period=1/",
          setup_.input);
    } else if (waits_without_stack_ > 0) {
      diagnostics.note("{}: no stack was sampled for {} of {}", setup_.input,
                       with_commas(static_cast<Cost>(waits_without_stack_)),
                       count_of(waits_, "wait"));
    }
  }

  StreamSetup setup_;
  Profile& profile_;
  std::unique_ptr<SampleSink> next_;
  SampledEvent wall_;
  SampledEvent off_cpu_;
  LocationId blocked_;
  LocationId preempted_;

  /// Ordered, because the order of the last waits decides ids.
  absl::btree_map<int32_t, Thread> threads_;
  absl::flat_hash_set<int32_t> found_;
  absl::flat_hash_set<int32_t> ended_;
  TimeRange recorded_;
  HeldSample passing_;

  Evidence timer_ = Evidence::kNone;
  bool saw_switch_ = false;
  bool saw_recorded_wait_ = false;
  bool has_unknown_interval_ = false;
  uint64_t waits_ = 0;
  uint64_t waits_without_stack_ = 0;
};

}  // namespace

std::unique_ptr<SampleSink> count_wall_time(const StreamSetup& setup,
                                            std::unique_ptr<SampleSink> next) {
  return std::make_unique<WallClock>(setup, std::move(next));
}

}  // namespace inlinegrind
