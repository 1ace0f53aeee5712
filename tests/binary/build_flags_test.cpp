#include "support/listing.h"
#include "support/prelude.h"

namespace test::binary_build_flags {

const std::string kFinding = "without optimization";

// The line of a function's listing that names its compiler and level.
std::string build_line(Workspace& workspace, const std::string& function) {
  for (const std::string& line : lines(annotate(workspace, "^" + function + "$"))) {
    if (contains(line, "(from ")) {
      return line;
    }
  }
  return "";
}

std::string level_of(std::uint64_t gow) {
  for (const auto& [bit, level] : {std::pair{11U, "-Os"}, {12U, "-Ofast"}, {13U, "-Og"}}) {
    if ((gow >> bit & 1U) != 0) {
      return level;
    }
  }
  return fmt::format("-O{}", gow >> 9U & 3U);
}

// The level in readelf's last GOW note that covers `address`.
std::string level_by_readelf(const Strings& notes, std::uint64_t address) {
  std::string level;
  for (const std::string& note : notes) {
    const Strings fields = words(note);  // GA*GOW:VALUE SIZE TYPE Applies to region from A to B
    if (fields.size() > 9 && from_hex(fields[7]) <= address && address < from_hex(fields[9])) {
      level = level_of(from_hex(split(fields[0], ':').at(1)));
    }
  }
  return level;
}

TEST_CASE("build flags: annobin's notes agree with readelf, also where a function has its own") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc", "annobin_notes.s", "noted");
  const std::map<std::string, std::string> levels = {
      {"file_level", "-O2"}, {"own_level", "-O0"},     {"after_own_level", "-O2"},
      {"for_size", "-Os"},   {"for_debugging", "-Og"}, {"fastest", "-Ofast"}};
  const Strings notes = lines(workspace.must("readelf -nW noted | grep GOW"));
  const auto symbols = symbols_of(workspace, "noted");
  for (const auto& expected : levels) {
    INFO(expected.first);
    REQUIRE(level_by_readelf(notes, symbols.at(expected.first).start) == expected.second);
    sample_functions(workspace, "noted", {expected.first});
    const std::string line = build_line(workspace, expected.first);
    CHECK_CONTAINS(line, expected.second + " ");
    CHECK_CONTAINS(line, "gcc 8.5.0");
  }
  sample_functions(workspace, "noted", {"without_notes"});
  CHECK_LACKS(build_line(workspace, "without_notes"), "-O");
}

TEST_CASE("build flags: annobin's strings agree with readelf") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc", "annobin_strings.s", "noted");
  sample_functions(workspace, "noted", {"file_level", "own_level"});
  const auto level_in = [&](const std::string& pattern) {
    const std::string note = workspace.must("readelf -p .annobin.notes noted | grep -o " + pattern);
    return level_of(from_hex(words(note).at(0).substr(3)));
  };
  CHECK_CONTAINS(build_line(workspace, "own_level"), level_in("'GW:.*own_level'"));
  CHECK_CONTAINS(build_line(workspace, "file_level"), level_in("'GW:[0-9a-fx]*$'"));
  CHECK_CONTAINS(build_line(workspace, "file_level"), "gcc 14.2.1");
  CHECK_CONTAINS(build_line(workspace, "file_level"), "annobin");
}

TEST_CASE("build flags: the producer and the recorded command line, where the last -O counts") {
  const std::vector<Strings> builds = {
      {"gcc -g -O2", "-O2", "DW_AT_producer"},
      {"gcc -g -O3 -Os", "-Os", "DW_AT_producer"},
      {"gcc -g", "-O0", "DW_AT_producer"},
      {"gcc -g -O2 -flto", "-O2", "DW_AT_producer"},
      {"clang-19 -g -O1 -grecord-command-line", "-O1", "DW_AT_producer"},
      {"gcc -O3 -frecord-gcc-switches", "-O3", ".GCC.command.line"},
      {"clang-19 -O1 -frecord-command-line", "-O1", ".GCC.command.line"}};
  for (const Strings& build : builds) {
    INFO(build[0]);
    Workspace workspace;
    compile(workspace, build[0], "two_halves.c", "halves");
    sample_functions(workspace, "halves", {"second_half"});
    const std::string line = build_line(workspace, "second_half");
    CHECK_CONTAINS(line, build[1] + " ");
    CHECK_CONTAINS(line, build[2]);
    CHECK(contains(workspace.inlinegrind("-f folded").err, kFinding) == (build[1] == "-O0"));
  }
}

TEST_CASE("build flags: a producer that lists no flags is not taken for -O0") {
  for (const std::string compiler : {"clang-19 -g -O2", "gcc -g -O2 -gno-record-gcc-switches"}) {
    INFO(compiler);
    Workspace workspace;
    compile(workspace, compiler, "two_halves.c", "halves");
    sample_functions(workspace, "halves", {"second_half"});
    CHECK_LACKS(build_line(workspace, "second_half"), "-O0");
    CHECK_LACKS(workspace.inlinegrind("-f folded").err, kFinding);
  }
}

TEST_CASE("build flags: the summary gives a notable share of unoptimized code") {
  Workspace workspace;
  workspace.write("slow.c", "int slow(int value) { return value + 1; }\n");
  workspace.must("gcc -g -O0 -c slow.c");
  compile(workspace, "gcc -g -O2", "two_halves.c", "halves", "slow.o");
  const auto symbols = symbols_of(workspace, "halves");
  const auto summary_with = [&](std::uint64_t permille) {
    sample_addresses(
        workspace, "halves",
        {{symbols.at("slow").start, permille}, {symbols.at("main").start, 1000 - permille}});
    return workspace.inlinegrind("-f folded").err;
  };
  CHECK_LACKS(summary_with(1), kFinding);
  const std::string summary = summary_with(640);
  CHECK_CONTAINS(summary, " 64.0% of the self cost is in code built " + kFinding);
  CHECK_CONTAINS(summary, " slow 64.0%");
  CHECK_CONTAINS(build_line(workspace, "slow"), "-O0");
  CHECK_CONTAINS(build_line(workspace, "main"), "-O2");
  CHECK(workspace.inlinegrind("-f folded --strict").status == 0);
}

TEST_CASE("build flags: damaged notes cost the flags and not the run") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc", "annobin_notes.s", "intact");
  workspace.must("cp intact noted");
  sample_functions(workspace, "noted", {"file_level"});
  for (const std::string& notes : {Bytes().u32(0xffffffff).u32(16).u32(0x100).raw("GA*GOW").str(),
                                   Bytes().u32(4).u32(0xfffffff0).u32(0x100).raw("GA*G").str(),
                                   Bytes().u32(4).u32(0).u32(0x101).raw("GA$\x05").str()}) {
    workspace.write("notes", notes);
    workspace.must("objcopy --update-section .gnu.build.attributes=notes intact noted");
    CHECK(workspace.convert("-f folded") == "demo;file_level 1\n");
    CHECK_LACKS(build_line(workspace, "file_level"), "-O");
  }
}

}  // namespace test::binary_build_flags
