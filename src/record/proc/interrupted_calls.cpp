// The kernel stops a thread as if for a signal. Most calls that this interrupts are restarted by
// the kernel itself. Two kinds are not: some fail with EINTR, as epoll_wait does, and a transfer
// that has begun returns a short count. Programs that never handle a signal need not expect either,
// so both are undone here. What cannot be undone is that a restarted call begins its timeout again.
#include "record/proc/interrupted_calls.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <cerrno>
#include <climits>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// Calls that the kernel resumes: open, poll, readv, select, pause, nanosleep, accept, wait4,
/// semop, msgrcv, fcntl, flock, sigsuspend, futex, restart_syscall, clock_nanosleep,
/// mq_timedreceive, waitid, openat, pselect6, ppoll, accept4 and futex_waitv.
constexpr std::array<int64_t, 23> kResumedCalls = {2,   7,   19,  23,  34,  35,  43,  61,
                                                   65,  70,  72,  73,  130, 202, 219, 230,
                                                   243, 247, 257, 270, 271, 288, 449};

// The kernel's own results for a call that it is going to restart.
constexpr int64_t kRestartUnlessHandled = -514;
constexpr bool was_interrupted(int64_t result) {
  return result == -EINTR || (result <= -512 && result >= -516);
}

}  // namespace

bool is_safe_to_stop(const SystemCall& call) {
  const auto& arguments = call.arguments;
  switch (call.number) {
    case kCallRead:
      return true;
    case kCallRecvfrom:
      return (arguments[3] & MSG_WAITALL) == 0;
    case kCallRecvmsg:
      return (arguments[2] & MSG_WAITALL) == 0;
    // These are safe without a timeout.
    case kCallEpollWait:
    case kCallEpollPwait:
      return static_cast<int32_t>(arguments[3]) < 0;
    case kCallEpollPwait2:
      return arguments[3] == 0;
    case kCallSigtimedwait:
      return arguments[2] == 0;
    default:
      return std::ranges::count(kResumedCalls, call.number) != 0;
  }
}

void restart_failed_call(pid_t tid, StoppedRegisters registers) {
  constexpr int64_t kCloseIn32Bits = 6;
  // close() has closed the file even if it fails.
  if (!registers.is_in_call() || registers.result() != -EINTR ||
      registers.call().number == (registers.is_64_bit() ? kCallClose : kCloseIn32Bits))
    return;
  registers[StoppedRegisters::kAx] = kRestartUnlessHandled;
  registers.store_in(tid);
}

std::optional<CallRemainder> CallRemainder::begin(pid_t tid, const StoppedRegisters& registers,
                                                  ProcessImage& memory) {
  if (registers.is_64_bit() != memory.is_64_bit() || !registers.is_in_call() ||
      registers.result() <= 0)
    return std::nullopt;
  CallRemainder remainder(tid, registers, in_64_bit_terms(registers.call(), memory));
  if (!remainder.find_pieces(memory)) return std::nullopt;
  remainder.count(registers.result());
  if (remainder.pieces_.empty() || !remainder.is_cut_only_by_signals()) return std::nullopt;
  remainder.call_for_next_piece();
  return remainder;
}

bool CallRemainder::find_pieces(ProcessImage& memory) {
  const auto arguments = call_.arguments;
  switch (call_.number) {
    case kCallRead:
    case kCallWrite:
    case kCallSendto:
    case kCallRecvfrom:
      break;
    case kCallGetrandom:
      size_argument_ = 1;
      break;
    // These two move on in their files by themselves.
    case kCallSendfile:
    case kCallCopyFileRange:
      size_argument_ = call_.number == kCallSendfile ? 3 : 4;
      has_buffer_ = false;
      break;
    case kCallWritev:
      call_.number = kCallWrite;
      take_vector(memory, arguments[1], arguments[2]);
      return true;
    case kCallSendmsg:
    case kCallRecvmsg: {
      enum MessageWord : uint8_t { kVector = 2, kVectorLength, kControl, kWordsNeeded };
      const std::vector<uint64_t> message = memory.read_words(arguments[1], kWordsNeeded);
      if (message.size() != kWordsNeeded) return false;
      // Passed descriptors end a read early, and could be lost in a further one.
      if (call_.number == kCallRecvmsg && message[kControl] != 0) return false;
      call_ = {call_.number == kCallSendmsg ? kCallSendto : kCallRecvfrom,
               {arguments[0], 0, 0, arguments[2]}};
      take_vector(memory, message[kVector], message[kVectorLength]);
      return true;
    }
    default:
      return false;
  }
  pieces_.push_back({arguments[size_argument_ - 1], arguments[size_argument_]});
  return true;
}

void CallRemainder::take_vector(ProcessImage& memory, uint64_t address, uint64_t count) {
  const std::vector<uint64_t> words =
      memory.read_words(address, 2 * std::min<uint64_t>(count, IOV_MAX));
  for (size_t at = 0; at + 1 < words.size(); at += 2) pieces_.push_back({words[at], words[at + 1]});
}

/// Otherwise the short count may be the true result, and a further call would block or take more.
bool CallRemainder::is_cut_only_by_signals() const {
  if (!has_buffer_ || call_.number == kCallGetrandom) return true;
  const std::string path =
      fmt::format("/proc/{}/fd/{}", tid_, static_cast<int>(call_.arguments[0]));
  const uint64_t flags = call_.arguments[3];
  if (call_.number == kCallSendto) return (flags & MSG_DONTWAIT) == 0;
  if (call_.number == kCallRecvfrom) {
    std::array<char, 32> protocol{};
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL &&
           ::getxattr(path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) >
               0 &&
           is_one_of(protocol.data(), "TCP TCPv6 UNIX-STREAM");
  }
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return false;
  const bool is_zero_or_random = S_ISCHR(file.st_mode) && major(file.st_rdev) == 1;
  if (call_.number == kCallRead) return is_zero_or_random;
  constexpr uint32_t kFirstTerminal = 136;
  constexpr uint32_t kLastTerminal = 143;
  const uint32_t driver = S_ISCHR(file.st_mode) ? major(file.st_rdev) : 0;
  const bool is_terminal =
      driver == 4 || driver == 5 || (driver >= kFirstTerminal && driver <= kLastTerminal);
  return is_zero_or_random || is_terminal || S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode);
}

void CallRemainder::count(uint64_t transferred) {
  transferred_ += transferred;
  for (; !pieces_.empty() && pieces_.front().size <= transferred; pieces_.pop_front())
    transferred -= pieces_.front().size;
  if (pieces_.empty()) return;
  pieces_.front() = {pieces_.front().address + transferred, pieces_.front().size - transferred};
  // No one call transfers more than this.
  constexpr uint64_t kLargestTransfer = 0x7ffff000;
  pieces_.front().size = std::min(pieces_.front().size, kLargestTransfer - transferred_);
  if (transferred_ >= kLargestTransfer) pieces_.clear();
}

void CallRemainder::call_for_next_piece() {
  if (has_buffer_) call_.arguments[size_argument_ - 1] = pieces_.front().address;
  call_.arguments[size_argument_] = pieces_.front().size;
  StoppedRegisters registers = original_;
  SystemCall call = call_;
  if (!registers.is_64_bit()) call.number = i386_call_number(call.number, original_.call().number);
  registers.make_call(call);
  registers.store_in(tid_);
}

bool CallRemainder::step(const StoppedRegisters& registers) {
  is_inside_call_ = !is_inside_call_;
  if (is_inside_call_) return false;
  const int64_t result = registers.result();
  if (result > 0) count(result);
  if (pieces_.empty() || (result <= 0 && !was_interrupted(result))) {
    end();
    return true;
  }
  call_for_next_piece();
  return false;
}

void CallRemainder::end() const {
  StoppedRegisters registers = original_;
  registers[StoppedRegisters::kAx] = transferred_;
  registers.store_in(tid_);
}

}  // namespace inlinegrind
