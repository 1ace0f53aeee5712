#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "base/address.h"
#include "base/containers/id.h"

namespace inlinegrind {

using ModuleId = Id<struct ModuleTag>;
/// The module of all code that is in no known file. Its path is empty.
constexpr ModuleId kUnknownModule(0);

/// A mapping: where a part of a file was in a process's memory.
struct Placement {
  RuntimeAddress start;
  uint64_t size = 0;
  FileOffset offset{0};

  FileOffset offset_of(RuntimeAddress address) const { return offset + (address - start); }
};

/// A file's identity on the machine that recorded it. Zero means not recorded.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t generation = 0;

  auto key() const { return std::tie(device, inode, generation); }
  bool operator==(const FileIdentity&) const = default;
};

/// The booted kernel that a recording was made under.
struct KernelImage {
  std::string build_id;
  std::string release;
  /// A symbol and its run-time address, from which the KASLR shift follows.
  std::string anchor_symbol;
  RuntimeAddress anchor;

  /// The address reads as 0 if the kernel hid it from the user who recorded.
  bool is_anchored() const { return anchor.known() && anchor != RuntimeAddress(0); }

  auto key() const { return std::tie(build_id, release, anchor_symbol, anchor); }
  bool operator==(const KernelImage&) const = default;
};

enum class ModuleKind : uint8_t {
  kUnknown,
  kUser,
  kVdso,
  kKernel,
  kKernelModule,
  /// Generated code that a perf-PID.map or a jitdump names.
  kJit,
  /// Generated code that `perf inject --jit` has put into an ELF file.
  kInjectedJit,
};

/// An executable, a library, the kernel or one of its modules, or a process's generated code.
struct Module {
  std::string path;
  /// Lower-case hexadecimal, or empty.
  std::string build_id;

  /// The absolute path of the file that was read, if it was found under its name in another place.
  std::string found_at;
  ModuleKind kind = ModuleKind::kUnknown;
  /// Its locations hold no file offsets, but distances from its first loaded byte, as samply's do.
  bool counts_from_base = false;

  // The fields below let us tell the recorded file from another one, even without a build id.
  Placement placement;
  /// Whether `placement` is known to be the kernel's mapping of a whole executable segment.
  bool maps_segment = false;
  /// Whether `placement` came from a pprof mapping, and so is written as one again.
  bool keeps_placement = false;
  /// The file had been removed, so one at its path today is another.
  bool deleted = false;
  FileIdentity identity;
  /// A time by which the recording had ended. All times are nanoseconds since the epoch, or 0.
  int64_t recorded_by = 0;
  /// The time at which the recording began.
  int64_t recorded_from = 0;
  /// A time by which the module's code had been compiled.
  int64_t built_by = 0;
  /// The name of the machine that recorded, or empty. `identity` and `process` refer to it.
  std::string host;
  /// A process that mapped it, or 0. While that runs, its own files can be read through /proc.
  int32_t process = 0;
  /// That process started after the recording had begun.
  bool is_process_new = false;
  KernelImage kernel;
  /// For a kernel whose load address we have hidden, the symbol that now lies at kStandInAnchor.
  std::string stand_in_anchor;
};

/// Outputs move the kernel's image so that its anchor symbol lies here, wherever it was loaded.
constexpr RuntimeAddress kStandInAnchor(0x1000000);

/// The earlier of two times, where 0 means unknown.
constexpr int64_t earlier_of(int64_t one, int64_t other) {
  return one == 0 || (other != 0 && other < one) ? other : one;
}

constexpr std::string_view kDeletedSuffix = " (deleted)";
constexpr std::string_view kKernelPath = "[kernel.kallsyms]";

/// Guesses the kind from a path, by perf's conventions. Only readers need it: others use `kind`.
ModuleKind module_kind(std::string_view path);
bool is_shared_library(std::string_view path);
/// Whether the path is that of a file of user code, and not named like a library.
bool may_be_program(std::string_view path);

constexpr bool is_kernel(ModuleKind kind) {
  return kind == ModuleKind::kKernel || kind == ModuleKind::kKernelModule;
}
constexpr bool is_jit(ModuleKind kind) {
  return kind == ModuleKind::kJit || kind == ModuleKind::kInjectedJit;
}

}  // namespace inlinegrind
