#include "support/prelude.h"
#include "support/sampled_code.h"

namespace test::openmp {

constexpr std::string_view kTwoFunctions = R"(
  volatile int sink;
  namespace grid {
  [[gnu::noinline]] void smooth(long n) {
  #pragma omp parallel
    sink = n;
  #pragma omp parallel
    sink = sink / n;
  }
  }
  [[gnu::noinline]] void spawn(int n) {
  #pragma omp task
    sink = sink * n;
  }
  int main(int c, char**) { grid::smooth(c); spawn(c); })";

// The functions that the regions are named for, once for each region.
std::string owners_of_regions(Workspace& workspace) {
  Strings owners;
  for (const std::string& name : frames_with(workspace, "omp")) {
    const size_t region = name.find("::{omp region#");
    owners.push_back(name.substr(0, region));
  }
  return join(owners, " ");
}

TEST_CASE("openmp: each region is named for its function and apart from it") {
  need_x86_64();
  for (const std::string compiler : {"g++ -g", "g++", "clang++ -g", "clang++"}) {
    INFO(compiler);
    Workspace workspace;
    build_demo(workspace, compiler + " -O2 -fopenmp", "demo.cpp", kTwoFunctions);
    sample_symbols(workspace, "smooth|spawn|omp_(outlined|task_entry)");
    CHECK(owners_of_regions(workspace) == "grid::smooth grid::smooth spawn");
    CHECK(to_folded(workspace, "").self("demo;grid::smooth") ==
          symbols_of(workspace, "demo").at("_ZN4grid6smoothEl").size);
  }
}

TEST_CASE("openmp: regions of one symbol in two files stay apart") {
  need_x86_64();
  for (const std::string flags : {"-g", "-no-pie -fno-pie"}) {
    INFO(flags);
    Workspace workspace;
    workspace.write("b.c",
                    "extern volatile int s;\nvoid pressure(void) {\n"
                    "#pragma omp parallel for\nfor (int i = 0; i < 99; i++) s = s / 3;\n}\n");
    build_demo(workspace, "clang -O2 -fopenmp b.c " + flags, "a.c",
               "volatile int s; void pressure(void);\nvoid velocity(void) {\n"
               "#pragma omp parallel for\nfor (int i = 0; i < 99; i++) s = s + i;\n}\n"
               "int main(void) { velocity(); pressure(); }\n");
    sample_symbols(workspace, "omp_outlined");
    CHECK(owners_of_regions(workspace) == "pressure velocity");
  }
}

TEST_CASE("openmp: a region that is only printed is named for its function") {
  Workspace workspace;
  workspace.write("in.folded",
                  "_Z6smoothl._omp_fn.1 1\nstep(int) [clone ._omp_fn.0] 2\nsolve.omp_outlined 4\n");
  CHECK(to_folded(workspace, "in.folded").text() ==
        "smooth::{omp region#1} 1\nsolve::{omp region#0} 4\nstep::{omp region#0} 2\n");
}

}  // namespace test::openmp
