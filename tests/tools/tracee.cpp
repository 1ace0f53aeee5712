#include "tools/tracee.h"

#include <elf.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace stepper {
namespace {

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

user_regs_struct registers_of(pid_t pid) {
  user_regs_struct registers{};
  require(ptrace(PTRACE_GETREGS, pid, nullptr, &registers) == 0, "PTRACE_GETREGS");
  return registers;
}

template <typename T>
bool read_record(std::istream& in, T& record) {
  return static_cast<bool>(in.read(reinterpret_cast<char*>(&record), sizeof record));
}

}  // namespace

Tracee::Tracee(char** command) : pid_(fork()) {
  require(pid_ >= 0, "fork");
  if (pid_ == 0) {
    // A container may refuse this. The trace is right either way, only not repeatable.
    personality(ADDR_NO_RANDOMIZE);
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execv(command[0], command);
    _exit(127);
  }
  running_ = true;
  if (!wait_for_trap()) throw std::runtime_error(std::string("cannot trace ") + command[0]);
  require(ptrace(PTRACE_SETOPTIONS, pid_, nullptr, PTRACE_O_EXITKILL) == 0, "PTRACE_SETOPTIONS");
  run_to_entry();
}

Tracee::~Tracee() {
  if (!running_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<uint64_t> Tracee::step() {
  require(ptrace(PTRACE_SINGLESTEP, pid_, nullptr, nullptr) == 0, "PTRACE_SINGLESTEP");
  if (!wait_for_trap()) return std::nullopt;
  const user_regs_struct registers = registers_of(pid_);
  stack_pointer_ = registers.rsp;
  frame_pointer_ = registers.rbp;
  return registers.rip;
}

std::optional<uint64_t> Tracee::word_at(uint64_t address) const {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKDATA, pid_, address, nullptr);
  return errno == 0 ? std::optional(static_cast<uint64_t>(word)) : std::nullopt;
}

size_t Tracee::read(uint64_t address, std::span<uint8_t> bytes) const {
  std::filebuf memory;
  memory.pubsetbuf(nullptr, 0);
  require(memory.open(proc_file("mem"), std::ios::in | std::ios::binary) != nullptr, "open mem");
  memory.pubseekpos(static_cast<std::streamoff>(address));
  return static_cast<size_t>(
      memory.sgetn(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)));
}

std::vector<CodeMapping> Tracee::code_mappings() const {
  std::vector<CodeMapping> mappings;
  std::ifstream maps(proc_file("maps"));
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    CodeMapping mapping;
    char dash = 0;
    std::string permissions;
    std::string device;
    std::string inode;
    fields >> std::hex >> mapping.start >> dash >> mapping.end >> permissions >> mapping.offset >>
        device >> inode >> std::ws;
    std::getline(fields, mapping.path);
    if (permissions.at(2) == 'x' && mapping.path.starts_with('/')) mappings.push_back(mapping);
  }
  return mappings;
}

uint64_t Tracee::load_bias() const {
  std::ifstream program(proc_file("exe"), std::ios::binary);
  Elf64_Ehdr header{};
  require(read_record(program, header), "read the ELF header");
  return entry_ - header.e_entry;
}

bool Tracee::wait_for_trap() {
  int status = 0;
  require(waitpid(pid_, &status, 0) == pid_, "waitpid");
  running_ = WIFSTOPPED(status);
  if (running_ && WSTOPSIG(status) != SIGTRAP) {
    throw std::runtime_error("the program got signal " + std::to_string(WSTOPSIG(status)));
  }
  return running_;
}

void Tracee::run_to_entry() {
  std::ifstream auxiliary_vector(proc_file("auxv"), std::ios::binary);
  for (Elf64_auxv_t item{}; read_record(auxiliary_vector, item);) {
    if (item.a_type == AT_ENTRY) entry_ = item.a_un.a_val;
  }

  constexpr long kInt3 = 0xcc;
  const long original = ptrace(PTRACE_PEEKTEXT, pid_, entry_, nullptr);
  require(ptrace(PTRACE_POKETEXT, pid_, entry_, (original & ~0xffL) | kInt3) == 0, "breakpoint");
  require(ptrace(PTRACE_CONT, pid_, nullptr, nullptr) == 0, "PTRACE_CONT");
  if (!wait_for_trap()) throw std::runtime_error("the program ended before its entry point");

  require(ptrace(PTRACE_POKETEXT, pid_, entry_, original) == 0, "PTRACE_POKETEXT");
  user_regs_struct registers = registers_of(pid_);
  registers.rip = entry_;
  require(ptrace(PTRACE_SETREGS, pid_, nullptr, &registers) == 0, "PTRACE_SETREGS");
}

std::string Tracee::proc_file(const char* name) const {
  return "/proc/" + std::to_string(pid_) + "/" + name;
}

}  // namespace stepper
