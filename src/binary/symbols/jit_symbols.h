// Parses the two files in which JIT compilers name their code for perf: perf-PID.map and jitdump.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace inlinegrind {

struct JitLine {
  /// From the start of the code.
  uint64_t offset = 0;
  uint32_t line = 0;
  std::string_view file;
};

struct JitCode {
  RuntimeAddress start;
  uint64_t size = 0;
  /// When it appeared, on the monotonic clock; 0 if that is not known.
  uint64_t time = 0;
  std::string_view name;
  std::vector<JitLine> lines;
  /// It had lines, but they were damaged.
  bool lost_lines = false;
  /// Where a jitdump has them: the machine code, and an .eh_frame that is meant to follow it.
  std::string_view bytes;
  std::string_view eh_frame;
};

/// Both return views into their argument, in the order of the file, and stop at any damage.
std::vector<JitCode> parse_perf_map(std::string_view text);
std::vector<JitCode> parse_jitdump(std::string_view bytes);

}  // namespace inlinegrind
