#include "support/prelude.h"
#include "support/sampled_code.h"

// Debug information that has a name's parts, or a path's, in unusual places.
namespace test::sparse_dwarf {

TEST_CASE("paths: a parent directory is that of the link's target") {
  Workspace workspace;
  workspace.write("real/hot.c",
                  "#include \"../lib/step.h\"\nint main(int c) { return step(c); }\n");
  workspace.write("lib/step.h", "volatile int s; static int step(int x) { return x * s; }\n");
  workspace.must("mkdir real/build && ln -s real/build link");
  for (const std::string version : {"4", "5"}) {
    workspace.must(fmt::format("cd link && gcc -O2 -gdwarf-{} ../hot.c -o {}", version,
                               quote(workspace.path("demo"))));
    sample_symbols(workspace, "^main$");
    const Callgrind graph = to_callgrind(workspace, "");
    CHECK(std::filesystem::equivalent(graph.function("main").file, workspace.path("real/hot.c")));
    CHECK(std::filesystem::equivalent(graph.function("step").file, workspace.path("lib/step.h")));
  }
}

TEST_CASE("names: a scope in a type unit is followed") {
  for (const std::string flags :
       {"-gdwarf-4", "-gdwarf-5", "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf",
        "-gdwarf-5 -gsplit-dwarf -ffunction-sections"}) {
    INFO(flags);
    Workspace workspace;
    // A member has no linkage name if a template argument is local.
    build_demo(workspace, "g++ -O2 -fdebug-types-section " + flags, "demo.cpp", R"(
      volatile int s;
      namespace { struct Local {}; }
      namespace ns {
      struct A {
        int n;
        template <class T> int f(T) { return n * s; }
        struct B { int m; template <class T> int g(T) { return m / s; } };
      };
      }
      [[gnu::noinline]] int first(ns::A a) { return a.f(Local()) + 1; }
      int main(int c, char**) { return first({c}) + ns::A::B{c}.g(Local()); })");
    sample_symbols(workspace, "^main$|first");
    CHECK_NAMES(frames_with(workspace, "::", "--short-names --strict"), "ns::A::f", "ns::A::B::g");
  }
}

TEST_CASE("names: instances stay apart under -gsimple-template-names") {
  for (const std::string flags : {"-gsce", "-ggdb"}) {
    INFO(flags);
    Workspace workspace;
    build_demo(workspace, "clang++-19 -O2 -gsimple-template-names " + flags, "demo.cpp", R"(
      volatile int s;
      template <int N> [[gnu::noinline]] int run_called() { return N * s; }
      template <int N> int run_inlined() { return N / s; }
      template <class T> struct Box { [[gnu::noinline]] static T run() { return s + sizeof(T); } };
      int main() {
        return run_called<3>() + run_called<5>() + run_inlined<7>() + run_inlined<9>() +
               Box<int>::run() + Box<long>::run();
      })");
    sample_symbols(workspace, "^main$|run");
    CHECK_NAMES(frames_with(workspace, "run"), "run_called<3>", "run_called<5>", "run_inlined<7>",
                "run_inlined<9>", "Box<int>::run", "Box<long>::run");
  }
}

}  // namespace test::sparse_dwarf
