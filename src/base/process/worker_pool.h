#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace inlinegrind {

/// A value that the first thread to need it makes, while the others wait.
template <class Value>
class Lazy {
 public:
  template <class Make>
  Value& get(Make make) {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

/// `jobs` threads, of which the caller's is one; fewer if the system grants no more.
class WorkerPool {
 public:
  /// Work that its owner will need. A thread of the pool does it if it has nothing else to do, and
  /// otherwise the owner does.
  class Errand {
   public:
    Errand(WorkerPool& pool, std::function<void()> work);
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    /// Drops the work if it has not begun, and else waits for its end.
    ~Errand();

    bool is_done() const;
    /// Returns when the work is done, and rethrows what it threw. While another thread is at it,
    /// this one runs other errands.
    void finish();

   private:
    friend WorkerPool;
    enum class State : unsigned char { kOffered, kRunning, kDone };

    void run(std::unique_lock<std::mutex>& lock);

    WorkerPool& pool_;
    std::function<void()> work_;
    State state_ = State::kOffered;
    std::exception_ptr failure_;
  };

  explicit WorkerPool(size_t jobs);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  size_t jobs() const { return threads_.size() + 1; }

  /// Offers work that is useful early but need never run. It must not throw. Work with a `size`, in
  /// bytes to be read, begins after all work without one, and the largest first.
  void run_ahead(std::function<void()> task, size_t size = ~size_t{0});
  /// Does offered work on this thread too, until all of it has begun.
  void help();
  /// Like help(), but returns only when all offered work has finished.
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
  std::multimap<size_t, std::function<void()>, std::greater<>> queue_;
  size_t running_ = 0;
  /// Those that have not begun, the oldest first.
  std::deque<Errand*> errands_;
  std::condition_variable errand_done_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace inlinegrind
