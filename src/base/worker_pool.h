#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace inlinegrind {

/// `jobs` threads, of which the caller's is one; fewer if the system grants no more.
class WorkerPool {
 public:
  explicit WorkerPool(size_t jobs);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  size_t jobs() const { return threads_.size() + 1; }

  /// Offers work that is useful early but need never run. It must not throw.
  void run_ahead(std::function<void()> task);
  /// Does offered work on this thread too, until all of it has finished.
  void catch_up();
  /// Drops offered work that has not begun, and waits for the rest.
  void cancel();

  /// Calls `task(index, worker)` for each index below `count`, beginning them in order. Calls with
  /// the same `worker`, which is below jobs(), never overlap. Rethrows the exception of the lowest
  /// index. Waits for no other work than its own.
  void for_each(size_t count, const std::function<void(size_t, size_t)>& task);

  /// Finishes the offered work and forks. The child's pool has no threads. Returns as fork() does.
  pid_t fork();

 private:
  void start_threads(size_t jobs);
  void stop_threads();
  void run_front(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  size_t running_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace inlinegrind
