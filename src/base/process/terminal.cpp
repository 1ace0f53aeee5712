#include "base/process/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include "base/text/wording.h"

namespace inlinegrind {

void say(std::string_view message) {
  std::fputs(fmt::format("inlinegrind: {}\n", message).c_str(), stderr);
}

void print_diagnostics(const Diagnostics& diagnostics) {
  constexpr size_t kMostShown = 20;
  for (const auto& [kind, messages] :
       {std::pair("warning", diagnostics.warnings()), std::pair("note", diagnostics.notes())}) {
    for (size_t index = 0; index < std::min(messages.size(), kMostShown); ++index)
      say(fmt::format("{}: {}", kind, messages[index]));
    if (messages.size() > kMostShown) {
      say(fmt::format("and {}",
                      count_of(messages.size() - kMostShown, fmt::format("more {}", kind))));
    }
  }
}

StatusLine::StatusLine(Side side, std::function<std::string()> text)
    : side_(side), text_(std::move(text)), drawer_([this] { draw_until_ended(); }) {}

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
  // Redraw slowly at the margin: each line of the other program scrolls a copy of the status up.
  const auto interval = side_ == Side::kLeft ? 100ms : 1000ms;
  std::unique_lock lock(mutex_);
  while (!woken_.wait_for(lock, width_ > 0 ? interval : 1000ms, [this] { return ended_; }))
    draw(text_());
  if (width_ > 0) draw("");
}

void StatusLine::draw(const std::string& text) {
  width_ = std::max(width_, text.size());
  // Save the cursor, go to the margin and back by the width, and afterwards restore the cursor.
  const std::string bytes = side_ == Side::kLeft
                                ? fmt::format("\r{}\x1b[K", text)
                                : fmt::format("\0337\x1b[999C\x1b[{0}D{1:>{0}}\0338", width_, text);
  std::fputs(bytes.c_str(), stderr);
}

}  // namespace inlinegrind
