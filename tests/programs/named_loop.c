// Spends its time in a function called NAME. With an argument it also runs a copy of some code that
// only its perf map names, creates that file, and goes on until it is killed.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile unsigned long state;

__attribute__((noinline)) void NAME(void) {
  for (long round = 0; round < 20000000; ++round) state = state * 1103515245 + 1;
}

int main(int argc, char** argv) {
  NAME();
  if (argc < 2) return 0;

  static const unsigned char kCountDown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};  // dec, jnz, ret
  void* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCountDown, sizeof kCountDown);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%p %zx generated_loop\n", code, sizeof kCountDown);
  fclose(map);
  fclose(fopen(argv[1], "w"));
  for (;;) {
    ((void (*)(long))code)(20000000);
    NAME();
  }
}
