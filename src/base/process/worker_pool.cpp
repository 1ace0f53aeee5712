#include "base/process/worker_pool.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <system_error>

namespace inlinegrind {

WorkerPool::WorkerPool(size_t jobs) { start_threads(jobs); }

WorkerPool::~WorkerPool() { stop_threads(); }

void WorkerPool::start_threads(size_t jobs) {
  stopping_ = false;
  const auto serve = [this] {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !queue_.empty() || !errands_.empty(); });
      if (stopping_) return;
      if (queue_.empty()) {
        errands_.front()->run(lock);
      } else {
        run_front(lock);
      }
    }
  };
  try {
    while (threads_.size() + 1 < jobs) threads_.emplace_back(serve);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): those that started will do
  }
}

void WorkerPool::stop_threads() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

// Threads are stopped first, because a lock that one held would stay locked in the child forever.
pid_t WorkerPool::fork() {
  const size_t jobs_before = jobs();
  catch_up();
  stop_threads();
  const pid_t child = ::fork();
  if (child != 0) start_threads(jobs_before);
  return child;
}

void WorkerPool::run_front(std::unique_lock<std::mutex>& lock) {
  const std::function<void()> task = std::move(queue_.extract(queue_.begin()).mapped());
  ++running_;
  lock.unlock();
  try {
    task();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The work was only done ahead. Whoever needs its result does it again, and meets the failure.
  }
  lock.lock();
  --running_;
  changed_.notify_all();
}

void WorkerPool::run_ahead(std::function<void()> task, size_t size) {
  if (threads_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    queue_.emplace(size, std::move(task));
  }
  changed_.notify_all();
}

void WorkerPool::help() {
  std::unique_lock lock(mutex_);
  while (!queue_.empty()) run_front(lock);
}

void WorkerPool::catch_up() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return running_ == 0 || !queue_.empty(); });
    if (queue_.empty()) return;
    run_front(lock);
  }
}

void WorkerPool::cancel() {
  std::unique_lock lock(mutex_);
  while (running_ > 0 || !queue_.empty()) {
    queue_.clear();
    if (running_ > 0) changed_.wait(lock);
  }
}

void WorkerPool::for_each(size_t count, const std::function<void(size_t, size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&](size_t worker) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        failures[index] = std::current_exception();
      }
    }
  };
  // A helper may get its turn only after the loop has ended, and must then touch nothing of it.
  struct Helpers {
    size_t at_work = 0;
    bool wanted = true;
  };
  const auto helpers = std::make_shared<Helpers>();
  for (size_t worker = 1; worker < std::min(jobs(), count); ++worker) {
    run_ahead([this, helpers, &work, worker] {
      std::unique_lock lock(mutex_);
      if (!helpers->wanted) return;
      ++helpers->at_work;
      lock.unlock();
      work(worker);
      lock.lock();
      --helpers->at_work;
    });
  }
  work(0);
  {
    std::unique_lock lock(mutex_);
    helpers->wanted = false;
    changed_.wait(lock, [&] { return helpers->at_work == 0; });
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

WorkerPool::Errand::Errand(WorkerPool& pool, std::function<void()> work)
    : pool_(pool), work_(std::move(work)) {
  {
    const std::lock_guard lock(pool_.mutex_);
    pool_.errands_.push_back(this);
  }
  pool_.changed_.notify_one();
}

WorkerPool::Errand::~Errand() {
  std::unique_lock lock(pool_.mutex_);
  std::erase(pool_.errands_, this);
  pool_.errand_done_.wait(lock, [this] { return state_ != State::kRunning; });
}

bool WorkerPool::Errand::is_done() const {
  const std::lock_guard lock(pool_.mutex_);
  return state_ == State::kDone;
}

void WorkerPool::Errand::finish() {
  std::unique_lock lock(pool_.mutex_);
  if (state_ == State::kOffered) run(lock);
  while (state_ != State::kDone) {
    if (pool_.errands_.empty()) {
      pool_.errand_done_.wait(lock);
    } else {
      pool_.errands_.front()->run(lock);
    }
  }
  if (failure_) std::rethrow_exception(failure_);
}

void WorkerPool::Errand::run(std::unique_lock<std::mutex>& lock) {
  std::erase(pool_.errands_, this);
  state_ = State::kRunning;
  lock.unlock();
  try {
    work_();
  } catch (...) {
    failure_ = std::current_exception();
  }
  lock.lock();
  state_ = State::kDone;
  pool_.errand_done_.notify_all();
}

}  // namespace inlinegrind
