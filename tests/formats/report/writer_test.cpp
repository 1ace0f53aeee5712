#include <algorithm>

#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/report_rows.h"
#include "support/script_text.h"
#include "support/terminal.h"

namespace test::report_writer {

const std::string kStacks =
    "demo;main;parse;copy 450\n"
    "demo;main;render;copy 150\n"
    "demo;main;render 370\n"
    "demo;main;seldom 30\n";

// The first line that mentions `name` at or after the first mention of `after`.
std::string line_with(const std::string& report, const std::string& name,
                      const std::string& after = "") {
  const std::size_t at = report.find(name, report.find(after));
  if (at == std::string::npos) {
    return "";
  }
  const std::size_t start = report.rfind('\n', at) + 1;
  return report.substr(start, report.find('\n', at) - start);
}

// The first `count` columns of a line.
std::string columns_of(const std::string& line, std::size_t count) {
  Strings columns = words(without_amounts(line));
  columns.resize(count);
  return join(columns, " ");
}

std::size_t characters_in(const std::string& utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(
      utf8, [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }));
}

TEST_CASE("report: the top functions and their callers, with their shares") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded(kStacks)));
  const std::string report = workspace.convert("-f report in.txt");
  INFO(report);
  CHECK(report.find("copy") < report.find("render"));
  CHECK(columns_of(line_with(report, "copy"), 3) == "60.0% 60.0% copy");
  CHECK(columns_of(line_with(report, "render"), 3) == "37.0% 52.0% render");
  CHECK(columns_of(line_with(report, "main"), 3) == "0.0% 100.0% main");
  CHECK(columns_of(line_with(report, "<- parse"), 1) == "45.0%");
  CHECK(columns_of(line_with(report, "<- render"), 1) == "15.0%");
}

TEST_CASE("report: every frame has its line and inlined ones are marked, in both directions") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  construct_chain_recording(workspace, addresses);
  for (const std::string direction : {"", "--top-down"}) {
    const std::string report = workspace.convert("-f report " + direction);
    INFO(report);
    for (const auto& [address, frames] :
         llvm_symbolize(workspace, "chain", {addresses.hot, addresses.call})) {
      for (const SourceFrame& frame : frames) {
        if (!contains(frame.function, "spin")) {
          CHECK_CONTAINS(report, fmt::format("chain.cpp:{}", frame.line));
        }
      }
    }
    CHECK_CONTAINS(line_with(report, "geo::spin"), "chain.cpp:");
    CHECK_CONTAINS(line_with(report, "drive"), "inlined");
    CHECK_CONTAINS(line_with(report, "geo::work"), "chain.cpp:");
    CHECK_LACKS(line_with(report, "geo::work"), "inlined");
  }
}

TEST_CASE("report: --top-down nests callees under their callers, the dearest first") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded(kStacks)));
  const std::string report = workspace.convert("-f report --top-down in.txt");
  INFO(report);
  const std::string tree = report.substr(report.rfind('\n', report.rfind("main")));
  const auto depth = [&](const std::string& name) {
    const std::string line = line_with(tree, name);
    return characters_in(line.substr(0, line.find(name)));
  };
  CHECK(depth("main") < depth("render"));
  CHECK(depth("render") == depth("parse"));
  CHECK(depth("render") < depth("copy"));
  CHECK(tree.find("render") < tree.find("parse"));
  CHECK(columns_of(line_with(tree, "copy", "render"), 3) == "15.0% 15.0% copy");
  CHECK(columns_of(line_with(tree, "copy", "parse"), 3) == "45.0% 45.0% copy");
}

TEST_CASE("report: --limit prunes") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded(kStacks)));
  for (const std::string direction : {"", " --top-down"}) {
    CHECK_CONTAINS(workspace.convert("-f report in.txt --limit 2.5" + direction), "seldom");
    CHECK_LACKS(workspace.convert("-f report in.txt --limit 3.5" + direction), "seldom");
  }
  for (const std::string bad : {"many", "-1", "101"}) {
    CHECK(workspace.inlinegrind("-f report in.txt --limit=" + bad).status == 2);
  }
}

TEST_CASE("report: with --base the largest changes come first") {
  Workspace workspace;
  workspace.write("old", "main;steady 500\nmain;faster 400\nmain;slower 100\n");
  workspace.write("new", "main;steady 500\nmain;faster 100\nmain;slower 200\n");
  const std::string report = workspace.convert("-f report --base old new");
  INFO(report);
  CHECK(report.find("faster") < report.find("slower"));
  CHECK(columns_of(line_with(report, "faster"), 3) == "-30.0% -30.0% faster");
  CHECK(columns_of(line_with(report, "slower"), 3) == "+10.0% +10.0% slower");
  CHECK_LACKS(report, "steady");
}

TEST_CASE("report: it fits the terminal's width, however long the names and deep the stacks") {
  Workspace workspace;
  std::string stack = "main";
  for (int depth = 0; depth < 70; ++depth) {
    stack += fmt::format(";level{}_{}", depth, replace_all(std::string(99, 'u'), "u", "\u00fc"));
  }
  workspace.write("in.folded", stack + " 5\n");
  for (const unsigned columns : {50, 100}) {
    for (const std::string direction : {"", "--top-down"}) {
      const std::string report = on_terminal(
          workspace, columns, "NO_COLOR=1 inlinegrind -f report in.folded " + direction);
      std::size_t widest = 0;
      for (const std::string& line : lines(report)) {
        widest = std::max(widest, characters_in(line));
      }
      CHECK(widest <= columns);
      CHECK(widest > columns - 20);
      workspace.write("shown", report);
      CHECK(workspace.run("iconv -f UTF-8 -t UTF-8 shown").status == 0);
    }
  }
}

TEST_CASE("report: a file has the same text as a wide terminal") {
  Workspace workspace;
  workspace.write("old", script_text(parse_folded(kStacks + "other;main;seldom 400\n")));
  workspace.write("new", script_text(parse_folded(kStacks + "other;main;seldom 900\n")));
  for (const std::string options : {"", "--top-down", "--by thread", "--base old"}) {
    const std::string command = "inlinegrind -q --no-pager --names full -f report new " + options;
    CHECK(workspace.must(command) == on_terminal(workspace, 200, "NO_COLOR=1 " + command));
  }
}

TEST_CASE("report: a tree of callers shows one round of a recursion, and then who began it") {
  Workspace workspace;
  workspace.write("in",
                  "main;parse;expr;term;expr;term;expr;term;expr;number 60\n"
                  "main;check;expr;term;expr;number 40\n");
  CHECK(report_rows(workspace.convert("-f report in"), "Callers") ==
        Strings{"100.0% number", "100.0% <- expr", "100.0% <- term", "100.0% <- expr (recursive)",
                "60.0% <- parse", "60.0% <- main", "40.0% <- check", "40.0% <- main"});
}

TEST_CASE("report: a chain of callers is shown once") {
  Workspace workspace;
  workspace.write("in", "start;libc;main;a 60\nstart;libc;main;b 40\n");
  CHECK(report_rows(workspace.convert("-f report in"), "Callers") ==
        Strings{"60.0% a", "60.0% <- main", "60.0% <- libc", "60.0% <- start", "40.0% b",
                "40.0% <- main <- ..."});
}

TEST_CASE("report: it fits a few screens, however deep and varied the stacks") {
  Workspace workspace;
  workspace.write("recursive", random_stacks(1, 8, 50, 1000).text());
  workspace.write("varied", random_stacks(2, 5000, 50, 1000).text());
  for (const std::string input : {"recursive", "varied"}) {
    const std::string report = workspace.convert("-f report " + input);
    CHECK(lines(report).size() < 200);
    CHECK_CONTAINS(report, " <- ...");
    CHECK(lines(workspace.convert("-f report --limit 0.5 " + input)).size() > 200);
  }
}

TEST_CASE("report: after a filter, the header says what share of the recording is left") {
  Workspace workspace;
  workspace.write("in.txt",
                  "a 1/1 1.0: 100 cycles:\n\t10 f (/opt/demo)\n\n"
                  "a 1/1 2.0: 300 cycles:\n\t20 g (/opt/demo)\n\n"
                  "b 2/2 3.0: 600 cycles:\n\t10 f (/opt/demo)\n\n");
  workspace.convert("in.txt -o in.xml");
  workspace.convert("in.txt --separate-threads -o in.cg");
  const std::map<std::string, std::string> shares = {{"in.txt --focus g", "30.0%"},
                                                     {"in.txt --ignore g", "70.0%"},
                                                     {"in.txt --only-comm b", "60.0%"},
                                                     {"in.txt --time ,1.5", "10.0%"},
                                                     {"in.xml --only-pid 1", "40.0%"},
                                                     {"in.cg --only-pid 1", "40.0%"},
                                                     {"in.txt --only-comm a --focus f", "10.0%"}};
  for (const auto& [options, share] : shares) {
    CHECK_CONTAINS(lines(workspace.convert("-f report " + options)).at(1),
                   "leave " + share + " of the recording");
  }
  CHECK_LACKS(workspace.convert("-f report in.txt --hide g"), "filters");
}

TEST_CASE("report: colour only on a terminal and never with NO_COLOR") {
  Workspace workspace;
  workspace.write("in.folded", kStacks);
  const std::string command = "inlinegrind -f report in.folded";
  CHECK_CONTAINS(on_terminal(workspace, 80, command), "\x1b[");
  CHECK_LACKS(on_terminal(workspace, 80, "NO_COLOR=1 " + command), "\x1b");
  CHECK_LACKS(on_terminal(workspace, 80, command + " | cat"), "\x1b");
  on_terminal(workspace, 80, command + " -o saved");
  CHECK_LACKS(workspace.read("saved"), "\x1b");
}

TEST_CASE("report: control characters from the input never reach the terminal") {
  Workspace workspace;
  const std::string noise = "\x1b[2J\x07\x08\x7f\xc2\x9b";
  workspace.write("in.txt", fmt::format("t{0} 1 1.0: 5 e{0}:\n\t10 loud{0} (/opt/m{0})\n"
                                        "\t20 [unknown] (/opt/u{0})\n\n",
                                        noise));
  for (const std::string options :
       {"-f report", "-f report --top-down", "-f report --base in.txt", "-f annotate"}) {
    INFO(options);
    const Result result = workspace.inlinegrind("in.txt " + options);
    CHECK(result.status == 0);
    for (const std::string control : {"\x1b", "\x07", "\x08", "\x7f", "\xc2\x9b"}) {
      CHECK_LACKS(result.out + result.err, control);
    }
  }
  CHECK_CONTAINS(workspace.convert("-f report in.txt"), "loud");
}

}  // namespace test::report_writer
