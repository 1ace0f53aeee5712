#include "tracee.h"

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

void Require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

user_regs_struct Registers(pid_t pid) {
  user_regs_struct registers{};
  Require(ptrace(PTRACE_GETREGS, pid, nullptr, &registers) == 0, "PTRACE_GETREGS");
  return registers;
}

template <typename T>
bool ReadRecord(std::istream& in, T& record) {
  return static_cast<bool>(in.read(reinterpret_cast<char*>(&record), sizeof record));
}

}  // namespace

Tracee::Tracee(char** command) : pid_(fork()) {
  Require(pid_ >= 0, "fork");
  if (pid_ == 0) {
    // A container may refuse this. The trace is right either way, only not repeatable.
    personality(ADDR_NO_RANDOMIZE);
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execv(command[0], command);
    _exit(127);
  }
  running_ = true;
  if (!WaitForTrap()) throw std::runtime_error(std::string("cannot trace ") + command[0]);
  Require(ptrace(PTRACE_SETOPTIONS, pid_, nullptr, PTRACE_O_EXITKILL) == 0, "PTRACE_SETOPTIONS");
  RunToEntry();
}

Tracee::~Tracee() {
  if (!running_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<uint64_t> Tracee::Step() {
  Require(ptrace(PTRACE_SINGLESTEP, pid_, nullptr, nullptr) == 0, "PTRACE_SINGLESTEP");
  if (!WaitForTrap()) return std::nullopt;
  return Registers(pid_).rip;
}

size_t Tracee::Read(uint64_t address, std::span<uint8_t> bytes) const {
  std::filebuf memory;
  memory.pubsetbuf(nullptr, 0);
  Require(memory.open(ProcFile("mem"), std::ios::in | std::ios::binary) != nullptr, "open mem");
  memory.pubseekpos(static_cast<std::streamoff>(address));
  return static_cast<size_t>(
      memory.sgetn(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)));
}

std::vector<CodeMapping> Tracee::CodeMappings() const {
  std::vector<CodeMapping> mappings;
  std::ifstream maps(ProcFile("maps"));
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

uint64_t Tracee::LoadBias() const {
  std::ifstream program(ProcFile("exe"), std::ios::binary);
  Elf64_Ehdr header{};
  Require(ReadRecord(program, header), "read the ELF header");
  return entry_ - header.e_entry;
}

bool Tracee::WaitForTrap() {
  int status = 0;
  Require(waitpid(pid_, &status, 0) == pid_, "waitpid");
  running_ = WIFSTOPPED(status);
  if (running_ && WSTOPSIG(status) != SIGTRAP) {
    throw std::runtime_error("the program got signal " + std::to_string(WSTOPSIG(status)));
  }
  return running_;
}

void Tracee::RunToEntry() {
  std::ifstream auxiliary_vector(ProcFile("auxv"), std::ios::binary);
  for (Elf64_auxv_t item{}; ReadRecord(auxiliary_vector, item);) {
    if (item.a_type == AT_ENTRY) entry_ = item.a_un.a_val;
  }

  constexpr long kInt3 = 0xcc;
  const long original = ptrace(PTRACE_PEEKTEXT, pid_, entry_, nullptr);
  Require(ptrace(PTRACE_POKETEXT, pid_, entry_, (original & ~0xffL) | kInt3) == 0, "breakpoint");
  Require(ptrace(PTRACE_CONT, pid_, nullptr, nullptr) == 0, "PTRACE_CONT");
  if (!WaitForTrap()) throw std::runtime_error("the program ended before its entry point");

  Require(ptrace(PTRACE_POKETEXT, pid_, entry_, original) == 0, "PTRACE_POKETEXT");
  user_regs_struct registers = Registers(pid_);
  registers.rip = entry_;
  Require(ptrace(PTRACE_SETREGS, pid_, nullptr, &registers) == 0, "PTRACE_SETREGS");
}

std::string Tracee::ProcFile(const char* name) const {
  return "/proc/" + std::to_string(pid_) + "/" + name;
}

}  // namespace stepper
