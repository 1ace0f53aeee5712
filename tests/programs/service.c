// A service that is busy for ever, or for as many rounds as its argument says. Nearly all of its
// time is in main > serve > (inlined) dispatch > (tail call) handle > digest > (inlined) mix.
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define CALLED static __attribute__((noinline, noclone))
#define INLINED static inline __attribute__((always_inline))

static volatile unsigned sink;

INLINED void mix(unsigned rounds) {
  for (unsigned i = 0; i < rounds; ++i) sink = sink * 31 + i;
}

CALLED void digest(unsigned rounds) { mix(rounds); }

CALLED void handle(unsigned request) { digest(1000000 + request % 2); }

INLINED void dispatch(unsigned request) { handle(request); }

CALLED void serve(unsigned rounds) {
  for (unsigned request = 0; rounds == 0 || request < rounds; ++request) dispatch(request);
  sink = 0;
}

int main(int count, char** arguments) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  puts("ready");
  fflush(stdout);
  serve(count > 1 ? (unsigned)atoi(arguments[1]) : 0);
  return 0;
}
