// The executables and libraries whose code is counted for a compiler or for BOLT.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/binary_store.h"
#include "passes/filters/name_pattern.h"
#include "views/counts/basic_blocks.h"

namespace inlinegrind {

/// The machine code of one symbol.
struct CountedFunction {
  const Symbol* symbol = nullptr;
  /// It ascends, and is never empty.
  std::vector<CountedInstruction> code;
  /// How often it was called.
  Cost entries = 0;
};

struct CountedFile {
  std::string path;
  /// Inputs of different kinds, or from different machines, may each have a module for the file.
  std::vector<ModuleId> modules;
  /// Null if it cannot be used.
  Binary* binary = nullptr;
  /// Why it cannot be used and what to do about that, to follow its path in a message.
  std::string problem;
  /// False for an installed program, which may be the user's, or only a shell or an interpreter.
  bool is_wanted = true;
  /// The self cost of all its code.
  Cost cost = 0;
  /// Those that ran, by their start.
  std::map<ElfAddress, CountedFunction> functions;

  void reject(std::string reason) {
    binary = nullptr;
    problem = std::move(reason);
    functions.clear();
  }
};

using CountedFiles = IdVector<CountedFileId, CountedFile>;

/// The event that says the most of how often code ran: counted instructions, or else the default.
/// Throws Error if that measures something else than running code.
EventId counted_event(const Profile& profile);

/// The files with a cost that match `pattern` or, without one, that are not installed libraries.
/// The costliest is first, and none has functions yet. Throws Error if there is none.
CountedFiles choose_files(const Profile& profile, BinaryStore& binaries,
                          const std::optional<NamePattern>& pattern);

}  // namespace inlinegrind
