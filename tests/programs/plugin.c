// Built twice, with a different NAME, to give two libraries of the same layout.

static volatile unsigned long state;

__attribute__((noinline)) static void NAME(void) {
  for (long round = 0; round < 25000000; ++round) state = state * 1103515245 + 1;
}

void entry(void) { NAME(); }
