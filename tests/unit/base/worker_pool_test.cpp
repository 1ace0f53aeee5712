#include "base/process/worker_pool.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <latch>
#include <optional>
#include <stdexcept>

namespace inlinegrind::worker_pool_test {

TEST_CASE("worker pool: each index runs once, and a worker runs one at a time") {
  for (const size_t jobs : {1, 2, 5}) {
    WorkerPool pool(jobs);
    for (const size_t count : {0, 1, 3, 200}) {
      std::vector<int> runs(count);
      std::vector<std::atomic<bool>> busy(jobs);
      std::atomic<int> overlaps = 0;
      pool.for_each(count, [&](size_t index, size_t worker) {
        if (busy.at(worker).exchange(true)) ++overlaps;
        ++runs.at(index);
        busy.at(worker) = false;
      });
      CHECK(runs == std::vector(count, 1));
      CHECK(overlaps == 0);
    }
  }
}

TEST_CASE("worker pool: all jobs run at once, and the lowest index's exception wins") {
  constexpr size_t kJobs = 4;
  WorkerPool pool(kJobs);
  std::latch all_begun(kJobs);
  const auto task = [&](size_t index, size_t /*worker*/) {
    all_begun.arrive_and_wait();
    if (index > 0) throw std::runtime_error(std::to_string(index));
  };
  CHECK_THROWS_WITH(pool.for_each(kJobs, task), "1");
}

TEST_CASE("worker pool: a loop does not wait for work that runs ahead") {
  std::latch begun(1);
  std::latch released(1);
  std::atomic<int> finished = 0;
  WorkerPool pool(2);
  pool.run_ahead([&] {
    begun.count_down();
    released.wait();
    ++finished;
  });
  begun.wait();
  pool.run_ahead([&] { ++finished; });
  size_t sum = 0;
  pool.for_each(10, [&](size_t index, size_t /*worker*/) { sum += index; });
  CHECK(sum == 45);
  CHECK(finished == 0);
  released.count_down();
  pool.catch_up();
  CHECK(finished == 2);
}

TEST_CASE("worker pool: helping does the work that has not begun, and waits for no other") {
  std::latch begun(1);
  std::latch released(1);
  std::atomic<int> finished = 0;
  WorkerPool pool(2);
  pool.run_ahead([&] {
    begun.count_down();
    released.wait();
    finished += 10;
  });
  begun.wait();
  pool.run_ahead([&] { ++finished; });
  pool.help();
  CHECK(finished == 1);
  released.count_down();
  pool.catch_up();
  CHECK(finished == 11);
}

TEST_CASE("worker pool: offered work without a size begins first, and then the largest") {
  WorkerPool pool(2);
  std::latch started(1);
  std::latch offered(1);
  std::latch done(4);
  std::vector<size_t> order;
  const auto task = [&](size_t number) {
    return [&, number] {
      order.push_back(number);
      done.count_down();
    };
  };
  pool.run_ahead([&] {
    started.count_down();
    offered.wait();
  });
  started.wait();
  pool.run_ahead(task(4), 10);
  pool.run_ahead(task(1));
  pool.run_ahead(task(3), 500);
  pool.run_ahead(task(2));
  offered.count_down();
  done.wait();
  pool.catch_up();
  CHECK(order == std::vector<size_t>{1, 2, 3, 4});
}

TEST_CASE("worker pool: an errand runs once, and its owner gets its exception") {
  for (const size_t jobs : {1, 2, 5}) {
    WorkerPool pool(jobs);
    std::vector<int> runs(200);
    std::deque<WorkerPool::Errand> errands;
    for (size_t index = 0; index < runs.size(); ++index) {
      errands.emplace_back(pool, [&runs, index] {
        ++runs[index];
        if (index % 7 == 0) throw std::runtime_error(std::to_string(index));
      });
    }
    for (size_t index = 0; index < runs.size(); ++index) {
      if (index % 7 == 0) {
        CHECK_THROWS_WITH(errands[index].finish(), std::to_string(index).c_str());
      } else {
        errands[index].finish();
      }
      REQUIRE(errands[index].is_done());
    }
    CHECK(runs == std::vector(runs.size(), 1));
  }
}

TEST_CASE("worker pool: an owner runs other errands while it waits for one") {
  WorkerPool pool(2);
  std::latch begun(1);
  std::latch released(1);
  WorkerPool::Errand first(pool, [&] {
    begun.count_down();
    released.wait();
  });
  begun.wait();
  const WorkerPool::Errand second(pool, [&] { released.count_down(); });
  CHECK(!first.is_done());
  first.finish();
  CHECK(second.is_done());
}

TEST_CASE("worker pool: errands yield to work that runs ahead, and a dropped one never runs") {
  WorkerPool pool(2);
  std::latch begun(1);
  std::latch offered(1);
  std::latch done(1);
  std::string order;
  pool.run_ahead([&] {
    begun.count_down();
    offered.wait();
  });
  begun.wait();
  std::optional<WorkerPool::Errand> dropped(std::in_place, pool, [&] { order += "dropped "; });
  const WorkerPool::Errand kept(pool, [&] {
    order += "errand";
    done.count_down();
  });
  pool.run_ahead([&] { order += "ahead "; }, 0);
  dropped.reset();
  offered.count_down();
  done.wait();
  CHECK(order == "ahead errand");
}

}  // namespace inlinegrind::worker_pool_test
