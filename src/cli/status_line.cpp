#include "cli/status_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace inlinegrind {

StatusLine::StatusLine(Place place, std::function<std::string()> text)
    : place_(place), text_(std::move(text)), drawer_([this] { draw_until_ended(); }) {}

StatusLine::~StatusLine() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  woken_.notify_all();
  drawer_.join();
}

void StatusLine::draw_until_ended() {
  using namespace std::chrono_literals;
  // Each line that the other program prints takes the status that stood there up with it.
  const auto interval = place_ == Place::kLeft ? 100ms : 1000ms;
  std::unique_lock lock(mutex_);
  while (!woken_.wait_for(lock, width_ > 0 ? interval : 1000ms, [this] { return ended_; }))
    draw(text_());
  if (width_ > 0) draw("");
}

void StatusLine::draw(const std::string& text) {
  width_ = std::max(width_, text.size());
  // Save the cursor, go to the margin and back by the width, and afterwards restore the cursor.
  const std::string bytes = place_ == Place::kLeft
                                ? fmt::format("\r{}\x1b[K", text)
                                : fmt::format("\0337\x1b[999C\x1b[{0}D{1:>{0}}\0338", width_, text);
  std::fputs(bytes.c_str(), stderr);
}

}  // namespace inlinegrind
