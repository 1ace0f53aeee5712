// Does the one thing that its first argument names. Build with -O1 or less, so that no call
// becomes a jump.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned long state;

NOINLINE void burn(void) {
  for (long round = 0; round < 25000000; ++round) state = state * 1103515245 + 1;
}

NOINLINE void in_parent(void) { burn(); }

NOINLINE void in_child(void) { burn(); }

NOINLINE void fork_and_exec(char* program) {
  if (fork() == 0) {
    in_child();
    execl(program, program, NULL);
    _exit(1);
  }
  wait(NULL);
  in_parent();
}

NOINLINE void* in_thread(void* name) {
  pthread_setname_np(pthread_self(), name);
  burn();
  return NULL;
}

// The main thread ends first.
NOINLINE void start_threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, "left hand");
  pthread_create(&thread, NULL, in_thread, "right hand");
  pthread_exit(NULL);
}

NOINLINE void run_plugin(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  void (*entry)(void) = (void (*)(void))dlsym(library, "entry");
  printf("%p\n", (void*)entry);
  entry();
  dlclose(library);
}

NOINLINE void on_signal(int number) {
  burn();
  state += number;
}

NOINLINE void raise_signal(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
}

NOINLINE void read_clock(void) {
  struct timespec now;
  for (int round = 0; round < 3000000; ++round) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  for (int round = 0; round < 1000000; ++round) clock_gettime(CLOCK_MONOTONIC, &now);
}

NOINLINE void descend(int levels) {
  volatile char ballast[512];
  ballast[0] = 0;
  levels > 0 ? descend(levels - 1) : burn();
  state += ballast[0];
}

NOINLINE __attribute__((noreturn)) void never_return(void) {
  burn();
  _exit(0);
}

// The call is the last instruction, so its return address lies in the next function.
NOINLINE void end_in_call(void) { never_return(); }

NOINLINE void innocent_neighbour(void) { state = 0; }

int main(int argc, char** argv) {
  const char* scenario = argc > 1 ? argv[1] : "";
  if (strcmp(scenario, "fork") == 0) fork_and_exec(argv[2]);
  if (strcmp(scenario, "threads") == 0) start_threads();
  if (strcmp(scenario, "signal") == 0) raise_signal();
  if (strcmp(scenario, "clock") == 0) read_clock();
  if (strcmp(scenario, "deep") == 0) descend(40);
  if (strcmp(scenario, "noreturn") == 0) end_in_call();
  if (strcmp(scenario, "plugins") == 0) {
    run_plugin(argv[2]);
    run_plugin(argv[3]);
  }
  return 0;
}
