// Builds frames of every shape, for a debugger that steps through `stepped`. Before that it copies
// its mappings to the file "maps" and raises SIGUSR2, which the debugger swallows. The debugger may
// send SIGUSR1 or SIGHUP on entry to `interrupted`.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile int sink;
volatile int three = 3;

CALLED int frameless(int value) { return value * sink + 1; }

INLINED int key_of(const void* element) { return frameless(*(const int*)element) + sink; }

CALLED int compare(const void* left, const void* right) { return key_of(left) - key_of(right); }

INLINED void sort_some(void) {
  int numbers[] = {three, 1, 4, 2};
  qsort(numbers, 4, sizeof(int), compare);
  sink = numbers[0];
}

CALLED int with_locals(int value) {
  volatile int unused_but_one[24];  // The others keep what earlier calls left there.
  unused_but_one[three] = frameless(value);
  return unused_but_one[three];
}

CALLED int with_large_frame(int value) {
  volatile char bytes[1100];
  bytes[three] = (char)with_locals(value);
  return bytes[three];
}

CALLED int with_variable_frame(int size) {
  volatile char bytes[size];
  bytes[0] = (char)with_locals(size);
  return bytes[0];
}

CALLED double with_floats(double value) { return value * frameless(1) + value / frameless(2); }

CALLED int variadic(int count, ...) {
  va_list more;
  va_start(more, count);
  int sum = 0;
  while (count-- > 0) sum += frameless(va_arg(more, int));
  va_end(more);
  return sum;
}

// The compiler may put the prologue after the first test.
CALLED int with_early_exit(int value) {
  if (value == 0) return sink;
  return frameless(value) * frameless(sink);
}

CALLED int with_tail_call(int value) { return with_locals(frameless(value)); }

CALLED int recurse(int depth) {
  if (depth > 0) sink = recurse(depth - 1);
  return frameless(depth) + 1;
}

// These two have frames of one size, so the one's rule also fits the other's frame.
CALLED int inner_twin(int value) { return frameless(value) + 1; }
CALLED int outer_twin(int value) { return inner_twin(value) + 1; }

CALLED void on_signal(int number) { sink = frameless(number); }

CALLED void on_signal_with_info(int number, siginfo_t* info, void* context) {
  sink = frameless(number);
}

CALLED int interrupted(int value) { return with_locals(value) + 1; }

CALLED void stepped(void) {
  sort_some();
  sink = recurse(three);
  sink = with_large_frame(three);
  sink = with_variable_frame(10 * three);
  sink = (int)with_floats(three);
  sink = variadic(three, 1, 2, 3);
  sink = with_early_exit(three - 3);
  sink = with_early_exit(three);
  sink = with_tail_call(three);
  sink = outer_twin(three);
  sink = interrupted(three);
  sink = interrupted(three);
}

CALLED void* in_thread(void* unused) {
  sink = frameless(three);
  return unused;
}

int main(void) {
  static char maps[1 << 14];
  const int from = open("/proc/self/maps", O_RDONLY);
  const int to = creat("maps", 0600);
  for (ssize_t size; (size = read(from, maps, sizeof maps)) > 0;) sink = write(to, maps, size);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  sigaction(SIGHUP,
            &(struct sigaction){.sa_sigaction = on_signal_with_info, .sa_flags = SA_SIGINFO}, NULL);
  signal(SIGUSR2, on_signal);  // Without a handler, QEMU 10 ends before it tells the debugger.
  raise(SIGUSR2);
  stepped();
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  return pthread_join(thread, NULL);
}
