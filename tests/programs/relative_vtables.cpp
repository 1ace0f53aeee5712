// Each function leaves by a jump through a relative vtable, and never runs unused(). Job::run
// prints an address in itself and its return address, which is all that a profiler would see.
extern "C" int printf(const char*, ...);

#define NI __attribute__((noinline))

volatile long sink;

struct Job {
  virtual long rest(long count) { return count; }
  virtual long run(long count);
};

NI void* here() {
  sink = 1;
  return __builtin_return_address(0);
}

NI long Job::run(long count) {
  printf("%p %p\n", here(), __builtin_return_address(0));
  return sink + count;
}

NI long unused(Job* job, long count) { return job->Job::run(count + 5); }

NI long dispatch(Job* job, long count) { return count < 0 ? unused(job, count) : job->run(count); }

NI long by_member(Job* job, long (Job::*member)(long), long count) {
  return count < 0 ? unused(job, count) : (job->*member)(count);
}

int main(int count, char**) {
  Job job;
  Job* volatile pointer = &job;
  long (Job::* volatile member)(long) = &Job::run;
  sink = dispatch(pointer, count);
  sink = by_member(pointer, member, count);
}
