#include "record/program.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/process/terminal.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/perf_data/file/notes.h"
#include "record/proc/proc_files.h"

namespace inlinegrind {
namespace {

struct {
  sigset_t ignored;
  sigset_t blocked;
  rlimit files;
} inheritance;

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
}

}  // namespace

std::string find_program(const std::string& program) {
  if (contains(program, "/")) return is_executable(program) ? program : "";
  const char* search = std::getenv("PATH");
  for (std::string_view rest = search != nullptr ? search : "/usr/bin:/bin"; !rest.empty();) {
    const std::string_view directory = take_until(rest, ':');
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, program);
    if (is_executable(path)) return path;
  }
  return {};
}

bool gains_privileges(const std::string& path) {
  struct stat file{};
  struct statvfs mount{};
  if (::stat(path.c_str(), &file) != 0 || ::statvfs(path.c_str(), &mount) != 0 ||
      (mount.f_flag & ST_NOSUID) != 0 || ::prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
    return false;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != ::geteuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != ::getegid()) ||
         (::geteuid() != 0 && ::getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

void check_recordable(const RecordRequest& request) {
  for (const pid_t pid : request.pids) {
    if (!is_alive(pid)) throw Error("there is no process {}", pid);
  }
  if (request.attaches()) return;
  const std::string path = find_program(request.program());
  if (path.empty()) throw Error("{}: no such program, or it is not executable", request.program());
  if (::access(path.c_str(), R_OK) != 0) {
    throw Error("{}: you may not read it, so the kernel lets only root record it",
                request.program());
  }
  if (::geteuid() != 0 && gains_privileges(path)) {
    throw Error("{}: it is setuid or has other privileges, so the kernel lets only root record it",
                request.program());
  }
}

void remember_inheritance() {
  sigemptyset(&inheritance.ignored);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset(&inheritance.ignored, signal);
  }
  ::sigprocmask(SIG_SETMASK, nullptr, &inheritance.blocked);
  ::getrlimit(RLIMIT_NOFILE, &inheritance.files);
}

void become(std::vector<std::string> command, Limits limits) {
  constexpr int kCannotExecute = 126;
  for (int signal = 1; signal < NSIG; ++signal)
    std::signal(signal, sigismember(&inheritance.ignored, signal) == 1 ? SIG_IGN : SIG_DFL);
  ::sigprocmask(SIG_SETMASK, &inheritance.blocked, nullptr);
  if (limits == Limits::kInherited) ::setrlimit(RLIMIT_NOFILE, &inheritance.files);
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  ::execvp(argv[0], argv.data());
  say(printable(fmt::format("error: cannot run {}: {}", command[0], errno_text())));
  std::_Exit(kCannotExecute);
}

HeldProgram::HeldProgram(const std::vector<std::string>& command, bool keeps_stdout_clean) {
  Pipe gate;
  // The child has its name from the start, however late it runs.
  std::array<char, 16> own_name{};
  ::prctl(PR_GET_NAME, own_name.data());
  ::prctl(PR_SET_NAME, std::string(kLauncherName).c_str());
  pid_ = ::fork();
  if (pid_ == 0) {
    gate.writing_end = {};
    char go = 0;
    if (TEMP_FAILURE_RETRY(::read(gate.reading_end.get(), &go, 1)) != 1) std::_Exit(EXIT_FAILURE);
    if (keeps_stdout_clean) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    become(command);
  }
  ::prctl(PR_SET_NAME, own_name.data());
  if (pid_ < 0) throw Error("cannot run {}: {}", command[0], errno_text());
  gate_ = std::move(gate.writing_end);
}

void HeldProgram::release() {
  [[maybe_unused]] const ssize_t written = ::write(gate_.get(), "", 1);
  gate_ = {};
}

std::string failure_in(int status) {
  if (WIFSIGNALED(status)) {
    return fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                       ::strsignal(WTERMSIG(status)));
  }
  return status != 0 ? fmt::format("ended with status {}", WEXITSTATUS(status)) : "";
}

}  // namespace inlinegrind
