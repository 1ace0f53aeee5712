// Spends half of its time under `direct`, a quarter under an inlined function and a quarter under
// qsort. The three take turns, so that a change in the machine's speed meets them all.
#include <stdlib.h>

#define CALLED __attribute__((noinline))

volatile unsigned sink;
volatile unsigned rounds = 200000;

CALLED void spin(unsigned count) {
  unsigned value = sink;
  for (unsigned round = 0; round < count; ++round) value = value * value + 1;
  sink = value;
}

CALLED void direct(void) {
  spin(2 * rounds);
  sink = 0;
}

static inline __attribute__((always_inline)) void relay(void) { spin(rounds); }

CALLED void through_inlined(void) {
  relay();
  sink = 0;
}

CALLED int compare(const void* left, const void* right) {
  spin(rounds);
  return *(const int*)left - *(const int*)right;
}

// Two elements take one comparison.
CALLED void through_libc(void) {
  int pair[] = {2, 1};
  qsort(pair, 2, sizeof(int), compare);
}

int main(void) {
  for (int turn = 0; turn < 200; ++turn) {
    direct();
    through_inlined();
    through_libc();
  }
  return 0;
}
