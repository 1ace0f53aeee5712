// What heap profiles have in common: their events, their comments, and the heap's size over time.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/cost_table.h"
#include "model/metadata.h"

namespace inlinegrind {

/// In the order of a profile's columns. Of those that a profile has, the first is its default.
enum class HeapEvent : uint8_t {
  /// What each stack held at the moment when the whole heap was largest.
  kPeakSpace,
  kInuseSpace,
  kInuseObjects,
  kAllocSpace,
  kAllocObjects,
  /// Blocks that were freed before anything else was allocated or freed.
  kTemporaryObjects,
  /// Accesses to a stack's blocks, which DHAT counts.
  kReadSpace,
  kWrittenSpace,
};

/// Indexed by HeapEvent. Where pprof has the event, this is pprof's name for it.
constexpr std::array<std::string_view, 8> kHeapEventNames = {
    "peak_space",    "inuse_space",       "inuse_objects", "alloc_space",
    "alloc_objects", "temporary_objects", "read_space",    "written_space"};

constexpr std::string_view name_of(HeapEvent event) {
  return kHeapEventNames.at(static_cast<size_t>(event));
}
constexpr bool counts_bytes(HeapEvent event) { return name_of(event).ends_with("_space"); }
std::optional<HeapEvent> heap_event_named(std::string_view name);

// Stored files hold these words, so they may never change.
constexpr std::string_view kInUseAtExit = "In use: what was not freed when the program ended";
constexpr std::string_view kInUseAtSnapshot = "In use: at one moment of the run";
constexpr std::string_view kSummedHeaps =
    "Heap sizes: the sum of several inputs, not what one heap held at one moment";

/// Whether what is in use was measured at the end of every input's run, and so has leaked.
bool in_use_is_leaked(const Metadata& metadata);

/// Says that the profiler took one sample for every `rate` bytes allocated, on average.
void note_heap_sampling(Metadata& metadata, Cost rate);
/// The coarsest rate of any input. 0 if every allocation was counted.
Cost heap_sampling_rate(const Metadata& metadata);
/// How many blocks of this size one sampled block stands for. The distances between samples are
/// exponential, so a block is missed with the chance exp(-size / rate).
double blocks_per_sample(double size, Cost rate);

/// The size of one input's heap over time, in a bounded number of points.
class HeapCurve {
 public:
  struct Point {
    uint64_t time = 0;
    Cost bytes = 0;
  };
  static constexpr size_t kMostPoints = 1024;

  /// The input's name.
  std::string input;
  /// What the times count: "milliseconds", "instructions" or "bytes" allocated and freed.
  std::string clock;

  /// A time that lies before the last point's is taken as that one. When there are too many points,
  /// each of 256 equal spans keeps only its highest and its last.
  void add(Point point);
  std::span<const Point> points() const { return points_; }

 private:
  std::vector<Point> points_;
};

/// What is known of the heap beyond the costs of its stacks. No output stores it.
struct HeapDetail {
  /// One for each input that tells, except for a baseline.
  std::vector<HeapCurve> curves;
  /// By event, the variance that sampling gives each unit of its cost. 0 for exact counts.
  std::map<HeapEvent, double> sample_weights;
};

}  // namespace inlinegrind
