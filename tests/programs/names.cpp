// Functions whose names are easy to get wrong. Each one takes a share of the time.

volatile unsigned long state;

#define BURN() \
  for (long round = 0; round < 10000000; ++round) state = state * 1103515245 + 1
#define INLINE __attribute__((always_inline))

namespace {
INLINE inline void hidden() { BURN(); }
}  // namespace

namespace outer::inner {
INLINE static inline void file_local() { BURN(); }

template <typename T>
struct Box {
  INLINE void operator()(T) const { BURN(); }
};
}  // namespace outer::inner

[[gnu::noinline]] void overloaded(int) { BURN(); }
[[gnu::noinline]] void overloaded(double) { BURN(); }

// GCC makes a .constprop or .isra clone of this.
[[gnu::noinline]] static void cloned(int factor, int) {
  BURN();
  state = state * factor;
}

[[gnu::cold, gnu::noinline]] void rarely() { state = 0; }

// GCC moves the branch into a .cold part.
[[gnu::noinline]] void split_up(int argc) {
  if (argc == 1) {
    rarely();
    BURN();
  }
  state = 2;
}

int main(int argc, char**) {
  hidden();
  outer::inner::file_local();
  outer::inner::Box<int>{}(argc);
  [&]() INLINE { BURN(); }();  // the lambda
  overloaded(1);
  overloaded(1.0);
  cloned(3, argc);
  split_up(argc);
  return 0;
}
