#include <random>

#include "support/chain_program.h"
#include "support/prelude.h"

// Binaries that are not what was recorded.
namespace test::binary_distrust {

TEST_CASE("a rebuilt binary is never used and the warning names it") {
  // A compressed recording has no table of build ids.
  for (const auto& [link_options, perf_options] :
       {std::pair{"", ""}, {"", "-z --buildid-mmap"}, {"", "-z"}, {"-Wl,--build-id=none", ""}}) {
    const std::string compiler = std::string("g++ -O2 -g ") + link_options;
    const std::string options = perf_options;
    INFO(compiler, " recorded with ", options);
    Workspace workspace;
    record_chain(workspace, compiler, options);
    check_chain(workspace);
    compile(workspace, compiler + " -DROUNDS=5", "chain.cpp", "rebuilt");
    workspace.must("mv rebuilt chain");

    const Result result = workspace.inlinegrind("--weight samples -f folded");
    CHECK(result.status == 0);
    CHECK_LACKS(result.out, "geo::");
    check_all_work_in(parse_folded(result.out), "[chain]");
    CHECK_CONTAINS(result.err, workspace.path("chain") + " does not match");
  }
}

TEST_CASE("a binary that is cut short or is no regular file costs only its symbols") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.must("mv chain whole");
  for (const std::string damage :
       {": >chain", "head -c 40 whole >chain", "head -c 2000 whole >chain", "echo text >chain",
        "mkdir chain", "mkfifo chain", "ln -s chain chain"}) {
    INFO(damage);
    workspace.must("rm -rf chain && " + damage);
    CHECK(to_folded(workspace, "").text() == "chain;[chain];[chain] 1\n");
  }
}

TEST_CASE("random damage to a binary never costs the run") {
  Workspace workspace;
  record_chain(workspace);
  const std::uint64_t total = to_folded(workspace, "").total();
  const std::string whole = workspace.read("chain");
  // The unwind tables, debug sections, symbols and section headers lie in the second half.
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::string damaged = whole;
    for (std::uint32_t count = 0; count < 5 + 4 * seed; ++count) {
      damaged[whole.size() - 1 - random() % (whole.size() * 3 / 5)] = static_cast<char>(random());
    }
    workspace.write("chain", damaged);
    INFO("seed ", seed);
    CHECK(to_folded(workspace, "").total() == total);
  }
}

// An assembly program whose `main` holds `depth` inlined calls, one within the other.
std::string nested_inlines(int depth) {
  return fmt::format(R"(
    .text
    .globl main
    .type main, @function
main: ret
    .size main, . - main
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0              # unit: low_pc, high_pc
    .byte 2, 0x2e, 1, 3, 8, 0x11, 1, 0x12, 0x0b, 0, 0        # subprogram: name, low_pc, high_pc
    .byte 3, 0x1d, 1, 3, 8, 0x11, 1, 0x12, 0x0b, 0, 0, 0     # inlined subroutine: the same
    .section .debug_info
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8
    .byte 1; .quad main; .byte 1
    .byte 2; .asciz "main"; .quad main; .byte 1
    .rept {0}
    .byte 3; .asciz "nested"; .quad main; .byte 1
    .endr
    .zero {0} + 2
2:  .section .note.GNU-stack, "", @progbits
)",
                     depth);
}

TEST_CASE("deep DWARF nesting is followed up to a limit and then costs only the inlines") {
  need_tools({"gcc"});
  for (const int depth : {300, 4000}) {
    Workspace workspace;
    workspace.write("nested.s", nested_inlines(depth));
    workspace.must("gcc -no-pie nested.s -o nested");
    PerfDataBuilder builder;
    builder.map_binary(workspace, "nested");
    builder.sample({.ip = symbols_of(workspace, "nested").at("main").start});
    workspace.write("perf.data", builder.file());
    const Result result = workspace.inlinegrind("-f folded");
    CHECK(result.status == 0);
    CHECK(parse_folded(result.out).inclusive("main") == 1);
    if (depth == 300) {
      CHECK(split(result.out, ';').size() == 302);
    } else {
      CHECK(split(result.out, ';').size() < 2000);
      CHECK_CONTAINS(result.err, workspace.path("nested"));
    }
  }
}

}  // namespace test::binary_distrust
