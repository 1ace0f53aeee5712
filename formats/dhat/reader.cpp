// "pps" lists the program points, each a stack with its counts. A stack is indices into "ftbl", the
// table of frames that ends the file. In the modes "copy" and "ad-hoc" the same fields count copied
// bytes, or whatever the program chose, and have nothing to do with the heap.
#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/json_reader.h"
#include "formats/common/valgrind_frames.h"
#include "formats/dhat/dhat.h"

namespace inlinegrind {
namespace {

constexpr std::array<std::pair<std::string_view, HeapEvent>, 7> kDhatFields = {{
    {"tb", HeapEvent::kAllocSpace},
    {"tbk", HeapEvent::kAllocObjects},
    {"gb", HeapEvent::kPeakSpace},
    {"eb", HeapEvent::kInuseSpace},
    {"ebk", HeapEvent::kInuseObjects},
    {"rb", HeapEvent::kReadSpace},
    {"wb", HeapEvent::kWrittenSpace},
}};

class DhatReader {
 public:
  DhatReader(Input& input, const ReadContext& context)
      : input_(input), context_(context), frames_(context.profile) {}

  void read() {
    try {
      read_json(input_, [&](JsonReader& json) {
        json.object([&](std::string_view name) { read_member(name, json); });
      });
    } catch (const JsonCut& cut) {
      // The counts are all there once the table of frames has begun.
      if (table_.empty() || points_.empty()) throw;
      is_cut_ = true;
      context_.diagnostics.warn("{}: {}; the frames from there on have no names", input_.name(),
                                cut.what());
    }
    if (points_.empty()) throw NoSamples("DHAT saw nothing to count");
    add_points();
  }

 private:
  struct ProgramPoint {
    HeapCosts costs;
    /// Indices into the table, leaf first.
    std::vector<uint64_t> stack;
  };

  void read_member(std::string_view name, JsonReader& json) {
    Metadata& metadata = context_.profile.metadata;
    if (name == "dhatFileVersion") {
      if (const auto version = json.integer(); version != 2)
        throw Error("this is version {} of DHAT's format, and only version 2 is read", version);
    } else if (name == "mode") {
      mode_ = json.string();
    } else if (name == "bklt") {
      has_lifetimes_ = json.boolean();
    } else if (name == "bkacc") {
      has_accesses_ = json.boolean();
    } else if (name == "cmd" && metadata.command.empty()) {
      metadata.command = json.string();
    } else if (name == "pps") {
      json.list([&] { read_point(json); });
    } else if (name == "ftbl") {
      json.list([&] {
        const std::string_view text = json.string();
        context_.builder.budget().add_entries(1);
        context_.builder.budget().add_bytes(text.size());
        table_.push_back(frames_.intern(text));
        shows_allocator_ =
            shows_allocator_ || contains(text, "vg_replace_malloc") || contains(text, "vgpreload");
      });
    }
  }

  static Cost count_in(JsonReader& json) {
    const Cost count = json.integer();
    if (count < 0) throw Error("the number {} is negative", count);
    return count;
  }

  void read_point(JsonReader& json) {
    ProgramPoint& point = points_.emplace_back();
    json.object([&](std::string_view name) {
      for (const auto& [field, event] : kDhatFields) {
        if (name != field) continue;
        point.costs[event] = count_in(json);
        return;
      }
      if (name != "fs") return;
      json.list([&] {
        point.stack.push_back(count_in(json));
        check_stack_depth(point.stack.size());
      });
    });
    context_.builder.budget().add_entries(1);
    context_.builder.budget().add_bytes(point.stack.size() * sizeof(uint64_t));
  }

  std::span<const LocationId> locations_of(const ProgramPoint& point) {
    std::vector<ValgrindFrames::FrameNumber> stack;
    for (const uint64_t index : point.stack) {
      if (index >= table_.size() && !is_cut_)
        throw Error("frame {} is used, but \"ftbl\" has only {}", index, table_.size());
      stack.push_back(index < table_.size() ? table_[index] : frames_.intern("???"));
    }
    return frames_.locations_of(stack);
  }

  void declare_events(HeapImport& import) const {
    using enum HeapEvent;
    if (mode_ == "copy") {
      import.declare_as(kAllocSpace, {.name = "copied_space", .unit = "bytes"});
      import.declare_as(kAllocObjects, {.name = "copies", .unit = "count"});
    } else if (mode_.ends_with("ad-hoc")) {
      import.declare_as(kAllocSpace, {.name = "units", .unit = "count"});
      import.declare_as(kAllocObjects, {.name = "occurrences", .unit = "count"});
    } else if (mode_.ends_with("heap")) {
      if (has_lifetimes_) {
        import.declare({kPeakSpace, kInuseSpace, kInuseObjects});
        context_.profile.metadata.add_comment(kInUseAtExit);
      }
      import.declare({kAllocSpace, kAllocObjects});
      if (has_accesses_) import.declare({kReadSpace, kWrittenSpace});
    } else {
      throw Error("DHAT's mode {} is unknown", excerpt(mode_));
    }
  }

  void add_points() {
    DepthLimit limit{12, "DHAT keeps only the innermost 12 frames; run it with --num-callers=200"};
    // Newer versions count the allocator's frame, but leave it out.
    if (mode_ == "heap" && !shows_allocator_) --limit.usual;
    // Rust's crate trims both ends of its stacks, so their depth tells nothing.
    if (mode_.starts_with("rust-")) limit = {};
    for (const ProgramPoint& point : points_)
      limit.deepest = std::max(limit.deepest, locations_of(point).size());
    HeapImport import(context_.builder, context_.diagnostics, limit);
    declare_events(import);
    for (const ProgramPoint& point : points_) import.add(locations_of(point), point.costs);
  }

  Input& input_;
  const ReadContext& context_;
  ValgrindFrames frames_;
  std::string mode_;
  bool has_lifetimes_ = false;
  bool has_accesses_ = false;
  bool shows_allocator_ = false;
  bool is_cut_ = false;
  std::vector<ProgramPoint> points_;
  std::vector<ValgrindFrames::FrameNumber> table_;
};

}  // namespace

bool is_dhat(std::string_view head) { return has_json_member(head, {"dhatFileVersion"}); }

void read_dhat(Input& input, const ReadContext& context) {
  context.builder.refuse_selection();
  DhatReader(input, context).read();
}

}  // namespace inlinegrind
