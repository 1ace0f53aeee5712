// Heap profiles that are written out here, for what real profilers do only now and then.
#include <algorithm>
#include <cmath>

#include "support/prelude.h"

namespace test::heap_files {

// main calls a and b. a holds 100 and 50 bytes, of which the 100 are freed, and then b takes 120.
// So the peak is 170, of which a has 50.
const std::string kHeaptrack =
    "v 10400 3\nX ./demo --secret\nI 1000 1000\n"
    "s 9 /opt/demo\ns 4 main\ns 1 a\ns 1 b\ns 6 demo.c\n"
    "i 1000 1 2 5 9\ni 1100 1 3 5 2\ni 1200 1 4 5 5\nt 1 0\nt 2 1\nt 3 1\n"
    "a 64 2\na 32 2\na 78 3\n+ 0\n+ 1\n- 0\nc a\nR 1\n+ 2\n- 2\nc 14\nR 1\n\n# strings: 5\n# ips: "
    "3\n";

std::string snapshot(int bytes, const std::string& kind, const std::string& tree = "") {
  return fmt::format(
      "#-----------\nsnapshot=0\n#-----------\ntime=5\nmem_heap_B={}\nmem_heap_extra_B=0\n"
      "mem_stacks_B=0\nheap_tree={}\n{}",
      bytes, kind, tree);
}

std::string tree_of(int bytes, const std::string& function) {
  return fmt::format("n1: {0} (heap allocation functions)\n n0: {0} 0x10: {1} (demo.c:3)\n", bytes,
                     function);
}

const std::string kMassifHeader = "desc: (none)\ncmd: ./demo --secret\ntime_unit: i\n";
const std::string kMassif = kMassifHeader + snapshot(40, "detailed", tree_of(40, "early")) +
                            snapshot(90, "peak", tree_of(90, "most")) +
                            snapshot(10, "detailed", tree_of(10, "late"));

std::string dhat_of(const Strings& leaf_first) {
  Strings indices;
  for (std::size_t index = 1; index <= leaf_first.size(); ++index)
    indices.push_back(std::to_string(index));
  return fmt::format(
      R"({{"dhatFileVersion":2,"mode":"heap","bklt":true,"cmd":"./demo --secret","pps":[{{"tb":9,)"
      R"("tbk":1,"gb":9,"eb":0,"ebk":0,"fs":[{}]}}],"ftbl":["[root]","{}"]}})",
      join(indices, ","), join(leaf_first, "\",\""));
}

std::string jemalloc_of(int blocks, int size) {
  return fmt::format(
      "heap_v2/524288\n  t*: 1: 1 [0: 0]\n@ 0x1010 0x1100\n  t*: {0}: {1} [0: 0]\n"
      "  t0: {0}: {1} [0: 0]\n\nMAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 08:01 7 /opt/demo\n",
      blocks, std::int64_t{blocks} * size);
}

Result convert(const std::string& text, const std::string& options = "-f folded") {
  Workspace workspace;
  workspace.write("in", text);
  return workspace.inlinegrind(options + " in");
}

TEST_CASE("heap files: the peak is one moment, and not the sum of each stack's own peak") {
  const Result result = convert(kHeaptrack, "--strict -f folded");
  CHECK(result.out == "main;a 50\nmain;b 120\n");
  CHECK(convert(kHeaptrack, "-f folded --event-filter temporary_objects").out == "main;b 1\n");
  CHECK(lines(convert(kHeaptrack, "-f report").out).at(0) ==
        "Heap: peak 170 B, leaked 50 B in 1 block, allocated 270 B in 3 blocks");
}

TEST_CASE("heap files: arguments stay private, and may have several lines") {
  const std::string lined = replace_all(kHeaptrack, "--secret", "-c --secret\n+ 1\nimport os");
  CHECK(convert(lined).out == convert(kHeaptrack).out);
  for (const std::string& text : {lined, kMassif, dhat_of({"0x1: f (a.c:1)"})}) {
    const std::string written = convert(text, "-f callgrind -o -").out;
    CHECK_CONTAINS(written, "cmd: ./demo\n");
    CHECK_LACKS(written, "secret");
  }
}

TEST_CASE("heap files: what is in use is called leaked only if the program was seen to end") {
  const std::string stopped = replace_all(kHeaptrack, "c 14\nR 1\n", "");
  const Result result = convert(stopped, "-f report");
  CHECK_CONTAINS(result.out, "in use 50 B");
  CHECK_CONTAINS(result.err, "stops before the exit of the program");
  CHECK_LACKS(convert(kMassif, "-f report").out, "leaked");
}

TEST_CASE("heap files: Massif's snapshots are not added up") {
  CHECK(convert(kMassif).out == "most 90\n");
  CHECK(convert(kMassif, "-f folded --event-filter inuse_space").out == "late 10\n");
  // A heap that only grows has no peak marked, or one that is passed later.
  CHECK(convert(replace_all(kMassif, "=peak", "=detailed")).out == "most 90\n");
  CHECK(convert(kMassif + snapshot(200, "detailed", tree_of(200, "end"))).out == "end 200\n");
  CHECK_CONTAINS(convert(kMassif + snapshot(200, "empty")).err, "the heap reached 200 B");
}

TEST_CASE("heap files: what Massif sums under its threshold keeps its bytes") {
  const Result result = convert(
      kMassifHeader + snapshot(100, "peak",
                               "n2: 100 (heap allocation functions)\n"
                               " n2: 90 0x10: f (demo.c:3)\n  n0: 60 0x20: main (demo.c:9)\n"
                               "  n0: 30 in 4 places, all below massif's threshold (1.00%)\n"
                               " n0: 10 in 1 place, below massif's threshold (1.00%)\n"));
  CHECK(result.out == "[truncated];[below Massif's threshold] 10\n[truncated];f 30\nmain;f 60\n");
  CHECK_CONTAINS(result.err, "--threshold=0");
}

TEST_CASE("heap files: frames of one address are inlined, unless they are recursion") {
  const std::string text = dhat_of({"0x10: g (a.h:2)", "0x10: f(int) (a (old).c:5)",
                                    "0x10: g (a.h:2)", "0x10: f(int) (a (old).c:5)",
                                    "0x20: ??? (in /opt/lib.so)", "0x30: (below main) (s.c:1)"});
  CHECK(convert(text).out == "(below main);[lib.so];f;g;f;g 9\n");
  CHECK(convert(text, "-f folded --no-inline").out == "(below main);[lib.so];f;f 9\n");
  CHECK_CONTAINS(convert(text, "-f report").out, "a (old).c:5");
  CHECK(convert(dhat_of({"0x1: UnknownInlinedFun (a.h:2)", "0x1: f() [clone .isra.0] (a.c:5)"}))
            .out == "f 9\n");
}

TEST_CASE("heap files: an inlined function does not take its caller for its scope") {
  const auto name_in = [](const std::string& outer, const std::string& inner) {
    const std::string text = fmt::format(
        "v 10500 3\nX ./demo\nI 1000 1000\ns 9 /opt/demo\ns {:x} {}\ns {:x} {}\ns 6 demo.c\n"
        "i 1000 1 3 4 2 2 4 9\nt 1 0\na 8 1\n+ 0\n",
        outer.size(), outer, inner.size(), inner);
    return split(words(convert(text).out).at(0), ';').back();
  };
  CHECK(name_in("swell()", "swell()::obtain") == "obtain");
  CHECK(name_in("main", "main::obtain") == "obtain");
  CHECK(name_in("main", "main::Local::get") == "main::Local::get");
  CHECK(name_in("app::run", "app::run::helper") == "app::run::helper");
}

TEST_CASE("heap files: DHAT's depth counts the allocator, whether it is shown or not") {
  const auto is_cut_off = [](Strings frames, int callers) {
    for (int caller = 0; caller < callers; ++caller)
      frames.push_back(fmt::format("0x1{0:02}: f{0} (a.c:1)", caller));
    return contains(convert(dhat_of(frames)).out, "[truncated]");
  };
  for (const Strings& allocator : {Strings(), Strings{"0x1: malloc (vg_replace_malloc.c:381)"}}) {
    CHECK(is_cut_off(allocator, 11));
    CHECK_FALSE(is_cut_off(allocator, 10));
    CHECK_FALSE(is_cut_off(allocator, 12));
  }
}

TEST_CASE("heap files: allocators fold into their caller, and look-alikes stay") {
  const auto leaf_under_main = [](Strings leaf_first) {
    leaf_first.emplace_back("0x99: main (a.c:9)");
    return convert(dhat_of(leaf_first)).out;
  };
  for (const Strings& allocator : std::vector<Strings>{
           {"0x1: prof_backtrace (prof.c:1)", "0x2: _rjem_je_malloc_default (jemalloc.c:1)"},
           {"0x1: ??? (in /lib/libjemalloc.so.2)"},
           {"0x1: operator new[](unsigned long, std::nothrow_t const&) (new.cc:1)"},
           {"0x1: __GI___libc_realloc (malloc.c:1)"},
           {"0x1: <dhat::Alloc as core::alloc::global::GlobalAlloc>::alloc (src/lib.rs:1:9)",
            "0x2: __rust_alloc (main.rs:1:1)",
            "0x99: alloc::alloc::exchange_malloc (alloc.rs:1:1)"}}) {
    INFO(allocator[0]);
    CHECK(leaf_under_main(allocator) == "main 9\n");
  }
  CHECK(leaf_under_main({"0x1: Pool::malloc(int) (pool.c:1)"}) == "main;Pool::malloc 9\n");
  CHECK(leaf_under_main({"0x1: allocate (pool.h:1)"}) == "main;allocate 9\n");
  CHECK(leaf_under_main({"0x1: start (a.c:1)", "0x2: dlopen (in /lib/libheaptrack_preload.so)"}) ==
        "main;dlopen;start 9\n");
  CHECK(convert(dhat_of({"0x1: malloc (a.c:1)"})).out == "malloc 9\n");
}

TEST_CASE("heap files: a sum of several heaps says so, also after it was stored") {
  Workspace workspace;
  workspace.write("a", kHeaptrack);
  workspace.write("b", kMassif);
  workspace.write("time", "main;malloc 7\n");
  CHECK_CONTAINS(workspace.inlinegrind("-o sum.pb.gz a b").err, "heaps of 2 inputs are added up");
  CHECK_CONTAINS(workspace.convert("-f report sum.pb.gz"), "sum of peaks 260 B, in use 60 B");
  for (const char* inputs : {"a time", "a --base b", "a a --base b --base b"})
    CHECK_LACKS(workspace.inlinegrind(std::string("-f json ") + inputs).err, "added up");
  const XmlProfile mixed = to_xml(workspace, "a time");
  CHECK(std::ranges::count(mixed.functions, "malloc",
                           [](const auto& entry) { return entry.second.name; }) == 1);
}

TEST_CASE("heap files: a sampled profile has the noise of its samples") {
  Workspace workspace;
  const auto gate = [&](int before, int after, int size, const std::string& event) {
    workspace.write("old", jemalloc_of(before, size));
    workspace.write("new", jemalloc_of(after, size));
    return workspace.inlinegrind("-f json --fail-above 5 --base old new --event-filter " + event)
        .status;
  };
  for (const char* event : {"inuse_space", "inuse_objects"}) {
    INFO(event);
    // Ten samples against twelve prove nothing, unless the blocks are too large to be missed.
    CHECK(gate(10, 12, 64, event) == 4);
    CHECK(gate(10, 12, 64 << 20, event) == 3);
    CHECK(gate(10'000, 12'000, 64, event) == 3);
    CHECK(gate(10'000, 10'100, 64, event) == 0);
  }
  CHECK(parse_folded(convert(jemalloc_of(3, 524288)).out).total() ==
        std::llround(3 * 524288 / (1 - std::exp(-1.0))));
}

TEST_CASE("heap files: a cut file gives what is whole with a warning, or an error") {
  const std::string go = read_file(test_input("go-text.heap"));
  CHECK(convert(go, "--strict -f folded").out ==
        "main.main;main.fill 8192\nmain.main;main.index 4096\n");
  const auto cut_at = [](const std::string& text, const std::string& last) {
    REQUIRE(contains(text, last));
    return convert(text.substr(0, text.rfind(last) + last.size()));
  };
  for (const auto& [result, stacks] : std::vector<std::pair<Result, std::string>>{
           {cut_at(kHeaptrack, "R 1\n+ 2"), "main;a 150\n"},
           {cut_at(kHeaptrack, "c a\nR 1\n"), "main;a 150\n"},
           {cut_at(kMassif, "n1: 90 (heap allocation functions)\n"), "early 40\n"},
           {cut_at(kMassif, "0x10: mo"), "early 40\n"},
           {cut_at(dhat_of({"0x1: f (a.c:1)", "0x2: main (a.c:2)"}), "0x2: ma"), "[unknown];f 9\n"},
           {cut_at(go, "main.go:30\n\n"), "main.main;main.fill 8192\n"},
           {cut_at(go, "main.go:21\n"), "[truncated];main.index 4096\nmain.main;main.fill 8192\n"},
           {cut_at(jemalloc_of(1, 64 << 20), "  t0: 1"), "[unknown];[unknown] 67108864\n"}}) {
    CHECK(result.out == stacks);
    CHECK_CONTAINS(result.err, "cut short");
  }
  CHECK(cut_at(dhat_of({"f"}), "\"gb\":9").status == 1);
}

TEST_CASE("heap files: damage is an error with its place") {
  std::string deep = "v 10400 3\nX a\nI 1 1\n";
  for (int caller = 0; caller <= 100'000; ++caller) deep += fmt::format("t 0 {:x}\n", caller);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {replace_all(kHeaptrack, "t 3 1", "t 3 7"), "line 14: stack 7 is used but not defined"},
           {replace_all(kHeaptrack, "+ 1", "+ 1z"), "line 19: the line"},
           {replace_all(kHeaptrack, "10400 3", "20000 4"), "line 1: this is version 4"},
           {replace_all(kHeaptrack, "a 64 2", "a 7fffffffffffffff 2"), "line 19: costs overflow"},
           {kHeaptrack + kHeaptrack, "another recording begins here"},
           {deep, "deeper than the limit"},
           {replace_all(kMassif, "n0: 90", "n0: 91"), "line 23: the callers of a node have more"},
           {kMassif + kMassif, "another profile begins here"},
           {replace_all(dhat_of({"f"}), "[1]", "[2]"), "frame 2 is used"},
           {replace_all(dhat_of({"f"}), "\"tb\":9", "\"tb\":-9"), "offset "},
           {replace_all(jemalloc_of(1, 8), "0x1100", "0x11g0"), "line 3: "},
           {jemalloc_of(1, 8) + jemalloc_of(1, 8), "another heap profile begins here"}}) {
    const Result result = convert(text);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, message);
  }
  CHECK_CONTAINS(convert(replace_all(kHeaptrack, "- 2\n", "- 2\n- 2\n")).err,
                 "line 25: a block is freed that was not allocated");
}

TEST_CASE("heap files: the corpus has its totals, and keeps them when it is stored") {
  const std::map<std::string, Strings> events = {
      {"allocations", {"alloc_objects"}},
      {"allocated bytes", {"alloc_space"}},
      {"leaked bytes", {"inuse_space"}},
      {"total bytes or units", {"alloc_space", "copied_space", "units"}},
      {"total blocks or events", {"alloc_objects", "copies", "occurrences"}},
      {"bytes at peak", {"peak_space"}},
      {"heap bytes at peak", {"peak_space"}},
      {"estimated bytes in use", {"inuse_space"}},
      {"sampled bytes in use", {}}};
  for (const char* folder : {"heaptrack", "dhat", "massif", "jemalloc"}) {
    const std::filesystem::path directory = need_corpus(folder);
    const Strings rows = lines(read_file(directory / "expected.tsv"));
    REQUIRE(rows.size() > 1);
    std::map<std::string, std::vector<XmlProfile>> profiles;
    for (std::size_t row = 1; row < rows.size(); ++row) {
      INFO(rows[row]);
      const Strings cells = split(rows[row], '\t');
      std::vector<XmlProfile>& versions = profiles[cells.at(0)];
      if (versions.empty()) {
        Workspace workspace;
        workspace.convert("--no-binaries -o a.xml -o a.pb.gz -o a.cg " +
                          quote(directory / cells[0]));
        versions.push_back(parse_xml(workspace.read("a.xml")));
        for (const std::string stored : {"a.xml", "a.pb.gz", "a.cg"})
          versions.push_back(to_xml(workspace, "--no-binaries " + stored));
      }
      const Strings& names = events.at(cells.at(1));
      if (names.empty()) continue;
      const Strings types = versions[0].types();
      const auto name = std::ranges::find_first_of(names, types);
      REQUIRE(name != names.end());
      for (const XmlProfile& profile : versions)
        CHECK(profile.total(*name) == to_number(cells.at(2)));
    }
  }
}

}  // namespace test::heap_files
