// --by program, and the labels that tell a process from its namesakes.
#include <regex>

#include "support/prelude.h"

namespace test::report_programs {

// The shares and names in the report's table, without the hottest functions.
Strings shares_by(Workspace& workspace, const std::string& who, const std::string& inputs) {
  const std::string report = workspace.convert("-q -f report --by " + who + " " + inputs);
  const std::regex row(R"(^ *([-+]?[\d.]+%) +\S+ +(?:\|.*\| )?(.*?)  .*)");
  const std::string table = report.substr(report.find("its hottest function"));
  Strings rows;
  for (const std::string& line : lines(table.substr(0, table.find("\n\n")))) {
    if (std::smatch match; std::regex_match(line, match, row))
      rows.push_back(match.str(1) + " " + match.str(2));
  }
  return rows;
}

constexpr std::uint64_t kProgram = 0x400000;
constexpr std::uint64_t kLibrary = 0x7f0000000000;

void start(PerfDataBuilder& builder, std::uint32_t pid, const std::string& path) {
  builder.exec(path.substr(path.rfind('/') + 1, 15), pid);
  builder.sample({.ip = 0xffffffff81000010, .pid = pid});  // before anything is mapped
  builder.map({.start = kProgram, .size = 0x1000, .path = path, .pid = pid});
  builder.map({.start = kLibrary, .size = 0x1000, .path = "/absent/libc.so.6", .pid = pid});
}

TEST_CASE("programs: processes are summed by the executable that they mapped") {
  Workspace workspace;
  PerfDataBuilder builder;
  const auto work = [&](std::uint32_t pid, std::uint64_t period, std::uint32_t tid = 0) {
    builder.sample({.ip = kLibrary + 16, .period = period, .pid = pid, .tid = tid});
  };
  start(builder, 10, "/absent/make");
  for (const std::uint32_t child : {11, 12, 13, 14}) {
    builder.fork(10, child, child);
    work(child, 1);  // still make
    if (child <= 12) start(builder, child, "/absent/a-compiler-with-a-long-name");
  }
  work(11, 19);
  builder.fork(12, 12, 20);
  builder.comm("backend", 12, 20);
  work(12, 29, 20);
  start(builder, 13, "/absent/old/ld");
  work(13, 24);
  start(builder, 14, "/absent/new/ld");
  work(14, 16);
  builder.comm("kworker/0:1", 2);
  builder.sample({.ip = 0xffffffff81000010, .period = 3, .pid = 2});
  workspace.write("in", builder.file());
  workspace.convert("in -o in.xml -o in.pb.gz");

  for (const std::string input : {"in", "in.xml", "in.pb.gz"}) {
    INFO(input);
    CHECK(shares_by(workspace, "program", input) ==
          Strings{"50.0% a-compiler-with-a-long-name", "25.0% /absent/old/ld",
                  "17.0% /absent/new/ld", "5.0% make", "3.0% kworker/0:1"});
  }
  CHECK_CONTAINS(workspace.convert("-f json in"), R"({"name": "make", "cost": 5})");
}

std::string text_sample(const std::string& thread, int period, const std::string& module) {
  return fmt::format("{} 1.0: {} cycles:\n\t10 f (/absent/{})\n\n", thread, period, module);
}

TEST_CASE("programs: text shows them in its stacks, or in its task events") {
  Workspace workspace;
  workspace.write(
      "stacks", text_sample("sh 7/7", 10, "dash") + text_sample("cc 7/7", 20, "gcc-12") +
                    text_sample("cc 7/7", 5, "libc.so.6") + text_sample("pool 7/8", 15, "gcc-12") +
                    text_sample("gcc-12 9/9", 30, "libc.so.6") +
                    text_sample("idle 9/10", 5, "libc.so.6") +
                    text_sample("ls 11/11", 15, "libc.so.6"));
  workspace.convert("stacks -o stacks.xml");
  for (const std::string input : {"stacks", "stacks.xml"}) {
    CHECK(shares_by(workspace, "program", input) ==
          Strings{"75.0% gcc-12", "15.0% ls", "10.0% dash"});
  }

  workspace.write("events",
                  "cc 7 0.5: PERF_RECORD_COMM exec: cc:7/7\n"
                  "cc 7 0.6: PERF_RECORD_MMAP2 7/7: [0x400000(0x1000) @ 0 00:00 0 0]: r-xp "
                  "/absent/gcc-12\n"
                  "cc 7 0.7: PERF_RECORD_FORK(8:8):(7:7)\n" +
                      text_sample("cc 7", 1, "libc.so.6") + text_sample("cc 8", 1, "libc.so.6"));
  CHECK(shares_by(workspace, "program", "events") == Strings{"100.0% gcc-12"});
}

TEST_CASE("programs: a comparison pairs them by their base names") {
  Workspace workspace;
  workspace.write("old", text_sample("a 1/1", 60, "old/cc") + text_sample("b 2/2", 40, "old/ld"));
  workspace.write("new", text_sample("a 3/3", 90, "new/cc") + text_sample("b 4/4", 30, "new/ld"));
  CHECK(shares_by(workspace, "program", "new --base old") == Strings{"+30.0% cc", "-10.0% ld"});
}

TEST_CASE("programs: a process is labelled by the files among its arguments") {
  Workspace workspace;
  workspace.write("text",
                  text_sample("cc1plus 7/7", 70, "cc1plus") + text_sample("ld 8/8", 30, "ld"));
  std::string xml = workspace.convert("-f xml text");
  for (const auto& [pid, names] : {std::pair(7, "parser.cpp"), {8, "a.o b.o c.o d.o"}}) {
    const std::string label = fmt::format(R"(<label key="pid" num="{}")", pid);
    xml = replace_all(xml, label,
                      fmt::format(R"(<label key="file_arguments" str="{}"/>{})", names, label));
  }
  workspace.write("in.xml", xml);
  workspace.convert("in.xml -o in.pb.gz");
  for (const std::string who : {"process", "thread"}) {
    CHECK(shares_by(workspace, who, "in.pb.gz") ==
          Strings{"70.0% cc1plus parser.cpp 7", "30.0% ld a.o b.o c.o ... 8"});
  }
  CHECK_CONTAINS(workspace.convert("-f json in.pb.gz"),
                 R"({"name": "cc1plus parser.cpp", "pid": 7, "cost": 70})");
  CHECK_LACKS(workspace.convert("-f xml --merge-threads in.pb.gz"), "parser.cpp");
}

}  // namespace test::report_programs
