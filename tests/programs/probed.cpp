// Nested inlining, a static function, and direct and indirect calls: one of each shape that the
// pseudo-probe sections encode.

volatile unsigned rounds = 200;
volatile unsigned sink;

[[gnu::noinline]] static unsigned FileLocal(unsigned value) { return value * 31 + sink; }

[[gnu::noinline]] unsigned Target(unsigned value) { return value ^ sink; }

unsigned (*volatile indirect)(unsigned) = Target;

[[gnu::always_inline]] inline unsigned Inner(unsigned value) {
  if (value % 4 == 0) return FileLocal(value) + 1;
  sink = value;
  return value;
}

[[gnu::always_inline]] inline unsigned Outer(unsigned value) {
  const unsigned inner = Inner(value);
  return indirect(inner) + 2;
}

[[gnu::noinline]] void Host() {
  for (unsigned i = 0; i < rounds; ++i) sink = Outer(i);
}

int main() {
  Host();
  sink = Inner(rounds);
  return 0;
}
