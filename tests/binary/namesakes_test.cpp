#include "support/prelude.h"
#include "support/sampled_code.h"

// Different functions stay apart where the debug information gives them one name.
namespace test::namesakes {

TEST_CASE("namesakes: lambdas on one line are told apart by their columns") {
  const std::string calls =
      "  return both(c, [](int x) { return x * s; }, [](int x) { return x / s; });";
  const std::string common =
      "volatile int s;\n"
      "template <class F, class G> inline int both(int n, F f, G g) { return f(n) ^ g(n); }\n"
      "int main(int c, char**) {\n";
  // GCC gives the column at which the captures end.
  const auto at = [](size_t index) {
    return fmt::format("main::{{lambda:4:{}}}::operator()", index + 1);
  };
  Workspace workspace;
  build_demo(workspace, "g++ -O2 -g", "demo.cpp", common + calls + "\n}\n");
  sample_symbols(workspace, "^main$");
  CHECK_NAMES(frames_with(workspace, "operator()"), at(calls.find(']')), at(calls.rfind(']')));

  // The lambdas of one macro share their column too.
  build_demo(workspace, "g++ -O2 -g", "demo.cpp",
             common + "#define BOTH " + calls + "\n  BOTH\n}\n");
  sample_symbols(workspace, "^main$");
  CHECK(frames_with(workspace, "operator()").size() == 2);
}

TEST_CASE("namesakes: with line tables only their lines tell C++ functions apart") {
  Workspace workspace;
  build_demo(workspace, "clang++ -O2 -gline-tables-only", "demo.cpp",
             "volatile int s;\n"
             "namespace fast { inline int mix(int x) { return x * s; } }\n"
             "namespace slow { inline int mix(int x) { return x / s; } }\n"
             "struct A { static int size() { return s + 1; } };\n"
             "struct B { static int size() { return s * 3; } };\n"
             "inline int alone(int x) { return x ^ s; }\n"
             "int main(int c, char**) {\n"
             "  return fast::mix(c) + slow::mix(c) + A::size() * B::size() + alone(c) * alone(2);\n"
             "}\n");
  sample_symbols(workspace, "^main$");
  CHECK_NAMES(frames_with(workspace, ""), "demo", "main", "mix [demo.cpp:2]", "mix [demo.cpp:3]",
              "size [demo.cpp:4]", "size [demo.cpp:5]", "alone");
}

TEST_CASE("namesakes: a note says when line tables leave it open") {
  Workspace workspace;
  build_demo(
      workspace, "clang++ -O2 -gline-tables-only", "demo.cpp",
      "volatile int s;\n"
      "int main(int c, char**) { return [&] { return c * s; }() + [&] { return c / s; }(); }\n");
  sample_symbols(workspace, "^main$");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded").err, "line tables only");
}

TEST_CASE("namesakes: with line tables only Rust's closures stay apart") {
  Workspace workspace;
  need_tools({"rustc"});
  const std::string lines_only =
      contains(workspace.must("rustc -C help"), "line-tables-only") ? "line-tables-only" : "1";
  build_demo(workspace, "rustc -O -C debuginfo=" + lines_only, "demo.rs",
             "fn read(x: &u64) -> u64 { unsafe { std::ptr::read_volatile(x) } }\n"
             "fn cheap(n: u64) -> u64 { (0..n).map(|x| x * read(&n)).sum() }\n"
             "fn costly(n: u64) -> u64 { (0..n).map(|x| (x ^ 5) % (read(&n) | 1)).sum() }\n"
             "fn main() { let n = read(&9); std::process::exit((cheap(n) ^ costly(n)) as i32) }\n");
  sample_symbols(workspace, "4demo");
  const Folded folded = to_folded(workspace, "");
  const auto closure_in = [&](const std::string& function) {
    for (const auto& [stack, weight] : folded.stacks) {
      const Strings frames = split(stack, ';');
      for (size_t index = frames.size(); contains(stack, function) && index-- > 1;) {
        if (frames[index].ends_with("read")) return frames[index - 1];
      }
    }
    return std::string();
  };
  INFO(folded.text());
  CHECK_CONTAINS(closure_in("cheap"), "closure");
  CHECK_CONTAINS(closure_in("costly"), "closure");
  CHECK(closure_in("cheap") != closure_in("costly"));
}

TEST_CASE("namesakes: a Fortran procedure has one name whether it is inlined or not") {
  for (const std::string flags : {"-fno-inline", "-flto", "-flto -fno-inline"}) {
    INFO(flags);
    Workspace workspace;
    build_demo(workspace, "gfortran -O2 -g " + flags, "demo.f90", R"(
      subroutine relax(s, n)
        real(8) s
        do i = 1, n; s = s + 1 / (1 + s * s + i); end do
      end subroutine
      program driver
        real(8) :: s = 0
        call relax(s, 50000000)
        print *, s
      end program)");
    sample_symbols(workspace, "relax|MAIN|^main$");
    CHECK_NAMES(frames_with(workspace, "relax"), "relax");
    CHECK_NAMES(frames_with(workspace, "driver"), "driver");
  }
}

TEST_CASE("namesakes: type units in a split file give a function its scopes") {
  for (const std::string flags : {"-gdwarf-4", "-gdwarf-4 -gz", "-gdwarf-5"}) {
    INFO(flags);
    Workspace workspace;
    build_demo(workspace, "g++ -O2 -gsplit-dwarf -fdebug-types-section " + flags, "demo.cpp", R"(
      volatile long sink;
      namespace ns {
      struct A { int a; template <class T> void f() { sink = sink + 1; } };
      struct G { A a; struct In { int i; template <class T> void f() { sink = sink * 3; } } in; };
      }
      ns::G g;
      namespace { struct Tag {}; }
      int main() { g.a.f<Tag>(); g.in.f<Tag>(); })");
    sample_symbols(workspace, "^main$");
    CHECK_NAMES(frames_with(workspace, "f<"), "ns::A::f<(anonymous namespace)::Tag>",
                "ns::G::In::f<(anonymous namespace)::Tag>");
  }
}

TEST_CASE("namesakes: aliases have one name, and functions that the compiler folded have all") {
  Workspace workspace;
  workspace.write("exports", "{ global: run; local: *; };\n");
  build_demo(workspace, "gcc -O2 -g -shared -fPIC -Wl,--version-script=exports", "demo.c", R"(
    #define F __attribute__((noinline)) void
    volatile int s;
    F __map(int n) { s = n; }
    void map(int) __attribute__((weak, alias("__map")));
    void map64(int) __attribute__((weak, alias("__map")));
    F find(int n) { s = n * 3; }
    void find_first(int) __attribute__((alias("find")));
    static F alpha(int n) { for (int i = 0; i < n; i++) s += i; }
    static F beta(int n) { for (int i = 0; i < n; i++) s += i; }
    void run(int n) { alpha(n); beta(n + 1); })");
  sample_symbols(workspace, "^(map|find|alpha)$");
  CHECK_NAMES(frames_with(workspace, ""), "demo", "map", "find", "alpha | beta");
}

}  // namespace test::namesakes
