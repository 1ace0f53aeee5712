// Jumps from a program into its library, which is this file built with -DLIBRARY, and on through an
// indirect function. main() is a jump too.
#define NI __attribute__((noinline))

#ifdef LIBRARY

NI long burn(long rounds) {
  for (volatile long round = 0; round < rounds; ++round) {
  }
  return 0;
}

static NI long chosen(long rounds) { return burn(rounds + 1); }
static long (*choose(void))(long) { return chosen; }
long indirect(long rounds) __attribute__((ifunc("choose")));

NI long exported(long rounds) { return indirect(rounds + 2); }

#else

long exported(long rounds);
volatile long result;

NI long enter(long rounds) { return exported(rounds + 3); }

NI int run(int count) {
  result = enter(count * 20000000L);
  return 0;
}

int main(int argc, char** argv) { return run(argc); }

#endif
