#include "tools/trace_recorder.h"

#include <array>
#include <iomanip>

namespace stepper {
namespace {

constexpr size_t kRingDepth = 32;
constexpr std::array kTransferNames = {"none", "call", "return", "jump", "conditional"};

std::ofstream create_file(const std::string& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path);
  file << std::hex;
  return file;
}

}  // namespace

TraceRecorder::TraceRecorder(const std::string& prefix, const Tracee& tracee)
    : prefix_(prefix),
      hybrid_(create_file(prefix + ".hybrid")),
      lbr_only_(create_file(prefix + ".lbr")),
      bias_(tracee.load_bias()) {
  for (const CodeMapping& mapping : tracee.code_mappings()) {
    if (mapping.start <= tracee.entry() && tracee.entry() < mapping.end) program_ = mapping;
    for (std::ofstream* out : {&hybrid_, &lbr_only_}) {
      *out << "PERF_RECORD_MMAP2 100/100: [0x" << mapping.start << "(0x"
           << mapping.end - mapping.start << ") @ " << std::showbase << mapping.offset
           << std::noshowbase << " 00:00 0 0]: r-xp " << mapping.path << '\n';
    }
  }
}

void TraceRecorder::executed(const Instruction& instruction, uint64_t next) {
  // A string instruction with a rep prefix traps after every iteration.
  if (instruction.transfer == Transfer::kNone && next == instruction.address) return;
  count_instruction(instruction.address);

  const bool fell_through = instruction.transfer == Transfer::kConditional &&
                            next == instruction.address + instruction.length;
  if (instruction.transfer == Transfer::kNone || fell_through) return;

  if (instruction.transfer == Transfer::kCall) open_calls_.push_back(instruction);
  if (instruction.transfer == Transfer::kReturn && !open_calls_.empty()) open_calls_.pop_back();
  if (in_program(instruction.address) && in_program(next)) {
    ++branch_counts_[{instruction.transfer, instruction.address - bias_, next - bias_}];
  }
  ring_.push_front({instruction.address, next});
  if (ring_.size() == kRingDepth) write_sample();
}

void TraceRecorder::finish() {
  if (ring_.size() > 1) write_sample();
  hybrid_.close();
  lbr_only_.close();

  std::ofstream counts = create_file(prefix_ + ".counts");
  for (const auto& [context, count] : context_counts_) {
    counts << std::dec << count << std::hex;
    for (const uint64_t address : context) counts << ' ' << address;
    counts << '\n';
  }
  counts.close();

  std::ofstream branches = create_file(prefix_ + ".branches");
  for (const auto& [branch, count] : branch_counts_) {
    const auto& [transfer, from, to] = branch;
    branches << std::dec << count << ' ' << kTransferNames.at(static_cast<size_t>(transfer))
             << std::hex << ' ' << from << ' ' << to << '\n';
  }
  branches.close();
}

bool TraceRecorder::in_program(uint64_t address) const {
  return program_.start <= address && address < program_.end;
}

void TraceRecorder::count_instruction(uint64_t address) {
  if (!in_program(address)) return;
  std::vector<uint64_t> context = {address - bias_};
  for (auto call = open_calls_.rbegin(); call != open_calls_.rend(); ++call) {
    if (in_program(call->address)) context.push_back(call->address - bias_);
  }
  ++context_counts_[context];
}

void TraceRecorder::write_sample() {
  constexpr int kAddressWidth = 16;
  const uint64_t ip = ring_.front().to;
  hybrid_ << '\t' << std::setw(kAddressWidth) << ip << '\n';
  for (auto call = open_calls_.rbegin(); call != open_calls_.rend(); ++call) {
    hybrid_ << '\t' << std::setw(kAddressWidth) << call->address + call->length << '\n';
  }
  lbr_only_ << ' ' << std::setw(kAddressWidth) << ip;
  for (std::ofstream* out : {&hybrid_, &lbr_only_}) {
    for (const Branch& branch : ring_) {
      *out << " 0x" << branch.from << "/0x" << branch.to << "/P/-/-/0 ";
    }
    *out << '\n';
  }
  hybrid_ << '\n';
  ring_.resize(1);
}

}  // namespace stepper
