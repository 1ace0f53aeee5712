// Uses the heap in three known ways, all through one inlined function. Each block has a size that
// jemalloc does not round up.
#include <cstdlib>
#include <vector>

#ifndef LOST_BLOCKS
#define LOST_BLOCKS 20
#endif

void* volatile sink;

static inline __attribute__((always_inline)) void* obtain(size_t size) {
  return sink = malloc(size);  // allocates
}

// 1,000 blocks of 64 bytes, each freed at once.
__attribute__((noinline)) void churn() {
  for (int i = 0; i < 1000; ++i) free(obtain(64));
}

// 8 blocks of 1 MiB, all held at the peak.
__attribute__((noinline)) void swell() {
  void* blocks[8];
  for (void*& block : blocks) block = obtain(1 << 20);  // swells
  for (void* block : blocks) free(block);
}

// 20 blocks of 16 KiB, never freed.
__attribute__((noinline)) void lose() {
  for (int i = 0; i < LOST_BLOCKS; ++i) obtain(16 << 10);  // loses
}

// One block of 512 KiB, through the standard library and operator new.
__attribute__((noinline)) void reserve() {
  std::vector<char> bytes(512 << 10);  // reserves
  sink = bytes.data();
}

__attribute__((noinline)) void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  if (depth == 0) obtain(64 << 20);
  sink = nullptr;
}

int main(int argc, char** argv) {
  churn();
  reserve();
  swell();
  lose();
  if (argc > 1) descend(atoi(argv[1]));
  sink = nullptr;
}
