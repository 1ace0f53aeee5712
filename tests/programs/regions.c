// One parallel region that is opened from two callers in turn. In the second, the worker has next
// to nothing to do, and waits at the barrier.
#include <omp.h>

#define NOINLINE __attribute__((noinline))

static volatile long sink;

NOINLINE void work(long rounds) {
  long x = rounds;
  for (long i = 0; i < rounds; i++) x = x * 31 + (x >> 7);
  sink = x;
}

NOINLINE void in_parallel(long for_opener, long for_worker) {
#pragma omp parallel num_threads(2)
  work(omp_get_thread_num() == 0 ? for_opener : for_worker);
  sink += 1;
}

NOINLINE void even(void) {
  in_parallel(40000000, 40000000);
  sink += 2;
}

NOINLINE void uneven(void) {
  in_parallel(60000000, 1);
  sink += 3;
}

int main(void) {
  even();
  uneven();
  return 0;
}
