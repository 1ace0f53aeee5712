// Converts printed stacks to locations, and keeps the names that perf printed for use where no
// binary is found.
#pragma once

#include <bit>
#include <span>
#include <string_view>
#include <vector>

#include "base/text/text.h"
#include "formats/format.h"
#include "formats/perf_script/line_kind.h"
#include "replay/process/locator.h"
#include "replay/process/tasks.h"

namespace inlinegrind {

using LineId = Id<struct LineTag>;

/// A frame line, and the source line under it if there is one.
struct PrintedFrame {
  LineId frame;
  LineId source;

  bool operator==(const PrintedFrame& other) const {
    return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);  // in one step
  }
};

/// The lines of one address, which are its inlined functions and then their outer function, become
/// one location.
class PrintedStacks {
 public:
  PrintedStacks(const ReadContext& context, Tasks& tasks, Locator& locator)
      : context_(context), profile_(context.profile), tasks_(tasks), locator_(locator) {}

  /// `text` must be a frame line, or a source line.
  LineId intern_frame(std::string_view text);
  LineId intern_source(std::string_view text);
  uint64_t address_of(LineId id) const { return lines_[id].address; }
  bool is_bare(LineId id) const { return lines_[id].bare; }
  bool has_module(LineId id) const { return lines_[id].has_module; }
  /// The line stands for a user stack that is printed later, under its address as a cookie.
  bool is_cookie(LineId id) const { return lines_[id].is_cookie; }

  /// From now on frames stay as they are printed, whatever a binary would say.
  void take_frames_as_final() { are_frames_final_ = true; }

  /// `anchor` is a location near the leaf, if one is known.
  void convert(std::span<const PrintedFrame> frames, const AddressSpace& space, LocationId anchor,
               std::vector<LocationId>& locations);

  LocationId locate_address(const AddressSpace& space, uint64_t address, bool is_return);
  /// The same place as branch entries give it, by file and offset alone.
  LocationId without_names(LocationId id, const AddressSpace& space);
  bool saw_truncation() const { return static_cast<bool>(truncation_mark_); }

 private:
  using GroupId = Id<struct GroupTag>;
  /// What each sample needs of a line, kept small. The rest is parsed again when a location is
  /// made.
  struct Line {
    uint64_t address = 0;
    bool bare = false;
    bool has_module = false;
    bool inlined = false;
    bool ends_copied_stack = false;
    bool in_kernel = false;
    bool is_signal_return = false;
    bool is_cookie = false;
    /// The group of this line alone, as most are.
    GroupId alone;
    /// The larger group that this line was last found in.
    GroupId last_inner;
    LineId last_source;
    GroupId last_group;
  };
  struct Text {
    std::string_view line;
    bool is_source = false;

    auto key() const { return std::pair(ValueHash()(line), is_source); }
    bool operator==(const Text&) const = default;
  };
  /// Some lines of one address: `outer`, and the group of those inlined into it.
  struct Group {
    GroupId inner;
    PrintedFrame outer;
    /// As a leaf, and as a caller.
    std::array<LocationId, 2> locations;
  };

  LineId intern(std::string_view text, bool is_source);
  FrameLine frame(LineId id) const {
    return parse_frame_line(texts_[id].line).value_or(FrameLine());
  }
  SourceLine source(LineId id) const {
    return id ? parse_source_line(texts_[id].line).value_or(SourceLine()) : SourceLine();
  }
  /// Returns how many lines it converted itself, before those shared with the last stack.
  size_t convert_new_lines(std::span<const PrintedFrame> frames, const AddressSpace& space,
                           LocationId anchor, std::vector<LocationId>& locations);
  GroupId extend(GroupId inner, PrintedFrame outer);
  LocationId make_location(GroupId id, const AddressSpace& space, bool is_return);
  void place(Location& location, const FrameLine& printed, const AddressSpace& space);
  LocationId locate_bare(uint64_t address, const AddressSpace& space, bool is_return,
                         LocationId callee);

  const ReadContext& context_;
  Profile& profile_;
  Tasks& tasks_;
  Locator& locator_;
  TextArena storage_;
  Interner<LineId, Text> texts_;
  IdVector<LineId, Line> lines_;
  IdVector<GroupId, Group> groups_;
  absl::flat_hash_map<std::tuple<GroupId, LineId, LineId>, GroupId> group_index_;
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, bool, ModuleId>, LocationId> bare_offsets_;
  absl::flat_hash_map<std::string_view, ModuleId> modules_by_path_;
  LocationId truncation_mark_;
  bool are_frames_final_ = false;

  // The last stack, whose callers the next one mostly shares. For each frame line that starts a
  // location, `last_remaining_` has the number of locations from there to the root, and else 0.
  std::vector<PrintedFrame> last_frames_;
  std::vector<uint32_t> last_remaining_;
  std::vector<LocationId> last_locations_;
  std::vector<std::pair<size_t, size_t>> starts_;
  bool has_bare_lines_ = false;
};

}  // namespace inlinegrind
