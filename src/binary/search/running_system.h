// What this machine can tell about a recording that was made on it. A process that still runs shows
// its own view of the files under /proc, even from inside a container.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// Whether this machine runs the recorded kernel, by build id or else by release.
bool is_running(const KernelImage& kernel);

/// kernel.perf_event_max_stack, or 0.
size_t running_chain_limit();

/// A copy of this process's vdso.
std::unique_ptr<ElfFile> running_vdso();

/// Whether this machine has that name. False for an empty one.
bool is_this_machine(const std::string& host);

/// "/proc/PID/root" of the process that mapped `module`; empty unless it still runs here.
std::string live_root(const Module& module);

/// Where that process has the module's file, if the recorded path does not lead to it here.
std::vector<std::string> live_copies(const Module& module);

/// Where to look for a jitdump or a perf map. A process names its map by the id that it has inside
/// its container.
std::string jit_path_of(const Module& module);

}  // namespace inlinegrind
