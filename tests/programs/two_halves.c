// The first half calls its helpers. In the second they are all inlined, so that Valgrind shows
// second_half with self cost alone. `relay` is inlined both above and below `middle`: a single
// node for it would close a cycle.

#define CALLED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile unsigned rounds = 1000;
volatile unsigned sink;

CALLED unsigned called_step(unsigned value) { return (value * 2654435761U) ^ (value >> 7); }

CALLED void first_half(void) {
  for (unsigned i = 0; i < rounds; ++i) sink = called_step(sink + i);
}

INLINED void hidden_leaf(unsigned value) {
  sink = value * 2654435761U;
  sink = sink ^ (sink >> 7);
}

INLINED void hidden_loop(void) {
  for (unsigned i = 0; i < rounds; ++i) {
    hidden_leaf(i);
  }
}

INLINED void hidden_caller(void) {
  for (unsigned i = 0; i < rounds / 4; ++i) {
    sink = called_step(i) + 1;
  }
}

CALLED void second_half(void) {
  hidden_loop();
  hidden_caller();
}

INLINED void relay(void (*volatile next)(void)) {
  next();
  sink = sink + 1;
}

CALLED void bottom(void) { sink = sink * 3; }

CALLED void middle(void) { relay(bottom); }

CALLED void top(void) { relay(middle); }

INLINED void count_level(unsigned depth) { sink = sink * 7 + depth; }

CALLED void recurse(unsigned depth) {
  if (depth > 0) recurse(depth - 1);
  count_level(depth);
}

int main(void) {
  first_half();
  second_half();
  top();
  recurse(rounds / 200);
  return 0;
}
