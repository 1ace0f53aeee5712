#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <string_view>
#include <vector>

#include "binary/calls/module_code.h"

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

}  // namespace inlinegrind
