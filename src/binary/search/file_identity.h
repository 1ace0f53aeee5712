#pragma once

#include <ctime>
#include <string>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// How `file` is seen to differ from the recorded `module`; empty if it is not.
/// `in_place` says that the file is at the recorded path, and so should be the very same file.
std::string difference_from_recorded(const ElfFile& file, const Module& module, bool in_place);

/// perf reads the build ids for its table at the end, from whatever is then at each path. Whether
/// `module`'s is that of another file than was mapped: of a later build, or of the host's file
/// where a container had its own. Module::recorded_by must be the true end of the recording.
bool has_id_of_another_file(const Module& module);

inline int64_t nanoseconds_of(const timespec& time) {
  constexpr int64_t kPerSecond = 1'000'000'000;
  return time.tv_sec * kPerSecond + time.tv_nsec;
}

/// Whether the kernel would map the segment with this many bytes.
bool has_mapped_size(const CodeSegment& segment, uint64_t size);

}  // namespace inlinegrind
