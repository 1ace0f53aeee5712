// Two functions with the same code, for a linker to fold into one.

volatile unsigned long state;

[[gnu::noinline]] void alpha() {
  for (long round = 0; round < 15000000; ++round) state = state * 1103515245 + 1;
}

[[gnu::noinline]] void beta() {
  for (long round = 0; round < 15000000; ++round) state = state * 1103515245 + 1;
}

int main() {
  alpha();
  beta();
  return 0;
}
