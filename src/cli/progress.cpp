#include "cli/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace inlinegrind {

Progress::Progress(bool draws, uint64_t total_bytes) : total_bytes_(total_bytes) {
  begin("read");
  if (draws) drawer_ = std::thread([this] { draw_until_hidden(); });
}

void Progress::begin(std::string phase) {
  const std::lock_guard lock(mutex_);
  phases_.emplace_back(std::move(phase), Clock::now());
}

void Progress::hide() {
  {
    const std::lock_guard lock(mutex_);
    hidden_ = true;
  }
  woken_.notify_all();
  if (drawer_.joinable()) drawer_.join();
}

void Progress::draw_until_hidden() {
  using namespace std::chrono_literals;
  constexpr uint64_t kCells = 30;
  std::unique_lock lock(mutex_);
  bool drawn = false;
  while (!woken_.wait_for(lock, drawn ? 100ms : 1000ms, [this] { return hidden_; })) {
    const uint64_t bytes =
        total_bytes_ != 0 ? std::min(bytes_read_.load(), total_bytes_) : bytes_read_.load();
    // With no total to reach, a mark wanders through the bar.
    const auto ticks = static_cast<uint64_t>(Clock::now().time_since_epoch() / 100ms);
    const std::string bar = total_bytes_ != 0 ? std::string(bytes * kCells / total_bytes_, '#')
                                              : std::string(ticks % kCells, ' ') + '#';
    const std::string share =
        total_bytes_ != 0 ? fmt::format("{:3}% ", bytes * 100 / total_bytes_) : "";
    std::fputs(fmt::format("\r[{:{}}] {}{} MB, {}\x1b[K", bar, kCells, share, bytes / 1'000'000,
                           phases_.back().first)
                   .c_str(),
               stderr);
    drawn = true;
  }
  if (drawn) std::fputs("\r\x1b[K", stderr);
}

std::string Progress::timings() const {
  const Clock::time_point now = Clock::now();
  const auto line = [](std::string_view name, Clock::duration time) {
    return fmt::format("{:<16} {:8.3f} s\n", name, std::chrono::duration<double>(time).count());
  };
  std::string text;
  for (size_t index = 0; index < phases_.size(); ++index) {
    text +=
        line(phases_[index].first, (index + 1 < phases_.size() ? phases_[index + 1].second : now) -
                                       phases_[index].second);
  }
  return text + line("total", now - phases_.front().second);
}

}  // namespace inlinegrind
