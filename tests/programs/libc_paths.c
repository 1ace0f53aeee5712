// Spends its time where a C library's unwind tables tend to end. The argument names the scenario.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define NI __attribute__((noinline))

volatile long sink;
volatile int alarms;

NI void burn(long rounds) {
  for (long round = 0; round < rounds; ++round) sink = sink * 31 + round;
}

NI void* in_thread(void* unused) {
  burn(10000000);
  sink = 0;
  return unused;
}

NI int compare(const void* left, const void* right) {
  burn(100);
  return *(const int*)left - *(const int*)right;
}

NI void use_library(void) {
  static int numbers[3000];
  char text[64];
  for (int index = 0; index < 3000; ++index) numbers[index] = rand();
  qsort(numbers, 3000, sizeof(int), compare);
  for (int index = 0; index < 30000; ++index) {
    void* volatile block = malloc(index % 999);
    free(block);
    sink = snprintf(text, sizeof text, "%d %s", index, "words");
  }
}

NI void at_end(void) {
  burn(10000000);
  sink = 0;
}

NI void on_alarm(int signal) {
  burn(1000000);
  alarms = alarms + 1;
}

NI void interrupted(void) {
  while (alarms < 12) {
  }
}

NI void take_signals(int flags) {
  static char own_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = flags}, NULL);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 16000}, {0, 16000}}, NULL);
  if (flags & SA_NODEFER) {
    for (int round = 0; round < 12; ++round) raise(SIGVTALRM);
  } else {
    interrupted();
  }
  sink = 0;
}

NI void run_tool(void) { sink = system("exit 0"); }

NI int in_child(void* unused) { return usleep(1000); }

NI void run_clone(void) {
  static char stack[1 << 16];
  sink = waitpid(clone(in_child, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL), NULL, 0);
}

int main(int count, char** words) {
  if (strcmp(words[1], "library") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    use_library();
    atexit(at_end);
  }
  if (strcmp(words[1], "signal") == 0) take_signals(0);
  if (strcmp(words[1], "own-stack") == 0) take_signals(SA_ONSTACK);
  if (strcmp(words[1], "raise") == 0) take_signals(SA_ONSTACK | SA_NODEFER);
  for (int round = 0; round < 10 && strcmp(words[1], "spawn") == 0; ++round) {
    run_tool();
    run_clone();
  }
  return 0;
}
