// Two threads open the same parallel region at once, from different callers. The function that
// does the work shows for which caller it runs.
#include <pthread.h>

#define NOINLINE __attribute__((noinline))

static volatile long sink;

NOINLINE void light_work(void) {
  long x = sink;
  for (long i = 0; i < 15000000; i++) x = x * 31 + (x >> 7);
  sink = x;
}

NOINLINE void heavy_work(void) {
  long x = sink;
  for (long i = 0; i < 30000000; i++) x = x * 37 + (x >> 7);
  sink = x;
}

NOINLINE void in_parallel(void (*work)(void)) {
#pragma omp parallel num_threads(3)
  {
    work();
    sink += 1;
  }
  sink += 2;
}

NOINLINE void light(void) {
  in_parallel(light_work);
  sink += 3;
}

NOINLINE void* heavy(void* unused) {
  in_parallel(heavy_work);
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, heavy, 0);
  light();
  pthread_join(other, 0);
  return 0;
}
