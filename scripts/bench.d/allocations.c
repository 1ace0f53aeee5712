// Makes as many allocations as its argument says, from 4,096 stacks and in 8 sizes. At most 10,000
// blocks are live, however long it runs.
#include <stdlib.h>

enum { kLive = 10000, kDepth = 12 };

static void* blocks[kLive];
static volatile int sink;

// Each bit of `path` chooses one of two call sites.
__attribute__((noinline)) static void* descend(int depth, unsigned path, size_t size) {
  void* block;
  if (depth == 0) {
    block = malloc(size);
    sink = 0;
  } else if (path & 1) {
    block = descend(depth - 1, path >> 1, size);
    sink = 1;
  } else {
    block = descend(depth - 1, path >> 1, size);
    sink = 2;
  }
  return block;
}

int main(int argc, char** argv) {
  unsigned long long state = 1;
  for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; --left) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    void** slot = &blocks[(state >> 20) % kLive];
    free(*slot);
    *slot = descend(kDepth, state >> 52, 16 << (state >> 49 & 7));
  }
}
