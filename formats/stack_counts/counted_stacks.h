// What the tracers' texts share: how a frame is spelled, and how a counted stack joins the profile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

namespace inlinegrind {

/// One entry of a tracer's table, while its lines are being read.
class CountedStack {
 public:
  explicit CountedStack(const ReadContext& context)
      : context_(context), profile_(context.profile), stacks_(profile_) {}

  /// Frames come leaf first.
  void add_frame(std::string_view line);
  /// The frames that follow are another stack of the same entry: the kernel's, or the program's.
  void end_part();
  /// Something else that the entry is counted by. The first that is no number names the thread.
  void add_key(std::string_view key);
  void set_task(std::string_view name, std::optional<int32_t> pid);
  /// Takes the last frame's text for the name of the thread.
  void take_last_frame_as_task();

  bool has_frames() const { return !lines_.empty(); }
  /// Adds the entry to the profile, and starts the next.
  void count(EventId event, Cost cost);
  void clear();

 private:
  using LineId = Id<struct TracerLineTag>;
  struct Line {
    std::string_view text;
    bool enters_kernel = false;
    /// By whether it is in the kernel, and whether it is a caller.
    std::array<std::array<LocationId, 2>, 2> locations;
  };

  LocationId locate(LineId line, bool in_kernel, bool is_caller);

  const ReadContext& context_;
  Profile& profile_;
  StackBuilder stacks_;
  TextArena texts_;
  absl::flat_hash_map<std::string_view, LineId> by_text_;
  IdVector<LineId, Line> known_;

  std::vector<LineId> lines_;
  /// Where in `lines_` the second stack starts, or 0.
  size_t second_part_ = 0;
  Labels labels_;
  std::vector<LocationId> frames_;
};

}  // namespace inlinegrind
