// Reaches leaf() by jumps of every shape. Each time, leaf() prints the case's name, an address in
// itself and its return address, which is all that a profiler would see.
#include <stdio.h>

#define NI __attribute__((noinline))

const char* volatile name;
volatile int zero;
volatile int sink;

NI void* here(void) {
  sink = 1;
  return __builtin_return_address(0);
}

NI int leaf(int x) {
  printf("%s %p %p\n", name, here(), __builtin_return_address(0));
  return sink + x;
}

NI int last(int x) { return leaf(x + 1); }   // last's jump
NI int chain(int x) { return last(x + 2); }  // chain's jump

static inline __attribute__((always_inline)) int inlined(int x) { return leaf(x + sink); }
NI int host(int x) { return inlined(x * 3); }

NI int left(int x) { return leaf(x + 4); }
NI int right(int x) { return leaf(x + 5); }
NI int forked(int x) { return zero ? left(x) : right(x); }

NI int upper(int x) { return last(x + 6); }
NI int lower(int x) { return last(x + 7); }
NI int diamond(int x) { return zero ? upper(x) : lower(x); }

NI int elsewhere(int x) { return x * sink; }
NI int dead_end(int x) { return zero ? elsewhere(x) : last(x); }

int (*volatile hook)(int) = chain;
NI int by_pointer(int x) { return hook(x + 8); }
NI int maybe_by_pointer(int x) { return zero ? hook(x + 9) : last(x); }

NI int switched(int x) {
  switch (zero) {
#define CASE(n)             \
  case n:                   \
    sink = x * (n + 11);    \
    sink = sink >> (n + 1); \
    break;
    // clang-format off
    CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10)
    CASE(11) CASE(12) CASE(13) CASE(14) CASE(15) CASE(16) CASE(17) CASE(18) CASE(19)
    // clang-format on
  }
  return last(x);
}

NI int computed_goto(int x) {
  static const void* const labels[] = {&&add, &&shift, &&done};
  int next = zero;
  goto* labels[next++];
add:
  sink = sink + x;
  goto* labels[next++ + zero];
shift:
  sink = sink >> 1;
  goto* labels[next++ + zero];
done:
  return last(x);
}

NI __attribute__((cold)) void complain(void) { sink = 2; }
NI int split(int x) {
  if (zero) return elsewhere(x);
  complain();
  return last(x);
}

NI int pong(int x);
NI int ping(int x) { return x > 0 ? pong(x - 1) : leaf(x); }
NI int pong(int x) { return ping(x - 2); }

#define RUN(function) (name = #function, sink = function(zero + 3))

int main(void) {
  RUN(leaf);
  RUN(chain);
  RUN(host);
  RUN(forked);
  RUN(diamond);
  RUN(dead_end);
  RUN(hook);
  RUN(by_pointer);
  RUN(maybe_by_pointer);
  RUN(switched);
  RUN(computed_goto);
  RUN(split);
  RUN(ping);
  return 0;
}
