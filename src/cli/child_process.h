#pragma once

#include <string>
#include <vector>

namespace inlinegrind {

/// The executable file that `program` is, or names in $PATH. Empty if there is none.
std::string find_program(const std::string& program);
inline bool can_run(const std::string& program) { return !find_program(program).empty(); }

struct Ending {
  /// As waitpid() gives it.
  int status = 0;
  /// This process was told to end meanwhile, and passed that on.
  bool was_interrupted = false;
};

/// Runs a program without a shell, and waits for it. Meanwhile the signals that would end this
/// process ask the child to end.
Ending run_program(std::vector<std::string> words, bool stdout_to_stderr);

}  // namespace inlinegrind
