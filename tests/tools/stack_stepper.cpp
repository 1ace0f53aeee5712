// Usage: stack-stepper FUNCTIONS OUTPUT INTERVAL PROGRAM [ARGUMENT...]
//
// Single-steps a static, single-threaded x86-64 program that is not position-independent, beside a
// shadow stack that also keeps the functions which jumped to another. FUNCTIONS has a line
// "START SIZE NAME" for each piece of code, and pieces of one function have one name.
//
// Every INTERVAL instructions while `main` runs, it takes a sample. OUTPUT gets a line for each
// distinct one, with hexadecimal addresses that start at the instruction and go outwards:
//
//   COUNT | calls and jumps that led here | return addresses | the chain of frame pointers

#include <exception>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "tools/stepping.h"

namespace stepper {
namespace {

class FunctionTable {
 public:
  explicit FunctionTable(const std::string& path) {
    std::ifstream lines(path);
    uint64_t start = 0;
    for (Piece piece; lines >> std::hex >> start >> piece.size >> piece.name;)
      pieces_.emplace(start, piece);
  }

  /// Null outside all functions, as in the PLT.
  [[nodiscard]] const std::string* name_at(uint64_t address) const {
    auto piece = pieces_.upper_bound(address);
    if (piece == pieces_.begin()) return nullptr;
    --piece;
    return address - piece->first < piece->second.size ? &piece->second.name : nullptr;
  }

 private:
  struct Piece {
    uint64_t size = 0;
    std::string name;
  };

  std::map<uint64_t, Piece> pieces_;
};

class ShadowStack {
 public:
  ShadowStack(const FunctionTable& functions, const Tracee& tracee)
      : functions_(functions), tracee_(tracee) {}

  void executed(const Instruction& instruction, uint64_t next) {
    // A call is over once its return address is off the stack, also by longjmp or an exception.
    while (!calls_.empty() && calls_.back().return_slot < tracee_.stack_pointer())
      calls_.pop_back();
    if (calls_.size() < main_depth_) main_depth_ = 0;
    if (instruction.transfer == Transfer::kCall) {
      calls_.push_back({instruction, tracee_.stack_pointer(), {}});
      const std::string* callee = functions_.name_at(next);
      if (main_depth_ == 0 && callee != nullptr && *callee == "main") main_depth_ = calls_.size();
    } else if (is_tail_call(instruction, next)) {
      calls_.back().jumps.push_back(instruction.address);
    }
  }

  [[nodiscard]] bool is_in_main() const { return main_depth_ != 0; }

  [[nodiscard]] std::string sample(uint64_t address) const {
    std::ostringstream line;
    line << std::hex << "| " << address;
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
      for (auto jump = call->jumps.rbegin(); jump != call->jumps.rend(); ++jump)
        line << ' ' << *jump;
      line << ' ' << call->instruction.address;
    }
    line << " | " << address;
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call)
      line << ' ' << call->instruction.address + call->instruction.length;
    line << " | " << address;
    write_frame_pointer_chain(line);
    return line.str();
  }

 private:
  struct OpenCall {
    Instruction instruction;
    uint64_t return_slot = 0;
    /// The tail calls that its target, and theirs, have made.
    std::vector<uint64_t> jumps;
  };

  /// A jump to another function, with nothing on the stack but the return address.
  [[nodiscard]] bool is_tail_call(const Instruction& instruction, uint64_t next) const {
    if ((instruction.transfer != Transfer::kJump &&
         instruction.transfer != Transfer::kConditional) ||
        calls_.empty() || calls_.back().return_slot != tracee_.stack_pointer()) {
      return false;
    }
    const std::string* source = functions_.name_at(instruction.address);
    const std::string* target = functions_.name_at(next);
    return source != nullptr && (target == nullptr || *source != *target);
  }

  /// As the kernel walks it: for as long as the memory can be read.
  void write_frame_pointer_chain(std::ostream& line) const {
    constexpr int kMostFrames = 100;
    uint64_t frame = tracee_.frame_pointer();
    for (int depth = 0; depth < kMostFrames; ++depth) {
      const std::optional<uint64_t> callers_frame = tracee_.word_at(frame);
      const std::optional<uint64_t> return_address = tracee_.word_at(frame + sizeof frame);
      if (!callers_frame || !return_address) break;
      line << ' ' << *return_address;
      frame = *callers_frame;
    }
  }

  const FunctionTable& functions_;
  const Tracee& tracee_;
  std::vector<OpenCall> calls_;
  /// How many calls were open when `main` began; 0 while it is not running.
  size_t main_depth_ = 0;
};

void trace(const FunctionTable& functions, const std::string& output, uint64_t interval,
           char** command) {
  Tracee tracee(command);
  ShadowStack stack(functions, tracee);
  std::map<std::string, uint64_t> samples;
  uint64_t steps = 0;
  step_to_end(tracee, [&](const Instruction& instruction, uint64_t next) {
    stack.executed(instruction, next);
    if (stack.is_in_main() && steps++ % interval == 0) ++samples[stack.sample(next)];
  });
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(output);
  for (const auto& [sample, count] : samples) file << count << ' ' << sample << '\n';
  file.close();
}

}  // namespace
}  // namespace stepper

int main(int argc, char** argv) {
  if (argc < 5) {
    std::cerr << "usage: stack-stepper FUNCTIONS OUTPUT INTERVAL PROGRAM [ARGUMENT...]\n";
    return 2;
  }
  try {
    stepper::trace(stepper::FunctionTable(argv[1]), argv[2], std::stoull(argv[3]), argv + 4);
  } catch (const std::exception& error) {
    std::cerr << "stack-stepper: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
