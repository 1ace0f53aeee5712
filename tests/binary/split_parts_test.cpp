#include "support/prelude.h"
#include "support/sampled_code.h"
#include "support/symbolizer.h"

// A function that the compiler made into several is still one, and does not call itself.
namespace test::split_parts {

constexpr std::string_view kCoroutines = R"(
  #include <coroutine>
  #define NOINLINE __attribute__((noinline))
  volatile long s;
  struct Task {
    struct promise_type {
      Task get_return_object() { return {}; }
      std::suspend_never initial_suspend() { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() {}
    };
  };
  std::coroutine_handle<> paused;
  struct Pause {
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> handle) { paused = handle; s = s + 1; }
    void await_resume() {}
  };
  template <class T> NOINLINE Task shake(T n) { s = s * n; co_await Pause{}; s = s / n; }
  NOINLINE Task load(int n) { s = s ^ n; co_await Pause{}; s = s - n; }
  NOINLINE Task load(double n) { s = n; co_await Pause{}; s = s + n; }
  struct Sieve {
    template <class T> NOINLINE Task sift(T n) { s = s % n; co_await Pause{}; s = s | n; }
  };
  int main(int c, char**) {
    shake(c); shake(2L * c); load(c); load(0.5 * c); Sieve().sift(c); Sieve().sift(3L * c);
  }
)";

// The address after the first call in `caller` to a symbol that contains `callee`.
std::uint64_t return_address(Workspace& workspace, const std::string& caller,
                             const std::string& callee) {
  for (const Instruction& instruction : disassemble(workspace, "demo", caller)) {
    if (instruction.text.starts_with("call") && contains(instruction.text, callee))
      return instruction.next;
  }
  throw std::runtime_error(caller + " does not call " + callee);
}

// The folded stack of one sample on `leaf`, without the frames that lie outside the program.
std::string stack_of(Workspace& workspace, std::uint64_t leaf, std::vector<std::uint64_t> callers) {
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map_binary(workspace, "demo");
  callers.insert(callers.begin(), {PERF_CONTEXT_USER, leaf});
  builder.sample({.ip = leaf, .chain = callers});
  workspace.write("perf.data", builder.file());
  const std::string stack = to_folded(workspace, "--no-repair").stacks.begin()->first;
  return stack.substr(stack.find("main"));
}

TEST_CASE("split parts: each coroutine has its own name, and is on a stack once") {
  for (const std::string compiler : {"g++", "clang++-19"}) {
    INFO(compiler);
    Workspace workspace;
    build_demo(workspace, compiler + " -std=c++20 -O2 -g", "demo.cpp", kCoroutines);
    sample_symbols(workspace, "shake|load|sift");
    CHECK_NAMES(frames_with(workspace, "sift"), "Sieve::sift<int>", "Sieve::sift<long>");
    CHECK_NAMES(frames_with(workspace, "shake"), "shake<int>", "shake<long>");
    const Folded folded = to_folded(workspace, "");
    for (const std::string name : {"shake<int>", "shake<long>", "load"}) {
      CHECK(folded.inclusive(name + ";Pause::await_suspend") > 0);
      CHECK(folded.inclusive(name + ";" + name) == 0);
    }
    std::multiset<std::string> loads;
    for (const auto& [id, function] : to_xml(workspace, "").functions) {
      if (function.name.starts_with("load")) loads.insert(function.name);
    }
    CHECK(fmt::format("{}", fmt::join(loads, " ")) == "load(double) load(int)");
  }
}

TEST_CASE("split parts: GCC's coroutines are told apart without debug information") {
  Workspace workspace;
  build_demo(workspace, "g++ -std=c++20 -O2", "demo.cpp", kCoroutines);
  sample_symbols(workspace, "shake.*actor");
  CHECK_NAMES(frames_with(workspace, "shake"), "shake<int>", "shake<long>");
}

TEST_CASE("split parts: a coroutine's start and its body are one frame") {
  need_x86_64();
  Workspace workspace;
  build_demo(workspace, "g++ -std=c++20 -O0 -g", "demo.cpp", kCoroutines);
  const std::string body = trim(workspace.must("nm -j demo | grep 'loadi.*actor'"));
  CHECK(stack_of(workspace, symbols_of(workspace, "demo").at(body).start,
                 {return_address(workspace, "_Z4loadi", "actor"),
                  return_address(workspace, "main", "_Z4loadi")}) == "main;load");
}

constexpr std::string_view kPartlyInlined = R"(
  #include <stdio.h>
  volatile unsigned long s;
  volatile int on = 1;
  int work(int flags, int n) {
    if (__builtin_expect(!flags, 1)) return 0;
    for (int i = 0; i < n; i++) {
      s += i;
      if (s == 1234567891234567) printf("%d %d %lu\n", i, n, s);
      if (s == 99999999999999) printf("b %d\n", i);
      if (s == 77777777777777) printf("c %d %d\n", n, i);
    }
    AGAIN;
    puts("x");
    return s;
  }
  int main() { CALLS; return 0; }
)";

TEST_CASE("split parts: a partly inlined function is on a stack once for each real call") {
  need_x86_64();
  Workspace workspace;
  build_demo(workspace, "gcc -O2 -g '-DAGAIN=work(on, n / 2)' '-DCALLS=work(on, 9); work(on, 5)'",
             "demo.c", kPartlyInlined);
  const std::uint64_t part = symbols_of(workspace, "demo").at("work.part.0").start;
  const std::uint64_t in_main = return_address(workspace, "main", "work.part.0");
  CHECK(stack_of(workspace, part, {in_main}) == "main;work");
  const std::uint64_t in_part = return_address(workspace, "work.part.0", "work.part.0");
  CHECK(stack_of(workspace, part, {in_part, in_part, in_main}) == "main;work;work;work");
}

TEST_CASE("split parts: one that was inlined back is no call, but inlined recursion is") {
  Workspace workspace;
  build_demo(workspace, "gcc -O2 -g -DAGAIN= '-DCALLS=work(0, 1)'", "demo.c", kPartlyInlined);
  const SymbolRange work = symbols_of(workspace, "demo").at("work");
  REQUIRE(llvm_symbolize(workspace, "demo", {work.start + work.size / 2}).begin()->second.size() ==
          2);
  sample_symbols(workspace, "^work$");
  CHECK(to_folded(workspace, "").self("demo;work") == work.size);

  // perf may print both of DWARF's frames under the name of the symbol.
  const std::string line = fmt::format("\t{:x} work+{:#x} ({})\n", work.start + work.size / 2,
                                       work.size / 2, workspace.path("demo"));
  workspace.write("in.txt", "demo 1 1.0: 7 cycles:\n" + line + line);
  CHECK(to_folded(workspace, "in.txt").self("work") == 7);
  CHECK(to_folded(workspace, "in.txt").inclusive("work;work") == 0);

  build_demo(workspace, "gcc -O3 -g", "demo.c",
             "volatile int s; static void down(int n) { if (n) down(n - 1); s += n; }\n"
             "int main(void) { down(s); }\n");
  sample_symbols(workspace, "down|^main$");
  CHECK(to_folded(workspace, "").inclusive("down;down") > 0);
}

}  // namespace test::split_parts
