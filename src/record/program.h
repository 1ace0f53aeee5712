// The program to be recorded: whether it can be, and how it is started as it would be without us.
#pragma once

#include <string>
#include <vector>

#include "base/io/handles.h"
#include "record/recorder.h"

namespace inlinegrind {

/// The executable file that `program` is, or names in $PATH. Empty if there is none.
std::string find_program(const std::string& program);
inline bool can_run(const std::string& program) { return !find_program(program).empty(); }

/// Whether executing the file changes this process's user, group or capabilities.
bool gains_privileges(const std::string& path);

/// Throws Error if no recorder could record the program or the processes.
void check_recordable(const RecordRequest& request);

/// Takes note of the signal settings and limits that this process was started with. main() calls
/// this before it changes any.
void remember_inheritance();

enum class Limits : uint8_t { kInherited, kOwn };

/// For a forked child: restores those, and executes the command without a shell.
[[noreturn]] void become(std::vector<std::string> command, Limits limits = Limits::kInherited);

/// A child that waits to execute its command, so that a recorder can attach to it first. If this
/// object is destroyed before release(), the child ends without having run.
class HeldProgram {
 public:
  HeldProgram(const std::vector<std::string>& command, bool keeps_stdout_clean);

  pid_t pid() const { return pid_; }
  void release();

 private:
  pid_t pid_ = 0;
  FileDescriptor gate_;
};

/// As RunOutcome::failure says it, for a status from waitpid(). Empty for success.
std::string failure_in(int status);

}  // namespace inlinegrind
