#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

// What a test needs from the machine. Each function ends the test as skipped when it is absent.
namespace test {

// With CI=true the test fails instead.
[[noreturn]] void skip(const std::string& reason);
unsigned skip_count();

void need_tools(std::initializer_list<std::string_view> names);
void need_file(const std::filesystem::path& path);
void need_x86_64();

// The kernel's headers serve both widths, but only the package gcc-multilib shows them to -m32.
inline const std::string kGcc32 = "gcc -m32 -idirafter /usr/include/x86_64-linux-gnu";

// kGcc32 builds programs, and the kernel runs them.
void need_i386();

// perf is installed and allowed to record.
void need_perf();

// A file or directory under $INLINEGRIND_CORPUS.
std::filesystem::path need_corpus(std::string_view relative_path);

// The command that runs flamegraph.pl, which Debian keeps off PATH.
std::string need_flamegraph();

}  // namespace test
