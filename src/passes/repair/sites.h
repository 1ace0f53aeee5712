#pragma once

// Connects a profile's locations to the machine code that repair reads.

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "binary/calls/module_code.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// The routines that a branch may lead to. Empty if it may lead anywhere.
using Routines = absl::InlinedVector<Routine*, 2>;

/// The code of all of a profile's binaries, and the branches from one to another.
class ProgramCode {
 public:
  /// Null if its code cannot be read. Add all binaries before following any branch.
  ModuleCode* add(Binary& binary);
  std::deque<ModuleCode>& modules() { return modules_; }

  /// `goal` is the module in which control is known to have arrived in the end.
  Routines follow(ModuleCode& from, const Destination& destination, ModuleCode& goal);

 private:
  struct Definition {
    ModuleCode* module;
    Destination destination;
  };

  const std::vector<Definition>& definitions_of(std::string_view name);

  std::deque<ModuleCode> modules_;
  absl::flat_hash_map<const Binary*, ModuleCode*> by_binary_;
  absl::flat_hash_map<std::string_view, std::vector<Definition>> definitions_;
};

/// Where a location lies in machine code that can be decoded.
struct Site {
  /// What the input means by a caller's address.
  enum class Meaning : uint8_t {
    kInstruction,
    /// A return address, or one less.
    kReturn,
    /// The input came with frames, and does not say which of the two its addresses are.
    kEither,
  };

  ModuleCode* code = nullptr;
  ElfAddress address;
  Meaning meaning = Meaning::kInstruction;
  /// The input had its frames, so an earlier conversion may have repaired its stacks.
  bool is_named = false;
  /// The code cannot be decoded, but its symbol shows that a complete stack may begin here.
  bool is_root = false;

  /// An address inside the instruction, which for a return address is the call.
  ElfAddress inside() const { return meaning == Meaning::kReturn ? address - 1 : address; }
};

/// The sites of a profile's locations, and the way back from code to new locations.
class Sites {
 public:
  /// Leaves out the kernel, which patches its own code: the file does not hold what ran.
  Sites(Profile& profile, Bindings& bindings, BinaryStore& binaries, ProgramCode& program);

  /// The site's `code` is null if the location has no site.
  Site& operator[](LocationId id) { return sites_.grown_to(id); }

  bool empty() const { return program_.modules().empty() && !has_roots_; }

  /// Returns a bound location for a frame that was not recorded. If `address` is unknown, the
  /// location will get the routine's function, but no line or inlined frames.
  LocationId restored(const Routine& routine, ElfAddress address);

  /// Binds a location to a fiber's entry. It looked like a return address, but follows no call.
  void rebind_as_entry(LocationId id, ElfAddress entry);

 private:
  ModuleCode* code_of(ModuleId module, Binary* binary);
  void add_bound(const ModuleBindings& module);
  void add_roots(const ModuleBindings& module);
  void add_named(BinaryStore& binaries);

  Profile& profile_;
  Bindings& bindings_;
  ProgramCode& program_;
  IdVector<LocationId, Site> sites_;
  bool has_roots_ = false;
  absl::flat_hash_map<const ModuleCode*, ModuleId> modules_;
  absl::flat_hash_map<std::pair<const Routine*, ElfAddress>, LocationId> restored_;
};

/// The call that a caller on some stack was making.
struct RecordedCall {
  /// False if the code has no call there: the frame was interrupted, or is no true frame.
  bool exists = false;
  /// It is the call by which libc's start-up code runs `main`.
  bool runs_main = false;
  Destination destination;
  /// The range of the routine that a direct call leads to. Most callees lie in it.
  ElfRange target;
};

class RecordedCalls {
 public:
  /// Also decides each caller's Site::Meaning, where `sites` leaves that open.
  RecordedCalls(const Profile& profile, Sites& sites);

  const RecordedCall& operator[](LocationId caller) const { return calls_[index_[caller]]; }

 private:
  /// Element 0 stands for every location that makes no call.
  std::vector<RecordedCall> calls_{1};
  IdVector<LocationId, uint32_t> index_;
};

}  // namespace inlinegrind
