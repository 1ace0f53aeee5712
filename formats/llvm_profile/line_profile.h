// LLVM's sample profile: for each function the counts of its lines, the targets of its calls and,
// nested in it, the same for the calls that were inlined.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "base/io/output.h"
#include "binary/source_frames.h"
#include "model/cost_table.h"

namespace inlinegrind {

/// What LLVM packs into one DWARF discriminator.
struct Discriminator {
  explicit Discriminator(uint32_t packed);

  /// Tells apart the blocks of one line.
  uint32_t base;
  /// How many rounds of a loop the code does at once, because it was unrolled or vectorized.
  uint32_t duplication;
};

class LineProfile {
 public:
  /// Whether all of `frames` have names that the format can hold, and the outer one has a line.
  static bool can_hold(std::span<const SourceFrame> frames);

  /// Adds an instruction of `size` bytes, which ran `count` times. `frames` are outermost first.
  /// Their names must outlive this.
  void add_instruction(std::span<const SourceFrame> frames, Cost count, Cost size);
  void add_call(std::span<const SourceFrame> frames, std::string_view callee, Cost count);
  /// Ends the instructions of one symbol, among which each line has the greatest count. The counts
  /// of several symbols of one function add up.
  void end_symbol();
  void add_entries(std::string_view function, Cost count);

  size_t size() const { return functions_.size(); }
  void print(Output& output) const;

 private:
  /// A line's distance from its function's first, and its base discriminator.
  using Position = std::pair<uint32_t, uint32_t>;
  struct Line {
    Cost count = 0;
    std::map<std::string_view, Cost> calls;
  };
  struct Body {
    Cost total = 0;
    Cost entries = 0;
    std::map<Position, Line> lines;
    std::map<std::pair<Position, std::string_view>, Body> inlined;
  };

  static Position position_of(const SourceFrame& frame);
  /// Adds `total` to each function on the way.
  Line& line_at(std::span<const SourceFrame> frames, Cost total);
  void print(const Body& body, size_t depth, Output& output) const;
  Cost scaled(Cost count) const;

  std::map<std::string_view, Body> functions_;
  std::map<Line*, Cost> in_symbol_;
  Cost greatest_ = 0;
};

}  // namespace inlinegrind
