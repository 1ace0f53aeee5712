// Every kind of transfer that virtual unwinding must undo, in few enough instructions to
// single-step: loops, a jump table, recursion, indirect and tail calls, and a callback from libc.

#include <stdlib.h>

#define CALLED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile unsigned rounds = 40;
volatile unsigned sink;

INLINED unsigned scramble(unsigned value) { return (value * 2654435761U) ^ (value >> 7); }

CALLED unsigned shared_leaf(unsigned value) {
  for (unsigned i = value % 4; i < rounds / 8; ++i) sink = value = scramble(value + i);
  return value;
}

INLINED unsigned inlined_caller(unsigned value) { return shared_leaf(value) + sink; }

CALLED unsigned left(unsigned value) { return inlined_caller(value) * 3; }

CALLED unsigned right(unsigned value) { return shared_leaf(value + 1) * 5; }

CALLED unsigned tail_caller(unsigned value) {
  sink = value;
  return shared_leaf(value ^ 9);
}

CALLED unsigned descend(unsigned depth) {
  if (depth == 0) return shared_leaf(sink);
  sink = descend(depth - 1);
  return sink + depth;
}

CALLED unsigned dispatch(unsigned value) {
  switch (value % 6) {
    case 0:
      return sink + 11;
    case 1:
      return sink * 13;
    case 2:
      return sink ^ 17;
    case 3:
      return sink >> 3;
    case 4:
      return sink - value;
    default:
      return left(value) + 1;
  }
}

CALLED int compare(const void* a, const void* b) {
  return (int)(*(const unsigned*)a % 1000) - (int)(*(const unsigned*)b % 1000);
}

unsigned (*volatile indirect[2])(unsigned) = {left, right};

int main(void) {
  unsigned values[8];
  for (unsigned i = 0; i < rounds; ++i) {
    unsigned value = indirect[i % 2](i);
    value += dispatch(i);
    value += tail_caller(i);
    value += descend(i % 4);
    values[i % 8] = value;
  }
  qsort(values, 8, sizeof values[0], compare);
  return 0;
}
