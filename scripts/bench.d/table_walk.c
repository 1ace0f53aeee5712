// table_walk ROUNDS: memory-bound work. Three quarters of it are in hot(), and one in cold().
#include <stdint.h>
#include <stdlib.h>

#ifndef HOT_STEPS
#define HOT_STEPS 3000
#endif

enum { kEntries = 1 << 23 };

static uint64_t table[kEntries];
volatile uint64_t result;

// Each load's address depends on the load before it, and lies anywhere in 64 MB.
__attribute__((always_inline)) static inline uint64_t walk(uint64_t at, int steps) {
  for (int i = 0; i < steps; i++) at = at * 6364136223846793005U + table[at >> 41];
  return at;
}

__attribute__((noinline)) static uint64_t hot(uint64_t at) { return walk(at, HOT_STEPS); }
__attribute__((noinline)) static uint64_t cold(uint64_t at) { return walk(at, 1000); }

int main(int argc, char** argv) {
  for (uint64_t i = 0; i < kEntries; i++) table[i] = 2 * i + 1;
  uint64_t at = 1;
  for (long round = atol(argv[1]); round > 0; round--) at = cold(hot(at));
  result = at;
  if (argc > 2) abort();
}
