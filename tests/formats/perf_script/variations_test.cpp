#include "support/prelude.h"

namespace test::script_variations {

struct Variation {
  std::string text;
  std::string expected;
};

Result collapse(const std::string& text, const std::string& options = "") {
  Workspace workspace;
  workspace.write("in.txt", text);
  return workspace.inlinegrind("-f folded in.txt " + options);
}

XmlProfile profile_of(const std::string& text) {
  Workspace workspace;
  workspace.write("in.txt", text);
  return to_xml(workspace, "in.txt");
}

// Checks the folded output of each text put between `before` and `after`.
void check_variations(const std::string& before, const std::vector<Variation>& variations,
                      const std::string& after, const std::string& options = "") {
  for (const Variation& variation : variations) {
    const Result result = collapse(fmt::format("{}{}{}", before, variation.text, after), options);
    INFO(variation.text.substr(0, 300), "\n", result.err);
    CHECK(result.out == variation.expected + "\n");
  }
}

const std::string kHeader = "demo 412 10.500000: 7 cycles:\n";
const std::string kFrame = "\t4005d0 work (/opt/demo)\n";

TEST_CASE("perf script text: thread names and ids") {
  check_variations("",
                   {{"Disk IO pool 412 10.500000: 7 cycles:", "Disk_IO_pool-?/412;work 7"},
                    {"Worker 12 400/412 10.500000: 7 cycles:", "Worker_12-400/412;work 7"},
                    {"Worker 12 412 [001] 10.500000: 7 cycles:", "Worker_12-?/412;work 7"},
                    {"kworker/2:1 88 10.500000: 7 cycles:", "kworker/2:1-?/88;work 7"},
                    {"in:log Q:x 88 10.500000: 7 cycles:", "in:log_Q:x-?/88;work 7"},
                    {"[NET 3] 88 10.500000: 7 cycles:", "[NET_3]-?/88;work 7"},
                    {"q 412 10.500000: 7 cycles:", "q-?/412;work 7"},
                    {"cafe 412 10.500000: 7 cycles:", "cafe-?/412;work 7"},
                    {":412 412 10.500000: 7 cycles:", ":412-?/412;work 7"},
                    {"a-very-long-program-name 412 10.500000: 7 cycles:",
                     "a-very-long-program-name-?/412;work 7"},
                    {"          demo 412 10.500000: 7 cycles:", "demo-?/412;work 7"},
                    {"swapper 0 [001] 10.500000: 7 cycles:", "swapper-?/0;work 7"},
                    {":-1 -1 [001] 10.500000: 7 cycles:", ":-1-?/-1;work 7"},
                    {"demo 400/412 [003] 10.500000: 7 cycles:", "demo-400/412;work 7"},
                    {"demo 412 cycles:", "demo-?/412;work 1"},
                    {"demo 412 10.500000123: 7 cycles:", "demo-?/412;work 7"},
                    {"demo 412 10.500000: cycles:", "demo-?/412;work 1"},
                    {"demo\t412 [003] 10.500000:\t\t7 task-clock:u: ", "demo-?/412;work 7"}},
                   "\n" + kFrame + "\n", "--tid");

  const XmlProfile nameless = profile_of(" 400/412 10.500000: 7 cycles:\n" + kFrame);
  CHECK(nameless.samples.at(0).labels.at("pid") == "400");
  CHECK(nameless.samples.at(0).labels.at("tid") == "412");
  CHECK(nameless.total("cycles") == 7);
}

TEST_CASE("perf script text: event names and periods") {
  std::string text;
  const Strings events = {"cycles:ppp",          "cpu-clock:uhH", "cpu_core/cycles:u/",
                          "LOADS.SLOW:ldlat=30", "cycles",        "cycles:u"};
  for (const std::string& event : events) {
    text += fmt::format(
        "demo 412 10.500000: 1 {0:>22}:\n{1}\n"
        "demo 412 10.600000: 9000000000 {0:>22}:\n{1}\n",
        event, kFrame);
  }
  text += "demo 412 [003] 10.700000: sched:sched_wakeup: comm=a b pid=9\n" + kFrame;
  const XmlProfile profile = profile_of(text);
  for (const std::string& event : events) {
    CHECK(profile.total(event) == 9000000001);
    CHECK(profile.total(event + "_samples") == 2);
  }
  CHECK(profile.total("sched:sched_wakeup") == 1);
}

TEST_CASE("perf script text: shapes of samples and files") {
  const std::string one_line = "  demo 412 10.500000: 7 cycles:  4005d0 work+0x10 (/opt/demo)";
  const std::string sample = kHeader + kFrame + "\n";
  std::string long_comment = "# ========\n# cmdline : perf record -g demo\n";
  while (long_comment.size() < 300000) {
    long_comment += "# CPU 0: Core ID 0, Socket ID 0\n";
  }
  check_variations(
      "",
      {{one_line + "\n" + one_line + "\n", "demo;work 14"},
       {one_line + "\n" + sample + one_line + "\n", "demo;work 21"},
       {one_line + " 0x4005d0/0x400600/P/-/-/3/\n", "demo;work 7"},
       {"demo 412 10.500000: 7 cycles:  7ffd0010  68100142 |OP LOAD|LVL L1 hit|SNP None  35  "
        "4005d0 work+0x10 (/opt/demo)\n",
        "demo;work 7"},
       {"demo 412 10.500000: probe_demo:go: (4005d0)\n", "demo 1"},
       {"demo 412 10.500000: 7 cycles: \n\n" + sample, "demo 7\ndemo;work 7"},
       {kHeader + kFrame, "demo;work 7"},
       {kHeader + "\t4005d0 work (/opt/demo)", "demo;work 7"},
       {kHeader + kFrame + kHeader + kFrame, "demo;work 14"},
       {long_comment + sample, "demo;work 7"},
       {"demo 412 10.400000: PERF_RECORD_COMM exec: demo:412/412\n" + sample, "demo;work 7"},
       {sample +
            " instruction trace error type 1 time 10.6 cpu 0 pid 412 tid 412 ip 0 code 5: "
            "Failed to get instruction\n" +
            sample,
        "demo;work 14"},
       {sample + "\n\n" + sample, "demo;work 14"},
       {replace_all(sample + sample, "\n", " \r\n"), "demo;work 14"},
       {"\xef\xbb\xbf" + sample, "demo;work 7"}},
      "");
}

TEST_CASE("perf script text: stray text gets a warning with its line number") {
  const Result result = collapse(kHeader + kFrame + "\n\tsomething else\n" + kHeader + kFrame);
  CHECK(result.status == 0);
  CHECK(result.out == "demo;work 14\n");
  CHECK_CONTAINS(result.err, "in.txt: line 4");
}

TEST_CASE("perf script text: shapes of frames") {
  check_variations(
      kHeader,
      {{"\t  4005d0 work (/opt/demo)", "demo;work 7"},
       {"ffffffff81000010 idle ([kernel.kallsyms])", "demo;idle_[k] 7"},
       {"  4005d0\twork() (/opt/demo)", "demo;work 7"},
       {"\t4005d0 work+0x1c (/opt/demo)", "demo;work 7"},
       {"\t5d0 work+0xffff5500aa00001c (/opt/demo)", "demo;work 7"},
       {"\t7f00000005d0 work (/opt/demo)", "demo;work 7"},
       {"\t4005d0 [unknown] (/opt/demo)\n\t1234 [unknown] ([unknown])", "demo;[unknown];[demo] 7"},
       {"\t4005d0  (/opt/demo)\n\t4005d0  ()", "demo;[unknown];[demo] 7"},
       {"\t5d0 inner+0x8 (inlined)\n\t5d0 outer+0x8 (/opt/demo)", "demo;outer;inner_[i] 7"},
       {"\t5d0 work_impl (inlined)\n\t9a0 main (/opt/demo)", "demo;main;work_impl 7"},
       {"\t5d0 work+0x8 (/opt/demo)\n  work.c:12\n\t9a0 main (/opt/demo)", "demo;main;work 7"},
       {"\t5d0 work (/opt/demo)\n  ??:0\n\t9a0 main (/opt/demo)\n  demo[9a0]", "demo;main;work 7"},
       {"\t5d0 inner+0x8\n  util.h:3 (inlined)\n\t5d0 outer+0x8 (/opt/demo)\n  work.c:12",
        "demo;outer;inner_[i] 7"},
       {"\t5d0 work (/opt/demo)\n  a-rather-long-name.cpp:12\n\t9a0 main (/opt/demo)\n  "
        "libdemo-extras.so[9a0]",
        "demo;main;work 7"},
       {"\t5d0 work (/boot/vmlinux-9.9)", "demo;work_[k] 7"},
       {"\tc0100010 work ([demo_fs])", "demo;work_[k] 7"},
       {"\t5d0 work (/lib/modules/9.9/demo.ko)", "demo;work_[k] 7"},
       {"\t5d0 work ([vdso])", "demo;work 7"},
       {"\t5d0 work (/tmp/perf-4000412.map)", "demo;work_[j] 7"},
       {"\t5d0 work (/tmp/jitted-4000412-7.so)", "demo;work_[j] 7"},
       {"\t10 lock@@LIB_2.3 (/opt/demo)\n\t20 puts@plt (/opt/demo)\n\t30 @plt (/opt/demo)",
        "demo;@plt;puts@plt;lock@@LIB_2.3 7"}},
      "\n\n", "--all --mark-inlines");
}

TEST_CASE("perf script text: modules and source lines") {
  for (const Variation& variation :
       std::vector<Variation>{{"/opt/demo (deleted)", "/opt/demo"},
                              {"/opt/My App/demo", "/opt/My App/demo"},
                              {"[jit code area]", "[jit code area]"},
                              {"./demo", "./demo"},
                              {"bpf_prog_ab12_filter", "bpf_prog_ab12_filter"}}) {
    const XmlProfile profile =
        profile_of(fmt::format("{}\t5d0 work ({})\n", kHeader, variation.text));
    const XmlProfile::Frame frame = profile.frames(profile.samples.at(0)).at(0);
    CHECK(frame.name == "work");
    CHECK(frame.module == variation.expected);
  }

  const XmlProfile profile = profile_of(
      kHeader +
      "\t100 work_impl (inlined)\n"
      "\t5d0 inner+0x8\n  util.h:3 (inlined)\n\t5d0 outer+0x8 (/opt/demo)\n  work.c:12\n");
  const auto frames = profile.frames(profile.samples.at(0));
  REQUIRE(frames.size() == 3);
  CHECK(fmt::format("{}:{}", frames[0].file, frames[0].line) == "work.c:12");
  CHECK(fmt::format("{}:{}", frames[1].file, frames[1].line) == "util.h:3");
  CHECK(frames[1].module == "/opt/demo");
  CHECK(frames[2].module != "/opt/demo");
}

TEST_CASE("perf script text: names of every language come through whole") {
  const std::vector<Variation> names = {
      {"Tree::add(int, char const*) const", "Tree::add"},
      {"Box<void (int)>::run", "Box<void (int)>::run"},
      {"Tag<(Kind)2>::get", "Tag<(Kind)2>::get"},
      {"main::{lambda()#1}::operator()", "main::{lambda()#1}::operator()"},
      {"(anonymous namespace)::step", "(anonymous namespace)::step"},
      {"Ptr::operator->", "Ptr::operator->"},
      {"operator<<", "operator<<"},
      {"operator+", "operator+"},
      {"<[u8; 4] as demo::Sum>::sum::{{closure}}", "<[u8: 4] as demo::Sum>::sum::{{closure}}"},
      {"demo/store.(*Table).Get", "demo/store.(*Table).Get"},
      {"Ldemo/Bag;::size", "Ldemo/Bag:::size"},
      {"Ldemo/Bag;.put(Ldemo/Key;)V", "Ldemo/Bag:.put"},
      {"Ldemo/Bag;.put(Ldemo/K", "Ldemo/Bag:.put"},
      {"LazyCompile:*draw app.js:7", "LazyCompile:*draw app.js:7"},
      {"RegExp:[<&\"']", "RegExp:[<&\"']"}};
  for (const Variation& name : names) {
    const std::string text = fmt::format("{}\t5d0 {}+0x8 (/opt/demo)\n", kHeader, name.text);
    CHECK(collapse(text).out == "demo;" + name.expected + " 7\n");
    CHECK(profile_of(text).functions.begin()->second.name == name.text);
  }
  CHECK(collapse(kHeader + "\t5d0 Ldemo/A;::f->Ldemo/B;::g (/tmp/perf-4000412.map)\n").out ==
        "demo;Ldemo/A:::f;Ldemo/B:::g_[i] 7\n");
}

}  // namespace test::script_variations
