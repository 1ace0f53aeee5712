#pragma once

// The values in a Profile's tables, which refer to each other by id. A Sample is a stack and its
// Labels. A stack is a list of Locations, one for each machine-level frame. A Location is an
// address with a chain of Frames, one for each inlined function and one for the outer function,
// whose machine code holds the address. A Frame is a line of a Function.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/address.h"
#include "base/containers/id.h"
#include "base/containers/interner.h"
#include "base/text/text.h"
#include "model/module.h"

namespace inlinegrind {

using StringId = Id<struct StringTag>;
constexpr StringId kEmptyString(0);

/// Stores each distinct string once. The views that it returns stay valid for the pool's life.
class StringPool {
 public:
  StringPool() { intern(""); }

  StringId intern(std::string_view text) {
    return views_.intern(text, [&] { return texts_->keep(text); });
  }

  std::string_view operator[](StringId id) const { return views_[id]; }
  size_t size() const { return views_.size(); }

 private:
  std::unique_ptr<TextArena> texts_ = std::make_unique<TextArena>();
  Interner<StringId, std::string_view> views_;
};

using FunctionId = Id<struct FunctionTag>;
using FrameId = Id<struct FrameTag>;
using LocationId = Id<struct LocationTag>;
using StackId = Id<struct StackTag>;
using LabelsId = Id<struct LabelsTag>;
using SampleId = Id<struct SampleTag>;
using ArcId = Id<struct ArcTag>;
using JumpId = Id<struct JumpTag>;
using InputId = Id<struct InputTag>;
using RunId = Id<struct RunTag>;

enum class FunctionKind : uint8_t {
  kCode,
  /// Stands for all of its module's code that has no name.
  kUnresolved,
  /// The root of every stack whose outermost callers are missing.
  kTruncation,
  /// A leaf that says why its caller did no work: it was blocked, preempted or spinning.
  kWait,
};

/// Whether it is a mark: a frame such as [truncated] that describes its stack and is not code.
constexpr bool is_mark_kind(FunctionKind kind) {
  return kind != FunctionKind::kCode && kind != FunctionKind::kUnresolved;
}

/// A function of the source, whether it was inlined or not.
struct Function {
  ModuleId module = kUnknownModule;
  /// Qualified, and with parameters where they are known.
  StringId name = kEmptyString;
  StringId file = kEmptyString;
  uint32_t line = 0;
  FunctionKind kind = FunctionKind::kCode;
  /// True for a node of a call graph that was read as input. It keeps that input's name and calls.
  bool from_call_graph = false;

  bool is_unresolved() const { return kind == FunctionKind::kUnresolved; }
  auto key() const { return std::tie(module, name, file, line, kind, from_call_graph); }
  bool operator==(const Function&) const = default;
};

/// A line of a function. For all but the innermost frame of an address it is the line of the call.
struct Frame {
  FunctionId function;
  StringId file = kEmptyString;
  uint32_t line = 0;
  FrameId inlined_into;
  /// Set only by pprof and XML inputs.
  uint32_t column = 0;

  auto key() const { return std::tie(function, file, line, inlined_into, column); }
  bool operator==(const Frame&) const = default;
};

/// Where a location's frames came from, which decides what symbolizing still has to do with it.
enum class Naming : uint8_t {
  /// There is only the address.
  kNone,
  /// The frames, if any, are what `perf script` printed, and `offset` is the file offset.
  kPrinted,
  /// Like kPrinted, but `offset` is the printed number, which may be a run-time address instead.
  kPrintedAddress,
  /// The one frame is a node of an input's call graph. Its inlined functions are still to be found.
  kGraphNode,
  kFinal,
};

/// An address in a module, and the frames that it stands for.
struct Location {
  static constexpr uint32_t kNoSymbolOffset = ~uint32_t{0};

  ModuleId module = kUnknownModule;
  /// The innermost frame. Every location has one after symbolization.
  FrameId frame;
  FileOffset offset;
  ElfAddress address;
  /// The distance from the start of the symbol, if the input printed it.
  uint32_t symbol_offset = kNoSymbolOffset;
  /// The address is a return address. Frames are looked up for the call just before it.
  bool is_return = false;
  Naming naming = Naming::kNone;
  /// The linker merged identical code (ICF), so several functions share this address.
  bool is_folded = false;
  /// The recording lacked this frame. Repair added it, because the machine code shows that it ran.
  bool is_restored = false;

  /// The offset to look up: for a return address, one that lies inside the call instruction.
  FileOffset meant_offset() const { return offset - (is_return ? 1 : 0); }

  /// What to show: the ELF address if the binary was at hand, else what the input had, else 0.
  uint64_t shown_address() const {
    if (address.known()) return address.value();
    return offset.known() ? offset.value() : 0;
  }

  auto key() const {
    return std::tie(module, frame, offset, address, symbol_offset, is_return, naming, is_folded,
                    is_restored);
  }
  bool operator==(const Location&) const = default;
};

/// A stack is its leaf's node in a tree of callers. The null StackId is the empty stack.
struct StackNode {
  StackId caller;
  LocationId location;

  uint64_t key() const { return uint64_t{caller.index()} << 32 | location.index(); }
  bool operator==(const StackNode&) const = default;
};

/// A pprof label, other than those that have a field in Labels.
struct Label {
  StringId name = kEmptyString;
  StringId text = kEmptyString;
  int64_t number = 0;
  StringId unit = kEmptyString;

  auto key() const { return std::tie(name, text, number, unit); }
  bool operator==(const Label&) const = default;
};

struct Labels {
  /// Null if the input names no threads.
  StringId thread;
  std::optional<int32_t> pid;
  std::optional<int32_t> tid;
  std::vector<Label> others;
  /// The sample comes from a call graph: its stack is one location, and arcs give its callers.
  bool stackless = false;
  /// The input that the sample came from. Null in a baseline, or if no writer tells inputs apart.
  InputId input;
  /// Which run of its side the sample is from. It counts only on a side that has several.
  RunId run;
  /// The path of the process's executable. Null unless the input states it.
  StringId program;
  /// The base names of the files among the process's arguments, with blanks between them, or null.
  StringId arguments;

  auto key() const {
    return std::tie(thread, pid, tid, others, stackless, input, run, program, arguments);
  }
  bool operator==(const Labels&) const = default;
};

/// All the cost that fell on one stack of one thread.
struct Sample {
  StackId stack;
  LabelsId labels;

  uint64_t key() const { return uint64_t{stack.index()} << 32 | labels.index(); }
  bool operator==(const Sample&) const = default;
};

/// A call or a jump between two locations. A call in an input's call graph is called an arc.
struct Transfer {
  LocationId source;
  LocationId target;
  LabelsId labels;
  bool conditional = false;

  auto key() const { return std::tie(source, target, labels, conditional); }
  bool operator==(const Transfer&) const = default;
};

}  // namespace inlinegrind
