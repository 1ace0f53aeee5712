// Two phases whose frames stand at the same addresses. One goes 33 kB deep, the other 4 kB.
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

NOINLINE long leaf(long x) {
  for (int i = 0; i < 3000; i++) x = x * 31 + (x >> 7);
  return x;
}

NOINLINE long walk(int depth, long x) {
  volatile char room[200];
  room[0] = (char)depth;
  long sum = leaf(x);
  if (depth > 0) sum += walk(depth - 1, sum);
  return sum + room[0];
}

NOINLINE long deep_phase(void) {
  long sum = 0;
  for (int i = 0; i < 250; i++) sum += walk(150, sum);
  return sum;
}

NOINLINE long shallow_phase(void) {
  long sum = 1;
  for (int i = 0; i < 200; i++) sum += walk(20, sum);
  return sum;
}

int main(void) {
  printf("%ld\n", deep_phase());
  printf("%ld\n", shallow_phase());
  return 0;
}
