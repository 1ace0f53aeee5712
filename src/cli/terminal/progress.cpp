#include "cli/terminal/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "binary/search/debuginfod.h"

namespace inlinegrind {

Progress::Progress(bool draws, uint64_t total_bytes) : total_bytes_(total_bytes) {
  begin("read");
  if (draws) line_.emplace(StatusLine::Side::kLeft, [this] { return bar(); });
}

void Progress::begin(std::string phase) {
  const std::lock_guard lock(mutex_);
  phases_.emplace_back(std::move(phase), Clock::now());
}

std::string Progress::bar() {
  using namespace std::chrono_literals;
  constexpr uint64_t kCells = 30;
  const uint64_t bytes =
      total_bytes_ != 0 ? std::min(bytes_read_.load(), total_bytes_) : bytes_read_.load();
  // If the size of the input is unknown, one mark moves along the bar to show activity.
  const auto ticks = static_cast<uint64_t>(Clock::now().time_since_epoch() / 100ms);
  const std::string cells = total_bytes_ != 0 ? std::string(bytes * kCells / total_bytes_, '#')
                                              : std::string(ticks % kCells, ' ') + '#';
  const std::string share =
      total_bytes_ != 0 ? fmt::format("{:3}% ", bytes * 100 / total_bytes_) : "";
  const std::string download = download_status();
  const std::lock_guard lock(mutex_);
  return fmt::format("[{:{}}] {}{} MB, {}", cells, kCells, share, bytes / 1'000'000,
                     download.empty() ? phases_.back().first : download);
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
