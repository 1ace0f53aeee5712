// Real heap profilers, on a program whose allocations are known, and beside their own readers.
#include <regex>

#include "support/heap_work.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/report_rows.h"
#include "support/viewers.h"

namespace test::heap_profilers {

using namespace heap_work;

// Each records ./work with these arguments, and returns the file.

std::string by_heaptrack(Workspace& workspace, const std::string& arguments = "") {
  need_tools({"heaptrack", "zstd"});
  workspace.must("heaptrack --raw -o run ./work " + arguments);
  return "run.raw.zst";
}

std::string interpreted(Workspace& workspace, const std::string& raw) {
  workspace.must("zstdcat " + raw + " | /usr/lib/heaptrack/libexec/heaptrack_interpret >run.txt");
  return "run.txt";
}

std::string by_valgrind(Workspace& workspace, const std::string& tool,
                        const std::string& arguments = "") {
  need_tools({"valgrind"});
  workspace.must(
      fmt::format("valgrind -q --tool={0} --{0}-out-file=run.{0} ./work {1}", tool, arguments));
  return "run." + tool;
}

std::string by_jemalloc(Workspace& workspace, int rate_bits, const std::string& arguments = "") {
  need_tools({"jeprof"});
  workspace.must(
      fmt::format("MALLOC_CONF=prof:true,prof_final:true,prof_accum:true,lg_prof_sample:{} "
                  "LD_PRELOAD=libjemalloc.so.2 ./work {} && mv jeprof.*.heap run.jemalloc",
                  rate_bits, arguments));
  return "run.jemalloc";
}

std::string by_tcmalloc(Workspace& workspace, const std::string& arguments = "") {
  workspace.run("HEAPPROFILE=run LD_PRELOAD=libtcmalloc.so.4 ./work " + arguments);
  if (!workspace.exists("run.0001.heap")) skip("libtcmalloc is not installed");
  return "run.0001.heap";
}

void check_peak(Workspace& workspace, const std::string& file) {
  const Folded peak = to_folded(workspace, file);
  CHECK(peak.self("main;swell;obtain") == kPeakBytes);
  CHECK(peak.inclusive("main") == kPeakBytes);
  CHECK_LACKS(to_folded(workspace, "--no-inline " + file).text(), "obtain");
}

void check_leak_and_churn(Workspace& workspace, const std::string& file) {
  const Folded in_use = stacks_of(workspace, "inuse_space", file);
  CHECK(in_use.self("main;lose;obtain") == kLostBytes);
  CHECK(in_use.inclusive("main") == kLostBytes);
  CHECK(stacks_of(workspace, "inuse_objects", file).self("lose;obtain") == kLostBlocks);
  CHECK(stacks_of(workspace, "alloc_objects", file).self("churn;obtain") == kChurnBlocks);

  const Folded allocated = stacks_of(workspace, "alloc_space", file).with("main");
  CHECK(allocated.self("obtain") == kPeakBytes + kLostBytes + kChurnBytes);
  CHECK(allocated.inclusive("reserve") == kReservedBytes);
  for (const char* allocator : {"malloc", "operator new", "::allocate", ";allocate"})
    CHECK_LACKS(allocated.text(), allocator);
  CHECK(stacks_of(workspace, "alloc_space", "--mine " + file).self("main;reserve") ==
        kReservedBytes);
}

std::uint64_t number_after(const std::string& text, const std::string& pattern) {
  std::smatch match;
  REQUIRE_MESSAGE(std::regex_search(text, match, std::regex(pattern + " *([0-9,]+)")), text);
  return to_number(replace_all(match[1], ",", ""));
}

std::string line_marked(const char* marker) {
  return fmt::format("heap_work.cpp:{}", line_of(test_program("heap_work.cpp"), marker));
}

TEST_CASE("heap: heaptrack's two forms give the known figures, and heaptrack_print's totals") {
  Workspace workspace;
  build(workspace);
  const std::string raw = by_heaptrack(workspace);
  const std::string named = interpreted(workspace, raw);
  const auto printed_total = [&](const std::string& cost) {
    workspace.must(
        "heaptrack_print --disable-builtin-suppressions -F stacks "
        "--flamegraph-cost-type " +
        cost + " " + named);
    return to_number(trim(workspace.must("awk '{sum += $NF} END {printf \"%d\", sum}' stacks")));
  };
  for (const std::string& file : {raw, named}) {
    INFO(file);
    check_peak(workspace, file);
    check_leak_and_churn(workspace, file);
    CHECK(stacks_of(workspace, "temporary_objects", file).self("churn;obtain") == kChurnBlocks);
    const XmlProfile profile = to_xml(workspace, file);
    CHECK(profile.total("peak_space") == printed_total("peak"));
    CHECK(profile.total("inuse_space") == printed_total("leaked"));
    CHECK(profile.total("alloc_objects") == printed_total("allocations"));
  }
}

TEST_CASE("heap: raw addresses are resolved however the program was linked") {
  for (const std::string flags : {"-no-pie", "-fuse-ld=lld"}) {
    INFO(flags);
    Workspace workspace;
    build(workspace, flags);
    const std::string file = by_heaptrack(workspace);
    check_peak(workspace, file);
    // Without the binary, the file offsets have to be worked out from the segments.
    workspace.convert("--no-binaries -o stored.pb.gz " + file);
    check_peak(workspace, "stored.pb.gz");
  }
}

TEST_CASE("heap: a base is not resolved with the build that replaced its program") {
  Workspace workspace;
  build(workspace, "-O1");
  workspace.must("mv " + by_heaptrack(workspace) + " old.zst");
  workspace.must("mv " + by_tcmalloc(workspace) + " old.heap && touch -d '1 minute ago' old.heap");
  build(workspace);
  workspace.must("touch old.zst");  // as after a download, so only the segments can tell
  for (const auto& [current, base] : {std::pair(by_heaptrack(workspace), "old.zst"),
                                      std::pair(by_tcmalloc(workspace), "old.heap")}) {
    const Result result = workspace.inlinegrind(
        fmt::format("-f folded --event-filter inuse_space {} --base {}", current, base));
    CHECK_CONTAINS(result.err, "work does not match the recording");
    CHECK_CONTAINS(result.out, fmt::format("lose;obtain 0 {}\n", kLostBytes));
  }
}

TEST_CASE("heap: DHAT gives the known figures") {
  Workspace workspace;
  build(workspace);
  const std::string file = by_valgrind(workspace, "dhat");
  check_peak(workspace, file);
  check_leak_and_churn(workspace, file);
  CHECK(stacks_of(workspace, "written_space", file).inclusive("reserve") == kReservedBytes);
}

TEST_CASE("heap: Massif gives the known peak, which is ms_print's") {
  Workspace workspace;
  build(workspace);
  const std::string file = by_valgrind(workspace, "massif");
  check_peak(workspace, file);
  const std::string printed = workspace.must("ms_print " + file);
  std::smatch peak;
  REQUIRE(std::regex_search(printed, peak, std::regex(R"((\d+) \(peak\))")));
  // A row is the snapshot's number, its time, its total and its useful bytes.
  CHECK(to_folded(workspace, file).total() ==
        number_after(printed, "\n *" + peak.str(1) + " +[0-9,]+ +[0-9,]+ "));
}

TEST_CASE("heap: jemalloc and tcmalloc give the known figures") {
  Workspace workspace;
  build(workspace);
  for (const std::string& file : {by_jemalloc(workspace, 0), by_tcmalloc(workspace)}) {
    INFO(file);
    check_leak_and_churn(workspace, file);
    CHECK(to_xml(workspace, file).default_sample_type == "inuse_space");
  }
}

TEST_CASE("heap: jemalloc's samples are scaled as by jeprof") {
  Workspace workspace;
  build(workspace);
  const std::string file = by_jemalloc(workspace, 14);
  const XmlProfile profile = to_xml(workspace, file);
  for (const std::string event : {"inuse_space", "alloc_objects"}) {
    const std::string printed =
        workspace.must(fmt::format("jeprof --text --show_bytes --{} work {}", event, file));
    // jeprof cuts the fraction off.
    CHECK(profile.total(event) - number_after(printed, "Total:") <= 1);
  }
  CHECK_CONTAINS(workspace.convert("-f report " + file), "estimates, from one sample in every 16");
}

TEST_CASE("heap: Go's text has its inlined functions, and is scaled as by pprof") {
  need_tools({"go"});
  Workspace workspace;
  workspace.must("go build -o work " + quote(test_program("heap_work.go")));
  workspace.must("./work 1 >all.txt && ./work 32768 >sampled.txt");
  CHECK(to_folded(workspace, "all.txt").self("main.main;main.keep;main.obtain") == 300 * 8192);
  CHECK_LACKS(to_folded(workspace, "--no-inline all.txt").text(), "main.obtain");

  go_pprof(workspace, "-proto -output theirs.pb.gz sampled.txt");
  const XmlProfile theirs = to_xml(workspace, "theirs.pb.gz");
  const std::string event = theirs.types().back();
  // pprof cuts the fraction off each stack.
  CHECK(to_xml(workspace, "sampled.txt").total("inuse_space") - theirs.total(event) <=
        theirs.samples.size() + 20);
}

TEST_CASE("heap: a stack that is deeper than the profiler keeps is marked as cut off") {
  Workspace workspace;
  build(workspace);
  const std::string raw = by_heaptrack(workspace, "200");
  for (const std::string& file :
       {raw, interpreted(workspace, raw), by_valgrind(workspace, "dhat", "200"),
        by_jemalloc(workspace, 0, "200"), by_tcmalloc(workspace, "200")}) {
    INFO(file);
    const Result result = workspace.inlinegrind("-f folded --event-filter alloc_space " + file);
    CHECK(parse_folded(result.out).with("descend").inclusive("[truncated]") == 64 << 20);
    CHECK(parse_folded(result.out).with("swell").inclusive("[truncated]") == 0);
    CHECK_CONTAINS(result.err, "keeps only the innermost");
  }
}

TEST_CASE("heap: the figures reach KCachegrind, pprof and the report's opening") {
  Workspace workspace;
  build(workspace);
  const std::string file = by_heaptrack(workspace);
  workspace.convert("-o out.cg -o out.pb.gz " + file);
  check_kcachegrind_loads(workspace, "out.cg");
  const Callgrind graph = parse_callgrind(workspace.read("out.cg"));
  CHECK(graph.function("obtain").self.at(0) == kPeakBytes);
  CHECK(graph.function("obtain").self.at(graph.column("inuse_space")) == kLostBytes);
  const PprofCost top =
      go_pprof_top(workspace, "-sample_index=inuse_objects out.pb.gz").at("obtain");
  CHECK(top.flat == kLostBlocks);
  CHECK(top.inlined);

  for (const std::string& input : {file, std::string("out.pb.gz")}) {
    const std::string report = workspace.convert("-f report " + input);
    CHECK(std::regex_search(
        lines(report).at(0),
        std::regex(
            R"(^Heap: peak 8\.0\d MiB, leaked 320 KiB in 20 blocks, allocated 8\.9\d MiB)")));
    CHECK(whole_report_rows(report, "Top lines by bytes leaked") ==
          Strings{"100.0% 320 KiB obtain " + line_marked("// allocates"),
                  "100.0% 320 KiB <- lose " + line_marked("// loses")});
    CHECK_CONTAINS(join(whole_report_rows(report, "Top lines by bytes at the peak"), "\n"),
                   "8.00 MiB <- swell " + line_marked("// swells"));
    CHECK_CONTAINS(join(whole_report_rows(report, "Top lines by bytes allocated"), "\n"),
                   "512 KiB reserve " + line_marked("// reserves"));
  }
}

TEST_CASE("heap: the gate sees one more block, also against another profiler's base") {
  Workspace workspace;
  build(workspace);
  workspace.convert("-o base.pb.gz " + by_heaptrack(workspace));
  const auto gate = [&](const std::string& arguments) {
    return workspace.inlinegrind("-f report --base base.pb.gz --fail-above 0 " + arguments);
  };
  const Result same = gate(by_heaptrack(workspace));
  CHECK(same.status == 0);
  CHECK_CONTAINS(same.out, "peak_space +0.00% ± 0%");
  CHECK(gate("--event-filter inuse_space " + by_valgrind(workspace, "dhat")).status == 0);

  build(workspace, "-DLOST_BLOCKS=21");
  const std::string more = by_heaptrack(workspace);
  CHECK(gate(more).status == 0);
  CHECK(gate("--event-filter alloc_objects " + more).status == 3);
  const Result leaked = gate("--event-filter inuse_space " + more);
  CHECK(leaked.status == 3);
  CHECK_CONTAINS(leaked.err, "320 KiB to 336 KiB");
}

}  // namespace test::heap_profilers
