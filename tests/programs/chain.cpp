// Spends its time in inlined code, reached through an inlined call. It includes no header, so that
// it builds quickly in every way. Tests find lines by the comments at their ends.

#ifndef ROUNDS
#define ROUNDS 25000000
#endif

namespace geo {

template <typename T>
[[gnu::always_inline]] inline T spin(T rounds) {
  volatile T state = 1;
  do {
    state = state * 1103515245 % 4096 + 1;  // the hot line
  } while (--rounds > 0);
  return state;
}

[[gnu::noinline]] long work(long rounds) {
  return spin<long>(rounds) + 1;  // calls spin
}

struct Runner {
  [[gnu::always_inline]] long run(long rounds) const {
    return work(rounds) / 3;  // calls work
  }
};

}  // namespace geo

// GCC gives this one no linkage name.
[[gnu::always_inline]] static inline long drive(long rounds) {
  return geo::Runner{}.run(rounds) ^ 5;  // calls run
}

int main(int argc, char**) {
  return drive(long{ROUNDS} * argc) == -1;  // calls drive
}
