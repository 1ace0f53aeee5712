#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stepper {

struct CodeMapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  std::string path;
};

/// A child process under ptrace, without address randomization. It is killed with this object.
/// Every failure throws std::system_error or std::runtime_error.
class Tracee {
 public:
  /// Starts the null-terminated `command` and runs it to the program's entry point, so that its
  /// libraries are mapped.
  explicit Tracee(char** command);
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee();

  /// Executes one instruction. Gives the address of the next, or nothing once the process is gone.
  std::optional<uint64_t> step();

  /// As the last step left them.
  [[nodiscard]] uint64_t stack_pointer() const { return stack_pointer_; }
  [[nodiscard]] uint64_t frame_pointer() const { return frame_pointer_; }

  /// Nothing if `address` is not mapped.
  [[nodiscard]] std::optional<uint64_t> word_at(uint64_t address) const;

  /// Fills as much of `bytes` as is mapped and gives that length.
  [[nodiscard]] size_t read(uint64_t address, std::span<uint8_t> bytes) const;

  [[nodiscard]] std::vector<CodeMapping> code_mappings() const;
  [[nodiscard]] uint64_t entry() const { return entry_; }
  /// What the loader added to the program's ELF addresses.
  [[nodiscard]] uint64_t load_bias() const;

 private:
  bool wait_for_trap();
  void run_to_entry();
  [[nodiscard]] std::string proc_file(const char* name) const;

  pid_t pid_ = -1;
  bool running_ = false;
  uint64_t entry_ = 0;
  uint64_t stack_pointer_ = 0;
  uint64_t frame_pointer_ = 0;
};

}  // namespace stepper
