// Runs a command where perf_event_open fails, as it does in a default container. If the first
// argument is --or-ptrace, ptrace fails too.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(unsigned call) {
  struct sock_filter steps[] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, call},
                                {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
                                {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM}};
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
}

int main(int count, char** words) {
  if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return 125;
  if (strcmp(words[1], "--or-ptrace") == 0 && (++words, refuse(SYS_ptrace) != 0)) return 125;
  if (refuse(SYS_perf_event_open) == 0) execvp(words[1], words + 1);
  return 125;
}
