// fixed_work ROUNDS [abort|fail]: three quarters of the work are in hot(), and one in cold().
#include <stdlib.h>
#include <string.h>

#ifndef INLINING
#define INLINING always_inline
#endif
#ifndef HOT_STEPS
#define HOT_STEPS 3000
#endif

volatile double result;

__attribute__((INLINING)) static inline double hot(double x) {
  for (int i = 0; i < HOT_STEPS; i++) x = x * 1.0000001 + 1;
  return x;
}

__attribute__((INLINING)) static inline double cold(double x) {
  for (int i = 0; i < 1000; i++) x = x * 0.9999999 + 1;
  return x;
}

int main(int argc, char** argv) {
  double x = 1;
  for (long round = atol(argv[1]); round > 0; round--) x = cold(hot(x));
  result = x;
  if (argc > 2 && strcmp(argv[2], "abort") == 0) abort();
  return argc > 2 ? 7 : 0;
}
