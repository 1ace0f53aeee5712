#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>

#include "passes/repair/program_code.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// A location's place in code that can be read.
struct Site {
  /// What the input means by a caller's address.
  enum class Meaning : uint8_t {
    kInstruction,
    /// A return address, or one less.
    kReturn,
    /// The input has named it, and does not say.
    kEither,
  };

  ModuleCode* code = nullptr;
  ElfAddress address;
  Meaning meaning = Meaning::kInstruction;
  /// The input had its frames, so an earlier conversion may have repaired its stacks.
  bool is_named = false;
  /// There is no code, but a symbol says that a stack may end here.
  bool is_root = false;

  /// Some byte of the instruction that is meant.
  ElfAddress inside() const { return meaning == Meaning::kReturn ? address - 1 : address; }
};

/// The sites of a profile's locations, and the way back from code to new locations.
class Sites {
 public:
  /// Leaves out the kernel, which patches its own code: the file does not hold what ran.
  Sites(Profile& profile, Bindings& bindings, BinaryStore& binaries, ProgramCode& program);

  /// Without code if the location has no site.
  Site& operator[](LocationId id) { return sites_.grown_to(id); }

  bool empty() const { return program_.modules().empty() && !has_roots_; }

  /// A bound location for a frame that was not recorded. Where `address` is unknown, it will be
  /// given the routine's function and no more.
  LocationId restored(const Routine& routine, ElfAddress address);

  /// Says that a return address is where a fiber's code starts, with no call before it.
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

}  // namespace inlinegrind
