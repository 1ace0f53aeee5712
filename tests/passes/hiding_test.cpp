#include "support/placed_stacks.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::passes_hiding {

const std::string kStart = "_start;__libc_start_main|csu/libc-start.c|1|2|/usr/lib/libc.so.6;";
const std::string kMain = kStart + "main|/home/ann/shop/src/main.cpp|3|7";

void write_shop(Workspace& workspace) {
  workspace.write("in.xml",
                  placed_stacks(
                      {
                          {kMain + ";+std::sort|/usr/include/c++/12/bits/stl_algo.h|1|2", 1},
                          {kMain + ";sort_loop|/usr/include/c++/12/bits/stl_algo.h|8|9"
                                   ";+by_price|/home/ann/shop/include/item.h|4|5",
                           2},
                          {kMain + ";parse|/home/ann/shop/third_party/json/json.h|1|2", 4},
                          {kMain + ";solve|/home/ann/conda/include/solver/lu.h|1|2", 8},
                          {kMain + ";plug|/home/ann/shop/plug/plug.c|1|2|/home/ann/shop/libplug.so"
                                   ";qsort||||/usr/lib/libc.so.6;schedule||||[kernel.kallsyms]",
                           16},
                          {"_dl_start||||/lib64/ld-linux-x86-64.so.2", 32},
                      },
                      {.thread = "shop"}));
}

TEST_CASE("--mine: library frames fold into their callers, and callbacks stay") {
  Workspace workspace;
  write_shop(workspace);
  const Result result = workspace.inlinegrind("--mine in.xml -f folded");
  CHECK(result.out == "shop 32\nshop;main 13\nshop;main;by_price 2\nshop;main;plug 16\n");
  CHECK_CONTAINS(result.err, "own code is 3 source files under /home/ann/shop/; 50.8% of the cost");
  CHECK(to_folded(workspace, "--mine in.xml --context").self("main:main.cpp:7") == 13);
}

TEST_CASE("--mine=DIR: own code is what lies there") {
  Workspace workspace;
  write_shop(workspace);
  CHECK(to_folded(workspace, "in.xml --mine=/home/ann/shop/third_party --mine=/home/ann/conda/")
            .text() == "shop 51\nshop;parse 4\nshop;solve 8\n");
  const Result none = workspace.inlinegrind("in.xml -f folded --mine=/home/ann/sho");
  CHECK(none.status == 1);
  CHECK_CONTAINS(none.err, "--mine");

  workspace.write(
      "here.xml",
      placed_stacks({{"f|" + workspace.path("src/f.c") + ";g|/else/g.c;h|../lib/h.c", 1}}));
  CHECK(to_folded(workspace, "here.xml --mine=.").text() == "f 1\n");
}

TEST_CASE("--mine: without files it goes by modules and names") {
  Workspace workspace;
  workspace.write("in.folded", "_start;main;std::sort;less 1\nmain;<alloc::Vec as Drop>::drop 2\n");
  CHECK(to_folded(workspace, "in.folded --mine").text() == "main 2\nmain;less 1\n");
  const std::string python = "run||||/usr/bin/python3";
  workspace.write("extension.xml", placed_stacks({{python + ";mul||||/work/fast.so", 1}}));
  CHECK(to_folded(workspace, "extension.xml --mine").text() == "mul 1\n");
  workspace.write("alone.xml", placed_stacks({{python + ";read||||/lib/libc.so.6", 1}}));
  CHECK(to_folded(workspace, "alone.xml --mine").text() == "run 1\n");
}

TEST_CASE("filters: --show, --hide-file and --hide-module keep the total") {
  Workspace workspace;
  write_shop(workspace);
  CHECK(to_folded(workspace, "in.xml --show '^main$|sort$'").text() ==
        "shop 32\nshop;main 14\nshop;main;qsort 16\nshop;main;std::sort 1\n");
  const Folded files = to_folded(workspace, "in.xml --hide-file '^stl_|^/home/ann/conda/'");
  CHECK(files.self("main") == 9);
  CHECK(files.self("main;by_price") == 2);
  const Folded modules = to_folded(workspace, "in.xml --hide-module '^libc|kernel'");
  CHECK(modules.self("_start;main;plug") == 16);
  CHECK(modules.total() == 63);
}

TEST_CASE("filters: a pattern finds a function under Valgrind's marks for recursion and callers") {
  Workspace workspace;
  for (const std::string name : {"f'2", "f(int)'2", "int f<int>(int)'2", "long f<long>()'g'main"}) {
    INFO(name);
    workspace.write(
        "in",
        fmt::format("events: Ir\nfn=main\n0 1\ncfn={0}\ncalls=1 0\n0 5\nfn={0}\n0 5\n", name));
    CHECK(to_folded(workspace, "in --hide '^f$'").text() == "main 6\n");
  }
}

TEST_CASE("filters: --merge-threads leaves one root") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded("a;work 1\nb;work 2\n")));
  CHECK(to_folded(workspace, "in.txt --merge-threads").text() == "work 3\n");
  CHECK(to_xml(workspace, "in.txt --merge-threads").samples.size() == 1);
}

TEST_CASE("filters: --collapse-recursion keeps one round, and what merely comes again") {
  Workspace workspace;
  workspace.write("in.folded",
                  "main;f;f;f;x 1\nmain;f;x 2\nmain;a;b;a;b;a;b;y 4\nmain;call;p;call;q 8\n");
  CHECK(to_folded(workspace, "in.folded --collapse-recursion").text() ==
        "main;a;b;y 4\nmain;call;p;call;q 8\nmain;f;x 3\n");

  workspace.write("in.xml", placed_stacks({{"f|a.c|1|2;+g|a.c|5|6;f|a.c|1|2;+g|a.c|5|7", 1},
                                           {"f|a.c|1|3;+f|a.c|1|4;+h|a.c|8|9", 2}}));
  CHECK(to_folded(workspace, "in.xml --collapse-recursion --context --mark-inlines").text() ==
        "f:a.c:2;g:a.c:7_[i] 1\nf:a.c:4;h:a.c:9_[i] 2\n");
}

TEST_CASE("filters: collapsing recursion changes no function's costs, and makes up no call") {
  Workspace workspace;
  for (const std::uint32_t seed : {1, 2, 3}) {
    const Folded stacks = random_stacks(seed, 3, 60, 14);
    workspace.write("in.folded", stacks.text());
    const Folded collapsed = to_folded(workspace, "in.folded --collapse-recursion");
    for (const auto& [stack, weight] : collapsed.stacks) {
      const Strings frames = split(stack, ';');
      for (std::size_t at = 1; at < frames.size(); ++at) {
        CHECK(frames[at] != frames[at - 1]);
        CHECK(stacks.inclusive(frames[at - 1] + ";" + frames[at]) > 0);
        CHECK(collapsed.inclusive(frames[at]) == stacks.inclusive(frames[at]));
        CHECK(collapsed.self(frames[at]) == stacks.self(frames[at]));
      }
    }
  }
}

}  // namespace test::passes_hiding
