// Replays the records that change processes: fork, exec, renaming and mapping.
#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <string_view>

#include "replay/process/address_space.h"
#include "replay/process/generated_code.h"

namespace inlinegrind {

struct MapEvent {
  int32_t pid = 0;
  Module module;
  bool executable = true;
};

/// The processes and threads of a recording, as its records create and change them in time order.
class Tasks {
 public:
  Tasks(Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        generated_(binaries, diagnostics) {}

  /// Says that samples are timed by the monotonic clock, as jitdump records are.
  void use_monotonic_clock() { monotonic_ = true; }

  /// Takes a mapping of user code. Returns the module of its file, if it has one.
  ModuleId map(MapEvent event);
  /// `synthesized` marks a record that perf made up for a task that was already running. Such a
  /// task inherits no mappings, because records of its own follow. Those records have no `time`.
  void fork(int32_t pid, int32_t tid, int32_t parent_pid, int32_t parent_tid, bool synthesized,
            uint64_t time = 0);
  void rename(int32_t pid, int32_t tid, std::string_view name, bool by_exec);
  /// Takes the base names of the files among a process's arguments, with blanks between them. They
  /// hold until its next exec, and for the children that it forks.
  void name_arguments(int32_t pid, std::string_view names);

  /// Takes the kernel's own mapping, whose name ends in its anchor symbol, and those of modules.
  ModuleId map_kernel(Module module);
  /// BPF programs and trampolines.
  void add_kernel_symbol(std::string_view name, const Placement& placement);
  void remove_kernel_symbol(const Placement& placement) { kernel_space_.unmap(placement); }
  const AddressSpace& kernel_space() const { return kernel_space_; }
  /// What is known of the kernel; complete once its mapping was seen.
  KernelImage& kernel() { return kernel_; }

  /// The process's mappings, with the generated code that existed at `time`.
  const AddressSpace& space_of(int32_t pid, uint64_t time);
  /// A copy of the process's mappings as they are now, which later changes leave alone.
  AddressSpace snapshot_of(int32_t pid) const;
  std::optional<int32_t> process_of(int32_t tid) const;
  /// The path of the process's executable. Null until that is mapped.
  StringId program_of(int32_t pid) const;

  struct Thread {
    StringId name;
    std::optional<int32_t> pid;
    LabelsId labels;
    /// What `renamings_` was when `labels` was made.
    uint64_t as_of = 0;
  };
  const Thread& thread(int32_t pid, int32_t tid);

 private:
  struct Process {
    AddressSpace space;
    /// The executable, which is the first file that a process maps and is never unmapped.
    ModuleId program;
    /// It was forked, or began its program, during the recording.
    bool is_new = false;
    ModuleId jitdump;
    /// The jitdump's functions whose time has not come yet, the earliest last.
    std::vector<const JitCode*> coming;
    /// For the labels of its threads.
    StringId program_path;
    StringId arguments;
  };

  ModuleId map_file(Process& process, Module module);
  void name_program(Process& process, const Module& mapped);
  void map_anonymous(Process& process, const Module& module, bool executable);
  std::vector<Mapping> code_moved_into(const Process& process, const Placement& memory) const;
  void map_listed_code(Process& process, const Module& mapped, ModuleId file);

  Profile& profile_;
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  GeneratedCode generated_;
  bool monotonic_ = false;
  /// How often some process's program or arguments have changed.
  uint64_t renamings_ = 0;
  KernelImage kernel_;
  AddressSpace kernel_space_;
  absl::node_hash_map<int32_t, Process> processes_;
  absl::flat_hash_map<int32_t, Thread> threads_;
};

}  // namespace inlinegrind
