// The numbers of the system calls that a stop may disturb. They are x86-64's, and the calls of an
// i386 process are translated to them.
#pragma once

#include "record/proc/process_image.h"

namespace inlinegrind {

enum CallNumber : int64_t {
  kCallRead = 0,
  kCallWrite = 1,
  kCallClose = 3,
  kCallWritev = 20,
  kCallSendfile = 40,
  kCallSendto = 44,
  kCallRecvfrom = 45,
  kCallSendmsg = 46,
  kCallRecvmsg = 47,
  kCallSigtimedwait = 128,
  kCallEpollWait = 232,
  kCallEpollPwait = 281,
  kCallGetrandom = 318,
  kCallCopyFileRange = 326,
  kCallEpollPwait2 = 441,
};

/// A call that `process` makes, as x86-64 would make it. Structures keep their own layout. A call
/// that is not known gets a negative number.
SystemCall in_64_bit_terms(const SystemCall& call, ProcessImage& process);

/// The i386 call with which to go on from `original`, if x86-64 would use `number`.
int64_t i386_call_number(int64_t number, int64_t original);

}  // namespace inlinegrind
