// What no output may give away unasked.
#include "support/prelude.h"

namespace test::cli_privacy {

// Every format that needs no source lines, unpacked.
std::string all_outputs(Workspace& workspace, const std::string& arguments, bool has_times = true) {
  return workspace.must(fmt::format(
      R"(inlinegrind -o o.cg -o o.html -o o.svg -o o.json -o o.xml -o o.pb.gz {} {} 2>&1 &&
         cat o.cg o.svg o.json o.xml {} && gunzip <o.pb.gz && inlinegrind -q -f report {} &&
         grep -oP 'id="data">\K[^<]*' o.html | base64 -d | gunzip)",
      has_times ? "-o o.perf-script" : "", arguments, has_times ? "o.perf-script" : "", arguments));
}

std::string command_of(Workspace& workspace, const std::string& arguments) {
  return trim(workspace.convert("-f callgrind -o - " + arguments + " | sed -n 's/^cmd://p'"));
}

void write_recording(Workspace& workspace, const Strings& command, const std::string& program) {
  constexpr unsigned kCommandLine = 11;
  PerfDataBuilder builder;
  Bytes section = Bytes().u32(command.size());
  for (const std::string& word : command) section.u32(word.size() + 1).raw(word).u8(0);
  builder.set_feature(kCommandLine, section.str());
  builder.comm("worker");
  builder.map({.start = 0x1000, .size = 0x1000, .path = program});
  builder.sample({.ip = 0x1100});
  workspace.write("perf.data", builder.file());
}

TEST_CASE("arguments: perf's command line gives only the program") {
  Workspace workspace;
  for (const std::string line :
       {"/usr/bin/perf record -g -- ./app --password=SECRET", "perf record -gF 99 ./app SECRET",
        "perf record -F99 --call-graph dwarf ./app -v -- SECRET",
        "perf mem record -o out.data ./app SECRET"}) {
    INFO(line);
    write_recording(workspace, words(line), "/opt/app");
    CHECK_LACKS(all_outputs(workspace, "perf.data"), "SECRET");
    CHECK(command_of(workspace, "perf.data") == "./app");
    CHECK(command_of(workspace, "--arguments perf.data") == line.substr(line.find("./app")));
  }
  write_recording(workspace, {"perf", "record", "./my app", "SECRET"}, "/opt/my app");
  CHECK(command_of(workspace, "perf.data") == "./my app");
}

TEST_CASE("arguments: other inputs lose theirs too, alone, merged and as a base") {
  Workspace workspace;
  workspace.write("a.cg", "cmd:  ./app --key SECRET\nevents: Ir\nfn=f\n1 5\n");
  workspace.write("b.cg",
                  "cmd: ./tool SECRET\ndesc: Command line: ./tool SECRET\nevents: Ir\nfn=f\n1 5\n");
  workspace.write("c.xml", R"(<profile version="1"><sample_type type="Ir" unit="count"/>
    <comment text="perf-command:perf record ./app SECRET"/><comment text="Host: kept"/>
    <function id="1" name="f"/><location id="1"><line function_id="1" line="1"/></location>
    <sample location_ids="1" values="5"/></profile>)");
  for (const std::string inputs : {"a.cg", "b.cg", "c.xml", "a.cg b.cg", "a.cg --base b.cg"}) {
    INFO(inputs);
    CHECK_LACKS(all_outputs(workspace, inputs, false), "SECRET");
    CHECK_CONTAINS(all_outputs(workspace, "--arguments " + inputs, false), "SECRET");
  }
  CHECK(command_of(workspace, "a.cg b.cg") == "several commands, such as ./app");
  CHECK_CONTAINS(workspace.convert("-f xml c.xml"), "Host: kept");
}

const std::string kBusyProgram = R"(
  #include <stdio.h>
  #include <time.h>
  int main(int count, char** words) {
    puts("PROGRAM OUTPUT"), fflush(stdout), fputs("PROGRAM ERRORS\n", stderr);
    while (count > 2 || clock() < CLOCKS_PER_SEC / 20) {}
  })";

TEST_CASE("arguments: a recorded or attached program is named without them") {
  need_perf();
  Workspace workspace;
  workspace.write("app.c", kBusyProgram);
  workspace.must("gcc -O2 app.c -o app");
  workspace.convert("--record -o a.cg -o a.json -o a.svg -- ./app --password=SECRET");
  CHECK_LACKS(workspace.must("cat a.cg a.json a.svg"), "SECRET");
  CHECK_CONTAINS(workspace.read("a.cg"), "\ncmd: ./app\n");
  // A server's title replaces its first word.
  const std::string name = trim(workspace.must(R"(
    (exec -a 'app --password=SECRET' ./app for ever) >/dev/null 2>&1 & server=$!
    trap 'kill $server' EXIT
    until [ $(cat /proc/$server/comm) = app ]; do sleep 0.01; done
    inlinegrind --attach $server --duration 0.3)"));
  CHECK(name == "callgrind.out.inlined.app.cg");
  CHECK_LACKS(workspace.read(name), "SECRET");
}

TEST_CASE("record: with standard streams closed, the output holds only the profile") {
  need_perf();
  Workspace workspace;
  workspace.write("app.c", kBusyProgram);
  workspace.must("gcc -O2 app.c -o app");
  for (const std::string closed : {">&-", "2>&-", "<&- >&- 2>&-"}) {
    INFO(closed);
    workspace.convert("--record -o out.folded -- ./app " + closed);
    CHECK_LACKS(workspace.read("out.folded"), "PROGRAM");
    CHECK(parse_folded(workspace.read("out.folded")).mentions("main"));
  }
  CHECK(workspace.inlinegrind("-f folded out.folded >&-").status == 1);
}

struct Boot {
  std::uint64_t text;
  std::uint64_t module;
  std::uint64_t unmapped;
};

constexpr Boot kFirstBoot{0xffffffff93a00000, 0xffffffffc0745000, 0xffffffffc0b13000};
constexpr Boot kSecondBoot{0xffffffffa5600000, 0xffffffffc12e8000, 0xffffffffc0231000};

// Samples in the image, in a module and outside both, and a kallsyms that names some of them.
void write_kernel_recording(Workspace& workspace, const Boot& boot) {
  PerfDataBuilder builder;
  builder.list_build_id("[kernel.kallsyms]", "00112233445566778899aabbccddeeff00112233", true);
  builder.map({boot.text, 0x1000000, boot.text, "[kernel.kallsyms]_text"});
  builder.map({boot.module, 0x4000, 0, "/lib/modules/9.9/demo.ko"});
  builder.comm("demo");
  for (const std::uint64_t leaf : {boot.text + 0x5210, boot.module + 0x2090, boot.unmapped + 0x10})
    builder.sample({.ip = leaf, .chain = {PERF_CONTEXT_KERNEL, leaf, boot.text + 0x110}});
  workspace.write("perf.data", builder.file());
  workspace.write(
      "kallsyms",
      fmt::format("{:x} T _text\n{:x} T do_syscall\n{:x} t read_page\n{:x} T _etext\n", boot.text,
                  boot.text + 0x100, boot.text + 0x5200, boot.text + 0x5300));
  workspace.write("in.txt",
                  fmt::format("demo 1 1.0: 1 cycles:\n\t{:x} read_page ([kernel.kallsyms])\n"
                              "\t{:x} [unknown] ([demo])\n\t{:x} [unknown] ([unknown])\n\n",
                              boot.text + 0x5210, boot.module + 0x90, boot.unmapped));
  workspace.write("in.folded",
                  fmt::format("main;{:#x};{:#x}_[k] 5\n", boot.text + 0x110, boot.module));
  workspace.write("in.cg", fmt::format("positions: instr line\nevents: Ir\nob=[kernel.kallsyms]\n"
                                       "fn=read_page\n{:#x} 0 5\n",
                                       boot.text + 0x5210));
  workspace.write("in.xml", fmt::format(R"(<profile version="1"><sample_type type="n" unit="count"/>
    <mapping id="1" memory_start="{:#x}" memory_limit="{:#x}" file_offset="0x0"
             filename="[kernel.kallsyms]"/>
    <location id="1" mapping_id="1" address="{:#x}"/><sample location_ids="1" values="5"/></profile>)",
                                        boot.text, boot.text + 0x1000000, boot.text + 0x5210));
}

TEST_CASE("kernel addresses: outputs are the same wherever the kernel was loaded") {
  for (const std::string input :
       {"perf.data", "perf.data --kallsyms kallsyms", "in.txt", "in.cg", "in.xml", "in.folded"}) {
    INFO(input);
    Workspace workspace;
    Strings outputs;
    for (const Boot& boot : {kFirstBoot, kSecondBoot}) {
      write_kernel_recording(workspace, boot);
      outputs.push_back(
          all_outputs(workspace, input, input == "in.txt" || input.starts_with("perf")) +
          workspace.convert("-f folded --addrs " + input) +
          workspace.convert("-f annotate " + input));
    }
    CHECK_LACKS(outputs[0], "ffffffff");
    const bool are_equal = outputs[0] == outputs[1];
    CHECK(are_equal);
  }
}

TEST_CASE("kernel addresses: outputs read back, and the image can be named later from any boot") {
  Workspace workspace;
  write_kernel_recording(workspace, kFirstBoot);
  workspace.convert("-o raw.pb.gz -o raw.xml");
  workspace.convert("--kallsyms kallsyms -o named.xml -o named.perf-script");
  write_kernel_recording(workspace, kSecondBoot);
  for (const std::string input : {"raw.pb.gz --kallsyms kallsyms", "raw.xml --kallsyms kallsyms",
                                  "named.xml", "named.perf-script"}) {
    CHECK(
        to_folded(workspace, input).text() ==
        "demo;do_syscall;[demo.ko] 1\ndemo;do_syscall;[unknown] 1\ndemo;do_syscall;read_page 1\n");
  }
}

}  // namespace test::cli_privacy
