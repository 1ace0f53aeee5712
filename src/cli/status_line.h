#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace inlinegrind {

/// Redraws a line on standard error, which must be a terminal, from its second second on. It erases
/// the line when it is destroyed.
class StatusLine {
 public:
  enum class Place : uint8_t {
    kLeft,
    /// Leaves the cursor where it is, for a terminal that another program writes to.
    kRightMargin,
  };

  /// `text` is called on another thread, and gives ASCII.
  StatusLine(Place place, std::function<std::string()> text);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

 private:
  void draw_until_ended();
  void draw(const std::string& text);

  Place place_;
  std::function<std::string()> text_;
  size_t width_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool ended_ = false;
  std::thread drawer_;
};

}  // namespace inlinegrind
