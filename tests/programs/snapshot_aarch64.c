// Writes what a --call-graph dwarf sample would hold: x0 to x30, sp and pc, then the stack.

static unsigned long registers[33];
static unsigned long stack_top;

__attribute__((always_inline)) static inline void write_out(unsigned long start,
                                                            unsigned long size) {
  register unsigned long x0 __asm__("x0") = 1;
  register unsigned long x1 __asm__("x1") = start;
  register unsigned long x2 __asm__("x2") = size;
  register unsigned long x8 __asm__("x8") = 64;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
}

// Calls nothing, so its return address is only in the link register.
__attribute__((noinline)) void snapshot(void) {
  __asm__ volatile(
      ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
      "str x\\n, [%0, 8 * \\n]\n"
      ".endr\n"
      "mov x9, sp\n"
      "adr x10, .\n"
      "stp x9, x10, [%0, 8 * 31]\n"
      :
      : "r"(registers)
      : "x9", "x10", "memory");
  write_out((unsigned long)registers, sizeof registers);
  write_out(registers[31], stack_top - registers[31]);
}

__attribute__((always_inline)) static inline int inner(int size) {
  volatile char on_stack[size];  // makes the frame's address depend on x29
  on_stack[0] = 1;
  snapshot();
  return on_stack[0];
}

__attribute__((noinline)) int middle(int size) { return inner(size) + 1; }

__attribute__((always_inline)) static inline int outer(int size) { return middle(size) * 3; }

int main(int argc, char** argv) {
  stack_top = (unsigned long)argv;
  return outer(100 * argc) != 6;
}
