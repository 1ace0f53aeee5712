#include "support/chain_program.h"
#include "support/prelude.h"

// One program, built in many ways, gives one inline chain.
namespace test::build_matrix {

void check_builds(const Strings& compilers) {
  for (const std::string& compiler : compilers) {
    INFO(compiler);
    Workspace workspace;
    record_chain(workspace, compiler);
    check_chain(workspace);
  }
}

TEST_CASE("builds: gcc with DWARF 4 and 5 and LTO") {
  check_builds({"g++ -O2 -gdwarf-4 -no-pie", "g++ -O2 -gdwarf-5", "g++ -O2 -g -flto",
                "g++ -O2 -g -gdwarf64", "g++ -O2 -gdwarf-4 -fdebug-types-section"});
}

TEST_CASE("builds: clang with DWARF 4 and 5 and LTO") {
  need_tools({"ld.lld"});
  check_builds({"clang++ -O2 -gdwarf-4", "clang++-19 -O2 -gdwarf-5 -ffunction-sections",
                "clang++ -O2 -g -flto=thin -fuse-ld=lld"});
}

TEST_CASE("builds: gold and lld and mold") {
  need_tools({"ld.gold", "ld.lld", "mold"});
  check_builds({"g++ -O2 -g -fuse-ld=gold", "g++ -O2 -g -fuse-ld=lld", "g++ -O2 -g -fuse-ld=mold"});
}

TEST_CASE("builds: split DWARF") {
  check_builds({"g++ -O2 -gdwarf-4 -gsplit-dwarf", "g++ -O2 -gdwarf-5 -gsplit-dwarf"});
  Workspace workspace;
  compile(workspace, "clang++ -O2 -gdwarf-5 -gsplit-dwarf -c", "chain.cpp", "chain.o");
  workspace.must("clang++ chain.o -o chain");
  record(workspace, "--call-graph dwarf,2048 ./chain");
  check_chain(workspace);

  workspace.must("rm chain.dwo");
  const Result result = workspace.inlinegrind("--weight samples -f folded");
  check_all_work_in(parse_folded(result.out), "geo::work");
  CHECK_CONTAINS(result.err, "chain.dwo");
}

TEST_CASE("builds: a .dwp file is used or else named in a warning") {
  need_tools({"dwp", "pkg-config"});
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -gdwarf-4 -gsplit-dwarf");
  workspace.must("dwp -e chain && rm ./*.dwo");
  if (workspace.run("pkg-config --atleast-version=0.191 libdw").status == 0) {
    check_chain(workspace);
  } else {
    const Result result = workspace.inlinegrind("--weight samples -f folded");
    check_all_work_in(parse_folded(result.out), kChainWithoutInlines);
    CHECK_CONTAINS(result.err, "chain.dwp");
    CHECK_CONTAINS(result.err, "0.191");
  }
}

TEST_CASE("builds: compressed debug sections") {
  Workspace workspace;
  record_chain(workspace);
  workspace.must("mv chain plain");
  for (const std::string method : {"zlib", "zlib-gnu", "zstd"}) {
    INFO(method);
    workspace.must("objcopy --compress-debug-sections=" + method + " plain chain");
    check_chain(workspace);
  }
}

TEST_CASE("builds: dwz with a relative or absolute path to the shared file") {
  need_tools({"dwz"});
  for (const std::string link : {"common.debug", "$PWD/common.debug"}) {
    INFO(link);
    Workspace workspace;
    record_chain(workspace);
    workspace.must("cp chain twin && dwz -m common.debug -M " + link + " chain twin");
    REQUIRE(contains(workspace.must("readelf -SW chain"), ".gnu_debugaltlink"));
    check_chain(workspace);

    // Another program's shared file must lend no names.
    compile(workspace, "g++ -O2 -g", "names.cpp", "other");
    workspace.must("cp other twin && dwz -m common.debug other twin");
    const Result result = workspace.inlinegrind("--weight samples -f folded");
    check_all_work_in(parse_folded(result.out), "geo::work");
    CHECK_CONTAINS(result.err, "common.debug");
  }
}

TEST_CASE("builds: dwz with DWARF 5's supplementary file") {
  need_tools({"dwz"});
  Workspace workspace;
  record_chain(workspace);
  workspace.must("cp chain twin && dwz -5 -m common.debug chain twin");
  REQUIRE(contains(workspace.must("readelf -SW chain"), ".debug_sup"));
  check_chain(workspace);
}

TEST_CASE("builds: MiniDebugInfo names the functions of a stripped program") {
  need_tools({"xz"});
  Workspace workspace;
  record_chain(workspace);
  workspace.must(
      "objcopy --only-keep-debug chain mini && strip --strip-debug mini && xz mini && "
      "objcopy --strip-all --add-section .gnu_debugdata=mini.xz chain");
  check_all_work_in(to_folded(workspace, "--weight samples"), kChainWithoutInlines);
}

TEST_CASE("builds: discarded code lends no name and no line") {
  need_tools({"ld.gold", "ld.lld", "mold"});
  // The linker leaves this function's debug information at address 0, from where it covers the
  // code that remains.
  std::string unused =
      "volatile int sink;\nstatic inline void discarded_part(int n) { sink = n; }\n"
      "void discarded() {\n";
  for (int line = 0; line < 1500; ++line) {
    unused += fmt::format("  discarded_part({});\n", line);
  }
  unused += "}\n";
  Workspace workspace;
  workspace.write("unused.h", unused);
  compile(workspace, "g++ -O2 -g -ffunction-sections -include unused.h -c", "chain.cpp", "chain.o");
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    INFO(linker);
    workspace.must("g++ -Wl,--gc-sections chain.o -o chain -fuse-ld=" + linker);
    record(workspace, "--call-graph dwarf,2048 ./chain");
    check_chain(workspace);
    CHECK_LACKS(workspace.read("chain.cg"), "discarded");
    CHECK_LACKS(workspace.read("chain.cg"), "unused.h");
  }
}

TEST_CASE("builds: functions folded into one are all named") {
  need_tools({"ld.gold", "ld.lld"});
  for (const std::string linker : {"gold", "lld"}) {
    Workspace workspace;
    compile(workspace,
            "g++ -O2 -g -fno-ipa-icf -ffunction-sections -Wl,--icf=all -fuse-ld=" + linker,
            "twins.cpp", "twins");
    record(workspace, "--call-graph dwarf,2048 ./twins");
    const Folded folded = to_folded(workspace, "--weight samples");
    INFO(linker, "\n", folded.text());
    check_all_work_in(folded, "main;alpha | beta");
  }
}

TEST_CASE("builds: Rust in both manglings") {
  // Compilers that default to v0 accept "legacy" only as an unstable option.
  const std::map<std::string, std::string> options = {
      {"_ZN5chain3geo4work", "-Z unstable-options -C symbol-mangling-version=legacy"},
      {"_5chain3geo4work", "-C symbol-mangling-version=v0"}};
  need_tools({"rustc"});
  for (const auto& mangling : options) {
    Workspace workspace;
    compile(workspace, "env RUSTC_BOOTSTRAP=1 rustc -O -g " + mangling.second, "chain.rs", "chain");
    REQUIRE(contains(workspace.must("nm chain"), mangling.first));
    record(workspace, "--call-graph dwarf,2048 ./chain");
    const Folded folded = to_folded(workspace, "--weight samples");
    INFO(mangling.second, "\n", folded.text());
    check_all_work_in(folded, "chain::main;chain::drive;chain::geo::work;chain::geo::spin");
  }
}

}  // namespace test::build_matrix
