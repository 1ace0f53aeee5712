// Programs that are hard to record, chosen by the first argument. Each spends known amounts of
// processor time in known functions, whatever else the machine does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, noclone))
#define REQUIRE(condition)                                                   \
  do {                                                                       \
    if (!(condition)) exit(fprintf(stderr, "not so: %s\n", #condition) > 0); \
  } while (0)

static char** arguments;

static double millis(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double used(void) { return millis(CLOCK_THREAD_CPUTIME_ID); }

static inline __attribute__((always_inline)) void count_to(int limit) {
#pragma GCC unroll 1
  for (int step = 0; step < limit; ++step) __asm__ volatile("nop; nop; nop; nop");
}

static inline __attribute__((always_inline)) void burn(double length) {
  for (const double end = used() + length; used() < end;) count_to(500000);
}

static void touch(const char* name) { close(creat(name, 0644)); }

static pthread_t start(void* (*body)(void*)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

FUNCTION void first(void) { burn(100); }
FUNCTION void second(void) { burn(300); }

enum { kBlock = 1 << 20 };
static char block[kBlock];

FUNCTION void in_kernel(void) {
  const int source = open("/dev/urandom", O_RDONLY);
  for (const double end = used() + 400; used() < end;) {
    REQUIRE(read(source, block, kBlock) == kBlock);
    REQUIRE(syscall(SYS_getrandom, block, kBlock, 0) ==
            kBlock);  // The vdso may serve the function.
  }
}

static void kernel(void) {
  in_kernel();
  first();
}

FUNCTION void brief_call(void) {
  syscall(SYS_getppid);
  __asm__ volatile("");
}

// A call about every 25 microseconds.
static void calls(void) {
  double began = used();
  count_to(2500000);
  const int steps = (int)(2500000 * 0.025 / (used() - began));
  for (began = used(); used() < began + 1000;) {
    for (int round = 0; round < 100; ++round) {
      count_to(steps);
      brief_call();
    }
  }
}

// Each child's end is a signal that the program ignores.
static void polls(void) {
  const int events = epoll_create1(0);
  struct epoll_event event;
  for (int round = 0; round < 200; ++round) {
    if (round % 20 == 0 && fork() == 0) _exit(usleep(500));
    count_to(200000);
    REQUIRE(epoll_wait(events, &event, 1, 1) == 0);
  }
  while (wait(NULL) > 0) continue;
}

static int ends[2];

static void* take_blocks(void* unused) {
  static char got[kBlock];
  for (int round = 0; round < 90; ++round) {
    REQUIRE(recv(ends[1], got, kBlock, MSG_WAITALL) == kBlock);
    REQUIRE(memcmp(got, block, kBlock) == 0);
  }
  return unused;
}

static void transfers(void) {
  for (int place = 0; place < kBlock; ++place) block[place] = (char)(place * 31 + place / 251);
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  const int small = 4096;
  setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  const pthread_t reader = start(take_blocks);
  struct iovec parts[] = {{block, 1000}, {block + 1000, 0}, {block + 1000, kBlock - 1000}};
  const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
  for (int round = 0; round < 30; ++round) {
    REQUIRE(write(ends[0], block, kBlock) == kBlock);
    REQUIRE(writev(ends[0], parts, 3) == kBlock);
    REQUIRE(sendmsg(ends[0], &message, 0) == kBlock);
  }
  pthread_join(reader, NULL);
}

static volatile sig_atomic_t handled;
static void on_signal(int signal) { handled += signal != 0; }

// A signal that has a handler still ends a wait and cuts a write short.
static void signals(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
  for (int round = 0; round < 500; ++round) raise(SIGALRM);
  REQUIRE(handled == 500);
  struct epoll_event event;
  ualarm(30000, 30000);
  REQUIRE(epoll_wait(epoll_create1(0), &event, 1, -1) == -1 && errno == EINTR);
  REQUIRE(pipe(ends) == 0);
  REQUIRE(write(ends[1], block, kBlock) == fcntl(ends[1], F_GETPIPE_SZ));
  ualarm(0, 0);
  first();
  exit(7);
}

static void stops(void) {
  first();
  const pid_t self = getpid();
  if (fork() == 0) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", self);
    // Under a tracer, a signal on its way looks like a stop, so this looks twice.
    for (int seen = 0; seen < 2; usleep(100000)) {
      char state = 0;
      FILE* stat = fopen(path, "r");
      seen = fscanf(stat, "%*d %*s %c", &state) == 1 && (state | 32) == 't' ? seen + 1 : 0;
      fclose(stat);
    }
    touch("continued");
    _exit(kill(self, SIGCONT));
  }
  raise(SIGSTOP);
  REQUIRE(access("continued", F_OK) == 0);
  second();
  wait(NULL);
}

FUNCTION void nap(void) {
  usleep(300000);
  __asm__ volatile("");
}

static void* replace_program(void* unused) {
  first();
  execl(arguments[0], arguments[0], "replaced", (char*)NULL);
  return unused;
}

static void thread_exec(void) { pthread_join(start(replace_program), NULL); }

static void replaced(void) {
  second();
  nap();
}

static volatile int hogs_stop;

static void* hog(void* unused) {
  pthread_setname_np(pthread_self(), "hog");
  while (!hogs_stop) continue;
  return unused;
}

// Prints the kernel's own count of the milliseconds for which it was queued.
static void run_queue(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  for (int count = 0; count < 3; ++count) start(hog);
  sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
  for (int count = 0; count < 50; ++count) usleep(1000);
  hogs_stop = 1;
  long queued = 0;
  REQUIRE(fscanf(fopen("/proc/thread-self/schedstat", "r"), "%*d %ld", &queued) == 1);
  printf("%ld\n", queued / 1000000);
}

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

FUNCTION void take_ledger(void) {
  pthread_mutex_lock(&ledger);
  __asm__ volatile("");
}

static void* stuck(void* unused) {
  pthread_setname_np(pthread_self(), "stuck");
  take_ledger();
  return unused;
}

// No thread ever wakes, and neither may be disturbed.
static void hung(void) {
  pthread_mutex_lock(&ledger);
  start(stuck);
  touch("ready");
  struct epoll_event event;
  epoll_wait(epoll_create1(0), &event, 1, -1);
  exit(1);
}

FUNCTION void serve(void) {
  for (;;) burn(1000);
}

static void prefork(void) {
  if (fork() == 0) serve();
  touch("ready");
  wait(NULL);
}

static void* worker(void* unused) {
  serve();
  return unused;
}

static void main_exits(void) {
  start(worker);
  pthread_exit(NULL);
}

static void becomes_daemon(void) {
  first();
  if (fork() != 0) return;
  setsid();
  for (int stream = 0; stream < 3; ++stream) close(stream);
  pause();
}

// 2,000 frames of 500 bytes.
FUNCTION void descend(int depth) {
  volatile char frame[500];
  frame[0] = 0;
  if (depth > 1) {
    descend(depth - 1);
  } else {
    second();
  }
  frame[1] = frame[0];
}

static void* dive(void* unused) {
  descend(2000);
  return unused;
}

static void deep(void) {
  dive(NULL);
  pthread_join(start(dive), NULL);
}

static pthread_barrier_t all_started;

static void* idle(void* unused) {
  pthread_barrier_wait(&all_started);
  return unused;
}

static void threads(void) {
  enum { kCount = 1000 };
  static pthread_t started[kCount];
  pthread_barrier_init(&all_started, NULL, kCount + 1);
  for (int index = 0; index < kCount; ++index) started[index] = start(idle);
  second();
  idle(NULL);
  for (int index = 0; index < kCount; ++index) pthread_join(started[index], NULL);
}

// Calls run() in each library that the further arguments name, and unloads it before the next.
static void plugins(void) {
  touch("ready");
  for (char** path = arguments + 2; *path != NULL; ++path) {
    void* library = dlopen(*path, RTLD_NOW);
    ((void (*)(void))dlsym(library, "run"))();
    dlclose(library);
  }
}

static void both(void) {
  first();
  second();
}

static void* answer(void* unused) {
  for (char byte = 0; read(ends[1], &byte, 1) == 1;) REQUIRE(write(ends[1], &byte, 1) == 1);
  return unused;
}

// This and the next do a fixed amount of work, and print how many milliseconds it took.
static void switches(void) {
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  start(answer);
  const double began = millis(CLOCK_MONOTONIC);
  char byte = 0;
  for (int round = 0; round < 100000; ++round)
    REQUIRE(write(ends[0], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
  printf("%f\n", millis(CLOCK_MONOTONIC) - began);
}

static void counts(void) {
  const double began = millis(CLOCK_MONOTONIC);
  count_to(2000000000);
  printf("%f\n", millis(CLOCK_MONOTONIC) - began);
}

static void forks(void) {
  count_to(100000);
  if (fork() == 0) _exit(0);
  wait(NULL);
}

static void endless(void) {
  first();
  touch("ready");
  serve();
}

static void stubborn(void) {
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  endless();
}

int main(int count, char** words) {
#define MODE(name) \
  {                \
    #name, name    \
  }
  static const struct {
    const char* name;
    void (*run)(void);
  } kModes[] = {MODE(kernel),    MODE(calls),   MODE(polls),          MODE(transfers),
                MODE(signals),   MODE(stops),   MODE(thread_exec),    MODE(replaced),
                MODE(run_queue), MODE(hung),    MODE(prefork),        MODE(main_exits),
                MODE(deep),      MODE(threads), MODE(becomes_daemon), MODE(plugins),
                MODE(both),      MODE(forks),   MODE(endless),        MODE(stubborn),
                MODE(switches),  MODE(counts)};
  arguments = words;
  for (size_t index = 0; count > 1 && index < sizeof kModes / sizeof *kModes; ++index) {
    if (strcmp(words[1], kModes[index].name) != 0) continue;
    kModes[index].run();
    return 0;
  }
  return 2;
}
