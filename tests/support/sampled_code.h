#pragma once

#include <fmt/ranges.h>

#include <set>
#include <string>
#include <string_view>

#include "support/workspace.h"

namespace test {

// Writes `source` into `file` and runs `compiler FILE -o demo`.
void build_demo(Workspace& workspace, const std::string& compiler, const std::string& file,
                std::string_view source);

// Writes a perf.data with one sample, without callers, on each byte of those symbols of ./demo
// whose mangled names match `pattern`.
void sample_symbols(Workspace& workspace, const std::string& pattern);

using Names = std::set<std::string>;

// The frames of the folded output that contain `part`.
Names frames_with(Workspace& workspace, std::string_view part, const std::string& arguments = "");

}  // namespace test

// Shows both lists when they differ.
#define CHECK_NAMES(actual, ...)                                     \
  CHECK(fmt::format("{}", fmt::join(::test::Names(actual), "\n")) == \
        fmt::format("{}", fmt::join(::test::Names{__VA_ARGS__}, "\n")))
