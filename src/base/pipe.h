#pragma once

#include <fcntl.h>

#include <array>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace inlinegrind {

/// Neither end is inherited by a program that is started. Throws Error if there can be none.
struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
    reading_end = FileDescriptor(ends[0]);
    writing_end = FileDescriptor(ends[1]);
  }

  FileDescriptor reading_end;
  FileDescriptor writing_end;
};

}  // namespace inlinegrind
