// A call graph from which stacks cannot be estimated well: pack calls wrap on one path, and wrap
// calls pack on another. It also has an inlined function, and one that calls itself.
static volatile unsigned sink;

static inline __attribute__((always_inline)) void weigh(int rounds) {
  for (int round = 0; round < rounds; ++round) sink = sink * 3 + 1;
}

void wrap(int depth, int rounds);

__attribute__((noipa)) void pack(int depth, int rounds) {
  if (depth > 0) wrap(depth - 1, rounds);
  weigh(rounds);
}

__attribute__((noipa)) void wrap(int depth, int rounds) {
  if (depth > 0) pack(depth - 1, 3 * rounds);
  for (int round = 0; round < rounds; ++round) sink = sink + 1;
}

__attribute__((noipa)) void stack_up(int height) {
  if (height > 0) stack_up(height - 1);
  for (int round = 0; round < 500; ++round) sink = sink + 1;
}

int main(void) {
  for (int parcel = 0; parcel < 7; ++parcel) pack(1, 1000);
  for (int parcel = 0; parcel < 3; ++parcel) wrap(1, 2000);
  stack_up(9);
  return 0;
}
