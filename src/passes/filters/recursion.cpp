// Stacks are built again frame by frame, callers first, in a tree of frames that is free of
// repeats. A new frame can complete only a repeat that ends with it. The path then goes back to the
// end of the first round, whose last frame gives way to the new one, so that what follows is called
// from the right line.
//
// A function that merely comes again, as f in f g f h, is left alone. It is often a helper that was
// inlined at two depths, and cutting out what lies between would take the cost from g.
#include "passes/filters/recursion.h"

#include "passes/filters/stack_mover.h"

namespace inlinegrind {
namespace {

/// The most frames in one round of a recursion.
constexpr size_t kLongestRound = 128;

using PathId = Id<struct PathTag>;

struct Path {
  PathId shorter;
  /// The last frame, and its location, as they were.
  LocationId location;
  FrameId frame;

  auto key() const { return std::tie(shorter, location, frame); }
  bool operator==(const Path&) const = default;
};

class Collapser {
 public:
  explicit Collapser(Profile& profile) : profile_(profile) {}

  void run() {
    StackMover mover(profile_);
    IdVector<StackId, PathId> path_of;
    IdVector<StackId, StackFate> fates;
    std::vector<FrameId> chain;
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      PathId path = caller ? path_of[caller] : PathId();
      profile_.frames_of(location, chain);
      const bool calls_itself = path && function_of(path) == profile_.host_function(location);
      for (const FrameId frame : chain) path = extended(path, location, frame);
      path_of.push(path);
      fates.push({.becomes = stack_of(path), .loses_call = calls_itself});
    }
    mover.move(fates);
  }

 private:
  /// A path as the stack of its callers and the frames that its last location keeps.
  struct Ending {
    StackId callers;
    FrameId frames;
  };

  FunctionId function_of(PathId path) const { return profile_.frames[paths_[path].frame].function; }

  PathId extended(PathId path, LocationId location, FrameId frame) {
    const FunctionId function = profile_.frames[frame].function;
    PathId earlier = path;
    for (size_t round = 1; earlier && round <= kLongestRound; ++round) {
      const PathId before = paths_[earlier].shorter;
      if (function_of(earlier) == function && end_alike(path, before, round - 1))
        return add({before, location, frame});
      earlier = before;
    }
    return add({path, location, frame});
  }

  bool end_alike(PathId left, PathId right, size_t frames) const {
    for (; frames > 0; --frames) {
      if (!right || function_of(left) != function_of(right)) return false;
      left = paths_[left].shorter;
      right = paths_[right].shorter;
    }
    return true;
  }

  PathId add(const Path& path) {
    const PathId id = paths_.intern(path);
    if (id.index() < endings_.size()) return id;
    Frame frame = profile_.frames[path.frame];
    const bool is_inlined =
        path.shorter && frame.inlined_into &&
        (paths_[path.shorter].location == path.location ||
         function_of(path.shorter) == profile_.frames[frame.inlined_into].function);
    const Ending outer = is_inlined ? endings_[path.shorter] : Ending{stack_of(path.shorter)};
    frame.inlined_into = outer.frames;
    endings_.push({outer.callers, profile_.frames.intern(frame)});
    return id;
  }

  StackId stack_of(PathId path) {
    if (!path) return {};
    LocationId id = paths_[path].location;
    if (Location location = profile_.locations[id]; location.frame != endings_[path].frames) {
      location.frame = endings_[path].frames;
      id = profile_.locations.intern(location);
    }
    return profile_.stacks.intern({endings_[path].callers, id});
  }

  Profile& profile_;
  Interner<PathId, Path> paths_;
  IdVector<PathId, Ending> endings_;
};

}  // namespace

void collapse_recursion(Profile& profile) { Collapser(profile).run(); }

}  // namespace inlinegrind
