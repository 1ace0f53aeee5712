#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/text.h"

namespace test {

struct Result {
  int status = 0;  // 128 + N after signal N
  std::string out;
  std::string err;
};

std::filesystem::path source_dir();      // the repository's root
std::filesystem::path test_build_dir();  // holds what tests/tools builds
std::filesystem::path program_under_test();
std::filesystem::path test_program(std::string_view name);  // a file in tests/programs
std::filesystem::path test_input(std::string_view name);    // a file in tests/inputs

// One shell word.
std::string quote(const std::string& word);
inline std::string quoted_input(std::string_view name) { return quote(test_input(name)); }

// A scratch directory in which commands run. They see it as HOME, find the program under test
// as `inlinegrind`, read an empty standard input, and have no DEBUGINFOD_URLS.
class Workspace {
 public:
  Workspace();
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) = delete;
  Workspace& operator=(Workspace&&) = delete;

  [[nodiscard]] const std::filesystem::path& dir() const { return dir_; }
  [[nodiscard]] std::string path(std::string_view name) const { return dir_ / name; }
  [[nodiscard]] bool exists(std::string_view name) const;
  [[nodiscard]] std::string read(std::string_view name) const { return read_file(dir_ / name); }
  void write(std::string_view name, std::string_view bytes) { write_file(dir_ / name, bytes); }

  // The sorted names in the directory, hidden ones included.
  [[nodiscard]] Strings files() const;

  // Runs a bash command with pipefail set.
  Result run(const std::string& command);

  // Returns standard output. Throws, which fails the test, unless the status is 0.
  std::string must(const std::string& command);

  // Makes a bash script the program ./tools/NAME. A command that starts with the result finds it
  // before any other of that name.
  std::string with_tool(const std::string& name, const std::string& script);

  // run() and must() for the program under test.
  Result inlinegrind(const std::string& arguments) { return run("inlinegrind " + arguments); }
  std::string convert(const std::string& arguments) { return must("inlinegrind " + arguments); }
  // The most memory that a conversion had, which must print nothing.
  std::uint64_t peak_kilobytes(const std::string& arguments);

 private:
  std::filesystem::path root_;  // holds dir_ and this class's own files
  std::filesystem::path dir_;
};

}  // namespace test
