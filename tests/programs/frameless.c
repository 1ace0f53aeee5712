// Usage: frameless CASE, built with frame pointers. The time goes to code that sets up no frame.
#include <pthread.h>
#include <string.h>

#define NI __attribute__((noinline))

volatile long sink;
char buffer[1 << 20];

NI void fill(void) {
  for (int round = 0; round < 1500; ++round) memset(buffer, round, sizeof buffer - sink);
  sink = 0;
}

NI void* in_thread(void* unused) {
  fill();
  return unused;
}

// Uses the frame pointer as code without one may.
NI void clobber(void) {
  __asm__ volatile("mov %%rbp, %%rdx; mov $100000000, %%ebp; 1: dec %%rbp; jnz 1b; mov %%rdx, %%rbp"
                   :
                   :
                   : "rdx", "cc");
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (strcmp(argv[1], "library") == 0) fill();
  if (strcmp(argv[1], "main") == 0) {
    // A program that is on no stack is not known to have run.
    for (volatile int round = 0; round < 1000000; ++round) continue;
    for (int round = 0; round < 1500; ++round) memset(buffer, round, sizeof buffer - sink);
  }
  if (strcmp(argv[1], "thread") == 0 && pthread_create(&thread, NULL, in_thread, NULL) == 0)
    pthread_join(thread, NULL);
  if (strcmp(argv[1], "clobber") == 0) {
    fill();
    clobber();
  }
  return 0;
}
