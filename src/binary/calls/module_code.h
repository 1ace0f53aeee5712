// A binary's static call graph, decoded from its machine code as far as stack repair asks for it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "binary/arch/arch.h"
#include "binary/binary.h"
#include "binary/calls/call_sites.h"
#include "binary/calls/linkage.h"

namespace inlinegrind {

class ModuleCode;

/// A call, or a jump out of a routine.
struct Exit {
  /// Unknown if it stands for code that could not be decoded.
  ElfAddress address;
  bool is_call = false;
  Destination destination;
};

/// A function, one piece of it, or a stub that only passes control on.
class Routine {
 public:
  ModuleCode* module = nullptr;
  ElfRange range;
  /// Empty in a stripped file.
  std::span<const Symbol> names;
  /// It is a PLT stub, a veneer or a retpoline, which only passes control on and is not shown as a
  /// frame.
  bool is_relay = false;

 private:
  friend class ModuleCode;

  struct Branch {
    Instruction instruction;
    JumpSource source = JumpSource::kPointer;
  };
  struct Scan {
    /// Calls, and the jumps that may leave.
    std::vector<Branch> branches;
    bool is_complete = true;
    bool returns = false;
  };

  std::optional<Scan> scan_;
  std::optional<std::vector<Exit>> exits_;
  std::optional<bool> keeps_frame_pointer_;
  std::optional<std::vector<Routine*>> implementations_;
};

/// Whether both are code of one function of the source, as f, f.cold and f.part.0 are.
bool is_same_function(const Routine& one, const Routine* other);

/// What call-frame information says of one address.
enum class FrameKind : uint8_t {
  kUndescribed,
  /// The frame pointer leads to this function's caller.
  kLinked,
  /// The frame pointer is still, or again, that of some caller; or it holds something else.
  kUnlinked,
  /// The code that a signal handler returns to.
  kSignal,
  kOutermost,
};

/// Whether a chain of frame pointers may miss the caller of such a frame.
constexpr bool is_passed_over(FrameKind kind) {
  return kind == FrameKind::kUnlinked || kind == FrameKind::kUndescribed;
}

/// How control passes between the routines of one binary. Everything is worked out when first asked
/// for, and kept. For the main thread, except for decode().
class ModuleCode {
 public:
  /// False for a machine whose Arch has no Idioms, for Go, and for a file with debug information
  /// only.
  static bool can_read(const ElfFile& file);
  explicit ModuleCode(Binary& binary);
  ModuleCode(const ModuleCode&) = delete;
  ModuleCode& operator=(const ModuleCode&) = delete;

  const ElfFile& file() const { return binary_.file(); }
  Binary& binary() const { return binary_; }
  Linkage& linkage() { return linkage_; }

  /// Null where neither a symbol nor call-frame information gives an extent.
  Routine* routine_at(ElfAddress address);

  /// Does the slow part of exits() ahead. Threads may do so at once for different routines.
  void decode(Routine& routine) const;
  const std::vector<Exit>& exits(Routine& routine);
  /// Whether it has neither a return nor a jump out.
  bool never_leaves(Routine& routine);
  /// Whether it sets up the frame pointer before it makes its calls.
  bool keeps_frame_pointer(Routine& routine);
  /// What an indirect function's resolver chooses from. Empty if that cannot be told.
  const std::vector<Routine*>& implementations(Routine& resolver);

  Destination destination_of(const Instruction& branch);
  /// The destination of the call that ends at `address`. Code whose instructions vary in size
  /// cannot be decoded backwards, so there a call is recognized only if it leads to a known
  /// routine.
  std::optional<Destination> call_ending_at(ElfAddress address);

  FrameKind frame_at(ElfAddress address);

 private:
  Routine* add_routine(ElfRange range, std::span<const Symbol> names);
  Routine* add_relay(ElfRange range, Destination destination);
  std::optional<Destination> call_starting_at(ElfAddress address);
  bool still_has_frame(const Instruction& jump);

  Binary& binary_;
  const SymbolTable& symbols_;
  CallSites call_sites_;
  const Idioms& idioms_;
  Linkage linkage_;
  std::deque<Routine> routines_;
  absl::flat_hash_map<ElfAddress, Routine*> by_start_;
  absl::flat_hash_map<ElfAddress, FrameKind> frames_;
};

}  // namespace inlinegrind
