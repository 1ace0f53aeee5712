// Reads a range of a file in place.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/io/byte_source.h"

namespace inlinegrind {

class WorkerPool;

struct FileRange {
  int descriptor = -1;
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Maps the file, so that bytes which nobody looks at cost next to nothing. Null if its file system
/// cannot. `name` is for the error, should the file shrink meanwhile. The window and its owner()
/// are for one thread, but the pool's idle threads do the mapping.
std::unique_ptr<ByteWindow> mapped_window_on(FileRange range, const std::string& name,
                                             std::atomic<uint64_t>* progress, WorkerPool& pool);

}  // namespace inlinegrind
