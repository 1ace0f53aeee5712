// Computes, sleeps, waits for a lock and reads a pipe, and prints the nanoseconds that each took.
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { kMicroseconds = 200000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static volatile long sink;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

NOINLINE void compute(void) {
  for (long end = now() + 2000L * kMicroseconds; now() < end;) {
    for (int i = 0; i < 10000; i++) sink += i;
  }
}

NOINLINE void doze(void) { sink = usleep(kMicroseconds); }
NOINLINE void take_lock(void) { sink = pthread_mutex_lock(&lock); }

NOINLINE void read_pipe(void) {
  char byte;
  sink = read(ends[0], &byte, 1);
}

static void* hold_lock(void* unused) {
  pthread_mutex_lock(&lock);
  sink = write(ends[1], "x", 1);
  usleep(kMicroseconds);
  pthread_mutex_unlock(&lock);
  usleep(kMicroseconds);
  sink = write(ends[1], "x", 1);
  return unused;
}

static void measure(const char* name, void (*step)(void)) {
  const long start = now();
  step();
  fprintf(stderr, "took %s %ld\n", name, now() - start);
}

int main(void) {
  measure("compute", compute);
  measure("doze", doze);
  pthread_t holder;
  char byte;
  if (pipe(ends) != 0 || pthread_create(&holder, NULL, hold_lock, NULL) != 0) return 1;
  if (read(ends[0], &byte, 1) != 1) return 1;
  measure("take_lock", take_lock);
  measure("read_pipe", read_pipe);
  return pthread_join(holder, NULL);
}
