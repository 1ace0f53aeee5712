#include "record/proc/call_numbers.h"

#include <algorithm>

namespace inlinegrind {
namespace {

struct CallTwin {
  int64_t on_i386;
  int64_t on_x86_64;
};

/// Where i386 has several, the later ones take wider offsets or times.
constexpr auto kCallTwins = std::to_array<CallTwin>({
    {3, kCallRead},
    {4, kCallWrite},
    {6, kCallClose},
    {146, kCallWritev},
    {187, kCallSendfile},
    {239, kCallSendfile},
    {369, kCallSendto},
    {371, kCallRecvfrom},
    {370, kCallSendmsg},
    {372, kCallRecvmsg},
    {177, kCallSigtimedwait},
    {421, kCallSigtimedwait},
    {256, kCallEpollWait},
    {319, kCallEpollPwait},
    {355, kCallGetrandom},
    {377, kCallCopyFileRange},
    {441, kCallEpollPwait2},
    {5, 2},      // open
    {168, 7},    // poll
    {145, 19},   // readv
    {142, 23},   // select
    {29, 34},    // pause
    {162, 35},   // nanosleep
    {7, 61},     // waitpid
    {114, 61},   // wait4
    {221, 72},   // fcntl
    {143, 73},   // flock
    {179, 130},  // sigsuspend
    {240, 202},  // futex
    {422, 202},
    {0, 219},    // restart_syscall
    {267, 230},  // clock_nanosleep
    {407, 230},
    {284, 247},  // waitid
    {295, 257},  // openat
    {308, 270},  // pselect6
    {413, 270},
    {309, 271},  // ppoll
    {414, 271},
    {364, 288},  // accept4
});

/// One i386 call stands for all those on sockets. It takes their kind, and where their arguments
/// are.
constexpr int64_t kSocketCall = 102;

SystemCall unpack_socket_call(const SystemCall& call, ProcessImage& process) {
  struct Kind {
    uint64_t kind;
    int64_t number;
    size_t arguments;
  };
  // accept, send, recv, sendto, recvfrom, sendmsg, recvmsg and accept4.
  constexpr auto kKinds = std::to_array<Kind>({{5, 43, 3},
                                               {9, kCallSendto, 4},
                                               {10, kCallRecvfrom, 4},
                                               {11, kCallSendto, 6},
                                               {12, kCallRecvfrom, 6},
                                               {16, kCallSendmsg, 3},
                                               {17, kCallRecvmsg, 3},
                                               {18, 288, 4}});
  const auto* kind = std::ranges::find(kKinds, call.arguments[0], &Kind::kind);
  if (kind == kKinds.end()) return {};
  const std::vector<uint64_t> words = process.read_words(call.arguments[1], kind->arguments);
  if (words.size() != kind->arguments) return {};
  SystemCall unpacked{kind->number};
  std::ranges::copy(words, unpacked.arguments.begin());
  return unpacked;
}

int64_t twin_of_i386_call(int64_t number) {
  const auto* twin = std::ranges::find(kCallTwins, number, &CallTwin::on_i386);
  return twin != kCallTwins.end() ? twin->on_x86_64 : -1;
}

}  // namespace

SystemCall in_64_bit_terms(const SystemCall& call, ProcessImage& process) {
  if (process.is_64_bit()) return call;
  if (call.number == kSocketCall) return unpack_socket_call(call, process);
  return {twin_of_i386_call(call.number), call.arguments};
}

int64_t i386_call_number(int64_t number, int64_t original) {
  if (twin_of_i386_call(original) == number) return original;
  return std::ranges::find(kCallTwins, number, &CallTwin::on_x86_64)->on_i386;
}

}  // namespace inlinegrind
