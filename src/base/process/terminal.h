#pragma once

// Messages and the status line on standard error.

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "base/diagnostics.h"

namespace inlinegrind {

/// One message, after the program's name. The caller has made it printable.
void say(std::string_view message);

/// The warnings, and then the notes.
void print_diagnostics(const Diagnostics& diagnostics);

/// Keeps redrawing a line on standard error, which must be a terminal. The line first appears after
/// a second, and is erased when this is destroyed.
class StatusLine {
 public:
  enum class Side : uint8_t {
    kLeft,
    /// Leaves the cursor where it is, for a terminal that another program writes to.
    kRightMargin,
  };

  /// `text` is called on another thread, and gives ASCII.
  StatusLine(Side side, std::function<std::string()> text);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

 private:
  void draw_until_ended();
  void draw(const std::string& text);

  Side side_;
  std::function<std::string()> text_;
  size_t width_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool ended_ = false;
  std::thread drawer_;
};

}  // namespace inlinegrind
