#include "record/builtin/time_account.h"

#include <doctest/doctest.h>

#include <random>

namespace inlinegrind::time_account_test {

TEST_CASE("time account: each kind of time is handed out once, however seldom it is looked at") {
  std::mt19937 random(22);
  for (int trial = 0; trial < 200; ++trial) {
    uint64_t now = 1000;
    SchedulerTimes times{70, 80, 9};
    TimeAccount account(now, times, 0);
    // Running, queued and blocked.
    std::array<uint64_t, 3> spent{};
    std::array<uint64_t, 3> taken{};
    for (int step = 0; step < 100; ++step) {
      const size_t state = step == 99 ? 2 : random() % 3;
      const uint64_t length = random() % 5000;
      now += length;
      spent.at(state) += length;
      if (state < 2) (state == 0 ? times.running : times.queued) += length;
      if (step < 99 && random() % 4 != 0) continue;
      account.advance(now, times);
      if (state == 2) account.mark_blocked();
      taken = {taken[0] + account.take_running(), taken[1] + account.take_queued(),
               taken[2] + account.take_blocked()};
    }
    CHECK(taken == spent);
  }
}

TEST_CASE("time account: a thread that has woken but has no CPU yet does not count as blocked") {
  TimeAccount account(0, {}, 0);
  account.advance(900, {});  // It woke at 100.
  account.mark_blocked();
  account.advance(1000, {.running = 50, .queued = 850, .turns = 1});
  CHECK(account.take_blocked() == 100);
  CHECK(account.take_queued() == 850);
}

TEST_CASE("time account: the time for which the sampler holds a thread counts as queued") {
  TimeAccount account(0, {}, 0);
  account.advance(1030, {.running = 1000});
  account.end_stop(false);
  CHECK(account.take_queued() == 30);

  // It now blocks for 500 by itself, and is then held for 40.
  account.advance(1630, {.running = 1100});
  account.mark_interrupted();
  account.advance(1670, {.running = 1100});
  account.end_stop(true);
  CHECK(account.take_queued() == 40);
  account.mark_blocked();
  CHECK(account.take_blocked() == 500);
}

TEST_CASE("time account: stops in calls get the system time, even if far more of them come") {
  for (const uint64_t percent : {1, 30, 95}) {
    std::mt19937 random(percent);
    TimeAccount account(0, {}, 0);
    constexpr uint64_t kTicks = 10'000;
    uint64_t system = 0;
    uint64_t in_calls = 0;
    for (uint64_t tick = 1; tick <= kTicks; ++tick) {
      if (tick % 4 == 0 && random() % 100 < percent) system += 4 * kMillisecond;
      account.advance(tick * kMillisecond, {.running = tick * kMillisecond});
      account.count_system_time(system - system % (10 * kMillisecond));
      const bool is_in_call = random() % 100 < percent || random() % 5 == 0;
      if (!is_in_call) account.take_running();
      if (is_in_call && account.grants_call()) in_calls += account.take_running();
    }
    const double found = 100.0 * static_cast<double>(in_calls) / (kTicks * kMillisecond);
    CHECK(std::abs(found - static_cast<double>(percent)) < 2.5);
  }
}

}  // namespace inlinegrind::time_account_test
