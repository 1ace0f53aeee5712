// Follows the recipes of docs/optimizing.md, as they are written there.
#include "support/prelude.h"

namespace test::end_to_end_optimizing {

// Runs the commands under a heading, and returns what they print on both streams. clang is that of
// LLVM 19.
std::string follow_recipe(Workspace& workspace, const std::string& heading) {
  const std::string page = read_file(source_dir() / "docs/optimizing.md");
  const std::string opening = "```sh\n";
  const std::size_t block = page.find(opening, page.find("\n## " + heading + "\n"));
  REQUIRE(block != std::string::npos);
  const std::size_t start = block + opening.size();
  workspace.write("recipe.sh", page.substr(start, page.find("```", start) - start));
  return workspace.must("PATH=/usr/lib/llvm-19/bin:$PATH bash -e recipe.sh 2>&1");
}

void write_app(Workspace& workspace, const std::string& vehicles) {
  need_tools({"clang++-19"});
  workspace.write(
      "app.cpp", replace_all(read_file(test_program("tolls.cpp")), "std::atoi(argv[1])", vehicles));
}

// checksum() has 24 multiplications.
void check_hot_call_is_inlined(Workspace& workspace, const std::string& plain,
                               const std::string& fast) {
  CHECK(workspace.must(fast) == workspace.must(plain));
  const auto stirs = [&](const std::string& program) {
    return std::ranges::count_if(
        disassemble(workspace, program, "_Z7collectPKPK7Vehiclej"),
        [](const Instruction& one) { return one.text.starts_with("imul"); });
  };
  CHECK(stirs(fast) >= stirs(plain) + 24);
}

TEST_CASE("optimizing: the recipe for clang inlines the hot call, and the gain can be measured") {
  need_x86_64();
  Workspace workspace;
  write_app(workspace, "1000000");
  follow_recipe(workspace, "clang");
  check_hot_call_is_inlined(workspace, "./app", "./app-fast");
  CHECK_CONTAINS(follow_recipe(workspace, "Measuring the gain"), "10 runs against 10");
}

TEST_CASE("optimizing: --record samples faster for a compiler, and repeated runs add up") {
  need_perf();
  need_tools({"valgrind"});
  Workspace workspace;
  write_app(workspace, "300000");
  workspace.must("clang++-19 -O2 -gdwarf-4 -fdebug-info-for-profiling app.cpp -o app");
  workspace.convert(
      "--record --recorder perf --keep kept.data -f llvm-profile -o app.prof -- ./app");
  const Strings attributes = split(workspace.must("perf evlist -F -i kept.data | head -1"), '=');
  CHECK(to_number(trim(attributes.back())) > 1000);

  const std::string repeated = "--record --recorder valgrind --repeat 2 -o - ";
  CHECK_CONTAINS(workspace.convert(repeated + "-f llvm-profile -- ./app"),
                 " _ZNK3Car4tollEj:540000 _ZNK5Lorry4tollEj:60000\n");
  CHECK_CONTAINS(workspace.convert(repeated + "-f bolt -- ./app"), " 540000 0\n");
}

TEST_CASE("optimizing: the recipe for CMake inlines the hot call") {
  need_x86_64();
  need_tools({"cmake", "make"});
  Workspace workspace;
  write_app(workspace, "1000000");
  workspace.write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\nadd_executable(app app.cpp)\n");
  follow_recipe(workspace, "CMake");
  check_hot_call_is_inlined(workspace, "plain/app", "fast/app");
}

TEST_CASE("optimizing: the recipe for cargo promotes the usual target of a trait's call") {
  need_x86_64();
  need_tools({"cargo"});
  Workspace workspace;
  workspace.write("Cargo.toml",
                  "[package]\nname = \"app\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
  workspace.write("src/main.rs", read_file(test_program("tolls.rs")));
  follow_recipe(workspace, "cargo");
  // The car's multiplication is in its own function, and in the copy that was inlined.
  CHECK(trim(workspace.must("objdump -d target/release/app | grep -c 'imul.*0x1234567'")) == "2");
}

TEST_CASE("optimizing: the recipe for BOLT gives a program with the same output") {
  need_tools({"valgrind"});
  need_file("/usr/lib/llvm-19/bin/llvm-bolt");
  Workspace workspace;
  write_app(workspace, "10000");
  const std::string said = follow_recipe(workspace, "BOLT");
  CHECK_CONTAINS(said, "traces mismatching disassembled function contents: 0 (0.0%)");
  CHECK_CONTAINS(said, "basic block reordering modified layout");
  CHECK(workspace.must("./app-fast") == workspace.must("./app"));
}

}  // namespace test::end_to_end_optimizing
