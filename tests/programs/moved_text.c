// Copies the page of `crunch` to anonymous memory at the same address, as loaders do with whole
// programs to get huge pages, and runs it there.
#include <string.h>
#include <sys/mman.h>

enum { kPage = 4096 };
static volatile unsigned long sum;

static inline __attribute__((always_inline)) void step(long round) { sum += round * round; }

__attribute__((noinline, aligned(kPage), section("moved"))) void crunch(void) {
  for (long round = 0; round < 20000000; ++round) step(round);
}

// Keeps other code off that page.
__attribute__((aligned(kPage), section("moved"))) void filler(void) {}

int main(void) {
  static char saved[kPage];
  void* page = (void*)crunch;
  memcpy(saved, page, kPage);
  mmap(page, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  memcpy(page, saved, kPage);
  mprotect(page, kPage, PROT_READ | PROT_EXEC);
  crunch();
  return 0;
}
