#pragma once

#include <string>
#include <vector>

namespace inlinegrind {

/// Whether `program` is an executable file, or the name of one in $PATH.
bool can_run(const std::string& program);

/// Runs a program without a shell, and returns its wait status. Meanwhile SIGINT and SIGTERM go to
/// the child.
int run_program(std::vector<std::string> words, bool stdout_to_stderr);

}  // namespace inlinegrind
